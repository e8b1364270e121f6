"""Holds requests and limits to the bounds that a namespace's LimitRanges set. Pods and claims both use it."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction

from fakecluster import errors
from fakecluster.apiserver.kinds.strategy import Attributes
from schedcore.model.objects import Obj, is_deleting, key_of, name_of
from schedcore.model.quantity import parse
from schedcore.model.resources import CLAIMS, LIMIT_RANGES, Resource


def ranges_for(obj: Obj, call: Attributes) -> list[list[Obj]]:
    """The items of each LimitRange that applies. None does to an object on its way out."""
    home = key_of(obj).namespace
    ranges = [] if is_deleting(obj) else call.cluster.all(LIMIT_RANGES)
    return [each["spec"]["limits"] or [] for each in ranges if key_of(each).namespace == home]


def enforce(resource: Resource, obj: Obj, call: Attributes, faults_under: Callable[[Obj], Iterable[str]]) -> None:
    """Refuse `obj` for the first LimitRange in whose items `faults_under` finds anything."""
    for items in ranges_for(obj, call):
        if faults := list(dict.fromkeys(fault for item in items for fault in faults_under(item))):
            why = faults[0] if len(faults) == 1 else f"[{', '.join(faults)}]"
            raise errors.forbidden(resource, name_of(obj), why)


def confirm_claim(claim: Obj, call: Attributes) -> None:
    """A claim's limits are not looked at: its request must lie within both bounds."""
    requests = claim["spec"]["resources"].get("requests", {})

    def faults_under(item: Obj) -> Iterator[str]:
        if item["type"] == CLAIMS.kind:
            yield from _beyond(item, "min", {"request": requests})
            yield from _beyond(item, "max", {"request": requests})

    if not call.subresource:
        enforce(CLAIMS, claim, call, faults_under)


def compute_faults(item: Obj, resources: Obj) -> Iterator[str]:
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


def six_places(ratio: Fraction) -> str:
    return f"{Decimal(ratio.numerator) / ratio.denominator:.6f}"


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
