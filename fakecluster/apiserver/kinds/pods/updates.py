"""What an update of a pod may change, by the main endpoint and by `ephemeralcontainers`."""

from dataclasses import dataclass

from fakecluster.apiserver.kinds.pods.podspec import MIRROR
from fakecluster.apiserver.kinds.pods.validation.common import MAX_INT32
from fakecluster.validation.field import Field, show
from schedcore.admission import totals
from schedcore.model.affinity import REQUIRED
from schedcore.model.objects import Obj, annotations_of, dig

RESIZABLE = ("containers", "initContainers")
_ONLY_THESE = (
    "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,"
    "`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"
    "`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"
)


def validate_spec_change(spec: Field, old: Obj) -> None:
    if spec.value == old:
        return
    for group in RESIZABLE:
        if len(spec[group].value or ()) != len(old.get(group, ())):
            spec[group].forbidden("pod updates may not add or remove containers")
            return
    if not _validate_deadline(spec["activeDeadlineSeconds"], old.get("activeDeadlineSeconds")):
        return
    _validate_tolerations(spec["tolerations"], old.get("tolerations", []))
    gates = {gate["name"] for gate in old.get("schedulingGates", ())}
    for gate in spec["schedulingGates"]:
        if (name := gate.value["name"]) not in gates:
            gate["name"].forbidden(f"only deletion is allowed, but found new scheduling gate '{name}'")
    if gates:
        _validate_narrowing(spec, old)
    new_part, old_part = _immutable_part(spec.value, bool(gates)), _immutable_part(old, bool(gates))
    if changed := sorted(name for name in new_part | old_part if new_part.get(name) != old_part.get(name)):
        # A real server goes on with a diff of its Go structures.
        spec.forbidden(f"{_ONLY_THESE}\nchanged: {', '.join(changed)}")


def validate_ephemeral_change(pod: Field, old: Obj) -> None:
    if MIRROR in annotations_of(old):
        refuse_alone(pod, "static pods do not support ephemeral containers")
        return
    containers = pod["spec"]["ephemeralContainers"]
    by_name = {container["name"]: container for container in containers.value or ()}
    for container in old["spec"].get("ephemeralContainers", ()):
        name = container["name"]
        if by_name.get(name) != container:
            fate = "changed" if name in by_name else "removed"
            containers.forbidden(f"existing ephemeral containers {show(name)} may not be {fate}\n")


def refuse_alone(pod: Field, why: str) -> None:
    """Report this error and no other. Kubernetes prints its empty path as `[]`."""
    pod.causes.clear()
    pod.key("").forbidden(why)


@dataclass(eq=False, slots=True)
class SpecByValue:
    """Compares as `by_value` does, but reads no quantity while the specs are spelled alike."""

    spec: Obj

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SpecByValue) and (
            self.spec == other.spec or by_value(self.spec) == by_value(other.spec)
        )


def by_value(spec: Obj) -> Obj:
    """A spec in which the containers' quantities are equal however they are spelled."""
    return spec | {group: [_container_by_value(each) for each in spec.get(group) or ()] for group in RESIZABLE}


def _container_by_value(container: Obj) -> Obj:
    resources = container["resources"]
    amounts = {side: totals.values(resources.get(side, {})) for side in ("requests", "limits")}
    return container | {"resources": resources | amounts}


def _validate_deadline(deadline: Field, old: int | None) -> bool:
    """Returns False if Kubernetes would stop validating here."""
    if not deadline.between(0, MAX_INT32):
        return False
    if old is not None and not deadline.is_set:
        deadline.invalid("must not update from a positive integer to nil value")
    elif old is not None and deadline.value > old:
        deadline.invalid("must be less than or equal to previous value")
        return False
    return True


def _validate_tolerations(tolerations: Field, old: list[Obj]) -> None:
    def identities(listed: list[Obj]) -> set[str]:
        return {show(toleration | {"tolerationSeconds": None}) for toleration in listed}

    if not identities(old) <= identities(tolerations.value or []):
        tolerations.forbidden("existing toleration can not be modified except its tolerationSeconds")


def _validate_narrowing(spec: Field, old: Obj) -> None:
    """While a pod is gated, its choice of nodes may become narrower."""
    selector = spec["nodeSelector"]
    if not old.get("nodeSelector", {}).items() <= (selector.value or {}).items():
        selector.invalid("only additions to spec.nodeSelector are allowed (no mutations or deletions)")
    terms = spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    old_terms = dig(old, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
    if not old_terms:
        return
    if len(terms.value or ()) != len(old_terms):
        terms.invalid("no additions/deletions to non-empty NodeSelectorTerms list are allowed")
        return
    for term, before in zip(terms, old_terms, strict=True):
        # An empty term matches no node, so to fill it would widen the choice.
        is_widened = term.value and not before
        if is_widened or any(term.value.get(name, [])[: len(listed)] != listed for name, listed in before.items()):
            term.invalid("only additions are allowed (no mutations or deletions)")


def _immutable_part(spec: Obj, is_gated: bool) -> Obj:
    fixed: Obj = by_value(spec) | dict.fromkeys(("activeDeadlineSeconds", "tolerations", "schedulingGates"))
    for group in RESIZABLE:
        fixed[group] = [container | {"image": ""} for container in fixed[group]]
    if is_gated:
        fixed |= {"nodeSelector": None, "affinity": spec.get("affinity", {}) | {"nodeAffinity": None}}
    return fixed
