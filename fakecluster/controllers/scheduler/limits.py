"""What kube-scheduler does and the simulation does not. A pod that needs it is told so, and not placed."""

from fakecluster.controllers.scheduler.cycle import NoFit, histogram
from fakecluster.kinds.pods import podspec
from schedcore.kube.view import View
from schedcore.model import pods
from schedcore.model.indexes import PODS_BY_NODE
from schedcore.model.objects import Obj, dig
from schedcore.predicates.verdict import Outcome

_EXCLUSIVE_DISKS = {"gcePersistentDisk", "awsElasticBlockStore", "rbd", "iscsi"}


def unmodelled_constraint(pod: Obj) -> str | None:
    spec = pod["spec"]
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    ports = [port for container in podspec.containers(spec) for port in container.get("ports", ())]
    uses = {
        "host ports": any(port.get("hostPort") or spec.get("hostNetwork") for port in ports),
        "required pod affinity": dig(spec, "affinity", "podAffinity", required),
        "required pod anti-affinity": dig(spec, "affinity", "podAntiAffinity", required),
        "topology spread with DoNotSchedule": any(
            rule["whenUnsatisfiable"] == "DoNotSchedule" for rule in spec.get("topologySpreadConstraints", ())
        ),
        "conflicts between inline disks": any(_EXCLUSIVE_DISKS & volume.keys() for volume in spec.get("volumes", ())),
        "resource claims": spec.get("resourceClaims"),
    }
    return next((f"fakecluster does not model {name}" for name, used in uses.items() if used), None)


def preemption_note(pod: Obj, no_fit: NoFit, view: View) -> str:
    """What kube-scheduler adds to a refusal when it finds no victims. If there are some, we say that we stop."""
    if no_fit.before_filtering:
        return "not found"  # 1.34 lets this internal error through; test_claims_that_cannot_be_bound shows it.
    spec = pod["spec"]
    if spec.get("preemptionPolicy") == "Never":
        return "no new claims to deallocate, preemption: not eligible due to preemptionPolicy=Never."
    curable = [name for name, verdict in no_fit.refusals.items() if verdict.outcome is Outcome.UNFIT]
    for name in curable:
        others = view.find(PODS_BY_NODE, name)
        if any(pods.is_placed(other) and other["spec"]["priority"] < spec["priority"] for other in others):
            return "fakecluster does not model preemption"
    reasons = ["No preemption victims found for incoming pod"] * len(curable)
    reasons += ["Preemption is not helpful for scheduling"] * (no_fit.node_count - len(curable))
    return f"no new claims to deallocate, preemption: 0/{no_fit.node_count} nodes are available: {histogram(reasons)}."
