"""What the containers of a pod add up to, in quantities that can be shown."""

from fractions import Fraction

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.validation.resource_lists import HUGE_PAGES, spell
from schedcore.model import quantity
from schedcore.model.objects import Obj
from schedcore.model.pods import is_sidecar

COMPUTE = ("cpu", "memory")


def is_pod_level(name: str) -> bool:
    """Whether `spec.resources` may name the resource."""
    return name in COMPUTE or name.startswith(HUGE_PAGES)


def of_containers(spec: Obj, side: str) -> dict[str, str]:
    """The most that the containers have of `requests` or `limits` at any one time."""
    running: Obj = {}
    for container in spec["containers"] or ():
        running = _sum(running, container["resources"].get(side, {}))
    sidecars: Obj = {}
    start_up: Obj = {}
    for container in spec.get("initContainers", ()):
        own = container["resources"].get(side, {})
        start_up = _larger(start_up, _sum(own, sidecars))
        if is_sidecar(container):
            running, sidecars = _sum(running, own), _sum(sidecars, own)
    return _larger(running, start_up)


def qos_class(spec: Obj) -> str:
    holders = [spec] if "resources" in spec else podspec.containers(spec)
    requests, limits = ([_compute(holder, side) for holder in holders] for side in ("requests", "limits"))
    if not any(requests) and not any(limits):
        return "BestEffort"
    return "Guaranteed" if requests == limits and all(len(each) == len(COMPUTE) for each in limits) else "Burstable"


def values(amounts: Obj) -> dict[str, Fraction]:
    """A ResourceList in a form in which `1Ki` equals `1024`."""
    return {name: quantity.parse(text) for name, text in amounts.items()}


def _compute(holder: Obj, side: str) -> dict[str, Fraction]:
    amounts = values(holder["resources"].get(side, {}))
    return {name: amounts[name] for name in COMPUTE if amounts.get(name, 0) > 0}


def _sum(first: Obj, second: Obj) -> Obj:
    total = second | first
    for name in first.keys() & second.keys():
        base = quantity.parse(first[name])
        total[name] = spell(base + quantity.parse(second[name]), like=first[name] if base else second[name])
    return total


def _larger(first: Obj, second: Obj) -> Obj:
    return (
        second | first | {name: max(first[name], second[name], key=quantity.parse) for name in first if name in second}
    )
