"""What the containers of a pod add up to, in quantities that can be stored and shown."""

from fractions import Fraction

from schedcore.model import quantity
from schedcore.model.objects import Obj
from schedcore.model.pods import is_sidecar

COMPUTE = ("cpu", "memory")
HUGE_PAGES = "hugepages-"


def is_pod_level(name: str) -> bool:
    """Whether `spec.resources` may name the resource."""
    return name in COMPUTE or name.startswith(HUGE_PAGES)


def of_containers(spec: Obj, side: str) -> dict[str, str]:
    """The most that the containers have of `requests` or `limits` at any one time."""
    running: Obj = {}
    for container in spec.get("containers") or ():
        running = added(running, container.get("resources", {}).get(side, {}))
    sidecars: Obj = {}
    start_up: Obj = {}
    for container in spec.get("initContainers", ()):
        own = container.get("resources", {}).get(side, {})
        start_up = larger(start_up, added(own, sidecars))
        if is_sidecar(container):
            running, sidecars = added(running, own), added(sidecars, own)
    return larger(running, start_up)


def values(amounts: Obj) -> dict[str, Fraction]:
    """A ResourceList in a form in which `1Ki` equals `1024`."""
    return {name: quantity.parse(text) for name, text in amounts.items()}


def added(first: Obj, second: Obj) -> Obj:
    total = second | first
    for name in first.keys() & second.keys():
        base = quantity.parse(first[name])
        like = first[name] if base else second[name]
        total[name] = quantity.spell(base + quantity.parse(second[name]), like=str(like))
    return total


def larger(first: Obj, second: Obj) -> Obj:
    return (
        second | first | {name: max(first[name], second[name], key=quantity.parse) for name in first if name in second}
    )
