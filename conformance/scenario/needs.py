"""The features that a scenario needs without declaring them, because its content shows them."""

from collections.abc import Iterator

from conformance.scenario.model import Scenario
from schedcore.model import pods
from schedcore.model.objects import Obj, dig, name_of
from schedcore.model.times import parse_duration

ROLES = frozenset({"extender", "descheduler", "estimator", "drain"})
"""The features that say what a scenario tests."""
DEFAULT_THRESHOLD = "5m"
_MOUNTABLE = {"name", "persistentVolumeClaim", "ephemeral", "emptyDir", "hostPath", "downwardAPI", "projected"}
_RUN_TO_COMPLETION_OR_EVERYWHERE = ("Job", "CronJob", "DaemonSet")
_STANDARD_PODS = 110
_WITHOUT_EXTENDER = ({"drain"}, {"estimate"}, {"drain", "estimate"})


def needs(scenario: Scenario) -> frozenset[str]:
    return scenario.features | frozenset(_implied(scenario))


def _implied(scenario: Scenario) -> Iterator[str]:
    actions = {step.action for step in scenario.steps}
    if scenario.members:
        yield "descheduler"
    if "estimate" in actions or scenario.audited == "estimator":
        yield "estimator"
    for step in scenario.steps:
        yield from [f"{step.during}s"] if step.during in ("restart", "outage") else ()
        yield from ["replicas"] if step.action == "race" and step.body.value.get("replicas", 1) > 1 else ()
    if scenario.audited == "extender":
        yield "extender"
    if scenario.extended:
        yield from ("extender", "extender-per-member")
    elif not scenario.members and actions - {"apply", "delete", "age", "expect"} not in _WITHOUT_EXTENDER:
        yield from ["extender"] if scenario.audited != "estimator" else ()
    sweeps = (step.body.value for step in scenario.steps if step.action == "deschedule")
    if any(
        parse_duration(each.get("threshold", DEFAULT_THRESHOLD)) != parse_duration(DEFAULT_THRESHOLD) for each in sweeps
    ):
        yield "threshold-choice"
    # A real node has the size of its machine.
    reads_sizes = actions & {"drain", "estimate"} or "resources" in (scenario.predicates or ())
    if (
        reads_sizes
        or "room-count" in scenario.invariants
        or any(_needs_simulated_nodes(each) for each in scenario.written().values())
    ):
        yield "simulated-nodes"


def _needs_simulated_nodes(manifests: list[Obj]) -> bool:
    """Whether a real kubelet would report something else, or could not run a pod."""
    sized = [name_of(each) for each in manifests if each["kind"] == "Node" and "status" in each]
    return len(sized) != len(set(sized)) or any(map(_needs_simulation, manifests))


def _needs_simulation(obj: Obj) -> bool:
    spec, status = _mapping(obj.get("spec")), _mapping(obj.get("status"))
    match obj["kind"]:
        case "Node":
            size = pods.amounts(status.get("allocatable"))
            has_more = status.keys() - {"capacity", "allocatable"} or size.keys() - {"cpu", "memory", "pods"}
            return bool(has_more) or size.get("pods", _STANDARD_PODS) != _STANDARD_PODS
        case "PersistentVolume":
            return "accessModes" in spec and "hostPath" not in spec
        case "PersistentVolumeClaim":
            return spec.get("volumeMode") == "Block"
        case "Pod":
            return bool(status.keys() - {"phase"}) or _cannot_run(spec)
    return obj["kind"] in _RUN_TO_COMPLETION_OR_EVERYWHERE or _cannot_run(_mapping(dig(spec, "template", "spec")))


def _cannot_run(spec: Obj) -> bool:
    """Containers run the pause image, which never ends, and only the scenario's own nodes may be used."""
    return (
        any(volume.keys() - _MOUNTABLE for volume in _entries(spec, "volumes"))
        or not all(map(pods.is_sidecar, _entries(spec, "initContainers")))
        or any(not toleration.get("key") for toleration in _entries(spec, "tolerations"))
        or "runtimeClassName" in spec
    )


def _mapping(value: object) -> Obj:
    """A custom resource may hold anything, and a list of a built-in one may hold null."""
    return value if isinstance(value, dict) else {}


def _entries(spec: Obj, field: str) -> list[Obj]:
    return list(map(_mapping, listed)) if isinstance(listed := spec.get(field), list) else []
