"""The tolerations that admission adds to a pod. As `plugin/pkg/admission/defaulttolerationseconds`."""

from math import inf

from schedcore.model.nodes import NOT_READY, UNREACHABLE
from schedcore.model.objects import Obj

_DEFAULT_SECONDS = 300


def add_defaults(spec: Obj) -> None:
    """Let the pod stay a while on a node that has failed, unless it has its own word on that."""
    tolerations = spec.setdefault("tolerations", [])
    covered = {each.get("key") or None for each in tolerations if each.get("effect") in (None, "", "NoExecute")}
    for key in (NOT_READY, UNREACHABLE):
        if covered.isdisjoint((key, None)):
            tolerations.append(
                {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": _DEFAULT_SECONDS}
            )


def without_redundant(tolerations: list[Obj]) -> list[Obj]:
    kept: list[Obj] = []
    for place, toleration in enumerate(tolerations):
        rivals = [*kept, *(later for later in tolerations[place + 1 :] if later != toleration)]
        if not any(_covers(rival, toleration) for rival in rivals):
            kept.append(toleration)
    return kept


def _covers(wide: Obj, narrow: Obj) -> bool:
    if wide == narrow:
        return True
    operator = wide.get("operator", "Equal")
    is_shorter = wide.get("tolerationSeconds", inf) < narrow.get("tolerationSeconds", inf)
    same_value = operator == narrow.get("operator") == "Equal" and wide.get("value") == narrow.get("value")
    return (
        (wide.get("key") == narrow.get("key") or ("key" not in wide and operator == "Exists"))
        and wide.get("effect") in (None, narrow.get("effect"))
        and not (wide.get("effect") == "NoExecute" and is_shorter)
        and (operator == "Exists" or same_value)
    )
