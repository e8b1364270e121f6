"""Translates between a scenario's terms and a kind cluster's.

A node's name becomes a worker's. CPU and memory shrink until the nodes fit on this machine, all by one factor, so that
the same pods fit. Every container runs the pause image, as it is there only to take up room.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from conformance.targets.kind.workers import Room
from conformance.targets.target import Unsupported
from schedcore.model import quantity
from schedcore.model.objects import Obj

_AMOUNTS = ("requests", "limits", "overhead", "resourceRequest", "default", "defaultRequest", "min", "max")
_CONTAINERS = ("containers", "initContainers")
_PROGRAM = ("command", "args", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle")
_IMAGE = "SCENARIO_IMAGE"
"""The variable that keeps a container's image as written, so that changing the image still starts a rollout."""
_NEVER_A_NODE = ("apiVersion", "kind", "namespace", "image")
_UNITS = {"cpu": Fraction(1, 1000), "memory": Fraction(1)}
_FACTORS = sorted(2**twos * 5**fives for twos in range(13) for fives in range(6))


def choose_factors(pairs: Iterable[tuple[Room, Room]], manifests: Any) -> dict[str, int]:
    """The least factors that fit each wanted room into the free one beside it, and round nothing.

    Raises Unsupported if there are none.
    """
    rooms, factors = list(pairs), {}
    for resource, unit in _UNITS.items():
        sizes = [(getattr(wanted, resource), getattr(free, resource)) for wanted, free in rooms]
        amounts = [*(each / unit for each in _amounts(manifests, resource)), *(wanted for wanted, _ in sizes)]
        fitting = (factor for factor in _FACTORS if all(wanted <= free * factor for wanted, free in sizes))
        factor = next((each for each in fitting if each == 1 or not any(amount % each for amount in amounts)), None)
        if factor is None:
            raise Unsupported(
                f"needs larger-nodes, which kind lacks here: the {resource} cannot be scaled down exactly"
            )
        factors[resource] = factor
    return factors


def _amounts(value: Any, resource: str, field: str = "") -> Iterator[Fraction]:
    if isinstance(value, dict):
        if field in _AMOUNTS and (amount := _parsed(value.get(resource))) is not None:
            yield amount
        for key, item in value.items():
            yield from _amounts(item, resource, key)
    elif isinstance(value, list):
        for item in value:
            yield from _amounts(item, resource)


def _parsed(value: Any) -> Fraction | None:
    try:
        return quantity.parse(value)
    except (ValueError, TypeError):  # It is for the cluster or the subject to refuse.
        return None


@dataclass(frozen=True)
class Translation:
    workers: Mapping[str, str]
    """Each worker's name, by the name of the node that it stands in for."""
    factors: Mapping[str, int]
    pause_image: str

    def outward(self, value: Any, field: str = "") -> Any:
        if isinstance(value, str):
            return value if field in _NEVER_A_NODE else self.workers.get(value, value)
        if isinstance(value, list):
            return [self.outward(item, field) for item in value]
        if not isinstance(value, dict):
            return value
        changed = {key: self.outward(item, key) for key, item in value.items()}
        if field in _CONTAINERS and "image" in changed:
            env = [*(changed.get("env") or ()), {"name": _IMAGE, "value": changed["image"]}]
            return {key: item for key, item in changed.items() if key not in _PROGRAM} | {
                "image": self.pause_image,
                "env": env,
            }
        return self._scaled(changed, -1) if field in _AMOUNTS else changed

    def inward(self, value: Any, field: str = "") -> Any:
        if isinstance(value, list):
            return [self.inward(item, field) for item in value]
        if not isinstance(value, dict):
            return value
        changed = {key: self.inward(item, key) for key, item in value.items()}
        if field in _CONTAINERS and (marks := [each for each in changed.get("env") or () if each["name"] == _IMAGE]):
            env = [each for each in changed.pop("env") if each not in marks]
            return changed | {"image": marks[0]["value"]} | ({"env": env} if env else {})
        return self._scaled(changed, 1) if field in _AMOUNTS else changed

    def renamed(self, text: bytes) -> bytes:
        """With nodes' names for workers'. No other text is like a worker's name, so this is safe inside messages."""
        nodes = {worker.encode(): node.encode() for node, worker in self.workers.items()}
        pattern = b"(?:%s)(?![0-9])" % b"|".join(map(re.escape, nodes))
        return re.sub(pattern, lambda match: nodes[match[0]], text) if nodes else text

    def _scaled(self, amounts: Obj, power: int) -> Obj:
        scaled = dict(amounts)
        for resource, factor in self.factors.items():
            if factor != 1 and (amount := _parsed(amounts.get(resource))) is not None:
                thousandths = round(amount * Fraction(factor) ** power * 1000)
                is_binary = resource == "memory" and thousandths % 1_024_000 == 0
                scaled[resource] = quantity.canonical(
                    f"{thousandths // 1_024_000}Ki" if is_binary else f"{thousandths}m"
                )
        return scaled
