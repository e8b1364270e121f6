"""Which objects the scopes of a ResourceQuota select. As `pkg/quota/v1/evaluator/core`."""

from collections.abc import Iterator

from schedcore.model import quantity
from schedcore.model.affinity import PREFERRED, REQUIRED
from schedcore.model.objects import Obj, dig
from schedcore.model.pods import all_containers
from schedcore.model.selectors import Requirement


def scopes_of(quota: Obj) -> list[Requirement]:
    """Its `scopes` and its `scopeSelector` together. The key of each is the scope's name."""
    named = [Requirement(scope, "Exists") for scope in dig(quota, "spec", "scopes") or ()]
    return named + [
        Requirement(each["scopeName"], each["operator"], tuple(each.get("values") or ()))
        for each in dig(quota, "spec", "scopeSelector", "matchExpressions") or ()
    ]


def pod_is_in(scope: Requirement, pod: Obj) -> bool:
    match scope.key:
        case "Terminating" | "NotTerminating":
            return (dig(pod, "spec", "activeDeadlineSeconds") is not None) == (scope.key == "Terminating")
        case "BestEffort" | "NotBestEffort":
            return _is_best_effort(pod) == (scope.key == "BestEffort")
        case "PriorityClass":
            name = dig(pod, "spec", "priorityClassName")
            return scope.matches({scope.key: name} if name else {})
        case "CrossNamespacePodAffinity":
            return any(term.get("namespaces") or term.get("namespaceSelector") is not None for term in _terms(pod))
    return False


def claim_is_in(scope: Requirement, claim: Obj) -> bool:
    """A claim that moves between attribute classes is in both."""
    if scope.key != "VolumeAttributesClass":
        return False
    names = (
        dig(claim, "spec", "volumeAttributesClassName"),
        dig(claim, "status", "currentVolumeAttributesClassName"),
        dig(claim, "status", "modifyVolumeStatus", "targetVolumeAttributesClassName"),
    )
    return any(map(scope.matches, [{scope.key: name} for name in names if name] or [{}]))


def _is_best_effort(pod: Obj) -> bool:
    holders = [pod["spec"]] if dig(pod, "spec", "resources") is not None else all_containers(pod)
    return not any(
        quantity.parse(dig(holder, "resources", side, name) or 0) > 0
        for holder in holders
        for side in ("requests", "limits")
        for name in ("cpu", "memory")
    )


def _terms(pod: Obj) -> Iterator[Obj]:
    for side in ("podAffinity", "podAntiAffinity"):
        yield from dig(pod, "spec", "affinity", side, REQUIRED) or ()
        yield from (each["podAffinityTerm"] for each in dig(pod, "spec", "affinity", side, PREFERRED) or ())
