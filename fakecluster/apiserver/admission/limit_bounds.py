"""How requests and limits can break the bounds of a LimitRange item."""

from collections.abc import Iterator

from fakecluster.apiserver.kinds.core.limit_range import six_places
from schedcore.model.objects import Obj
from schedcore.model.quantity import parse


def claim_problems(item: Obj, requests: Obj) -> Iterator[str]:
    """A claim's limits are not looked at: its request must lie within both bounds."""
    yield from _beyond(item, "min", {"request": requests})
    yield from _beyond(item, "max", {"request": requests})


def compute_problems(item: Obj, resources: Obj) -> Iterator[str]:
    """For the `resources` of a container, or the sums of a pod."""
    requests, limits = resources.get("requests", {}), resources.get("limits", {})
    yield from _beyond(item, "min", {"request": requests, "limit": limits})
    yield from _beyond(item, "max", {"limit": limits, "request": requests})
    for name, most in item.get("maxLimitRequestRatio", {}).items():
        rule = f"{name} max limit to request ratio per {item['type']} is {most}"
        request, limit = parse(requests.get(name, "0")), parse(limits.get(name, "0"))
        if not request or not limit:
            side = "limit" if request else "request"
            yield f"{rule}, but no {side} is specified or {side} is 0"
        elif limit / request > parse(most):
            yield f"{rule}, but provided ratio is {six_places(limit / request)}"


def _beyond(item: Obj, end: str, sides: dict[str, Obj]) -> Iterator[str]:
    """`end` is `min` or `max`. The first of the `sides` must name each resource that is bounded."""
    needed, sign = next(iter(sides)), 1 if end == "max" else -1
    for name, bound in item.get(end, {}).items():
        rule = f"{end}imum {name} usage per {item['type']} is {bound}"
        if name not in sides[needed]:
            yield f"{rule}.  No {needed} is specified"
            continue
        for side, amounts in sides.items():
            if name in amounts and sign * parse(amounts[name]) > sign * parse(bound):
                yield f"{rule}, but {side} is {amounts[name]}"
                break
