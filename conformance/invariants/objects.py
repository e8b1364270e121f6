"""A cluster's objects at one moment, and the fields that the checks read."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

Obj: TypeAlias = dict[str, Any]

HOSTNAME = "kubernetes.io/hostname"
_UNITS: dict[str, int | Fraction] = {"m": Fraction(1, 1000), "": 1}
_UNITS |= {letter: 1000**power for power, letter in enumerate("kMGTPE", start=1)}
_UNITS |= {f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", start=1)}


class Answer(NamedTuple):
    """Whether a pod fits on a node."""

    fits: bool | None
    """None where the rules allow either answer."""
    reason: str = ""
    is_held: bool = False
    """Whether the reason is that another pod holds the address."""


YES, OPEN = Answer(True), Answer(None)


def all_of(*answers: Answer) -> Answer:
    return next((each for each in answers if each.fits is False), OPEN if OPEN in answers else YES)


@dataclass(frozen=True)
class View:
    nodes: list[Obj] = field(default_factory=list)
    pods: list[Obj] = field(default_factory=list)
    hosts: list[Obj] = field(default_factory=list)
    networks: list[Obj] = field(default_factory=list)
    claims: list[Obj] = field(default_factory=list)
    volumes: list[Obj] = field(default_factory=list)
    classes: list[Obj] = field(default_factory=list)
    stateful_sets: list[Obj] = field(default_factory=list)
    deployments: list[Obj] = field(default_factory=list)
    replica_sets: list[Obj] = field(default_factory=list)
    events: list[Obj] = field(default_factory=list)
    """Those in which a provisioner refuses a claim."""

    @cached_property
    def host_specs(self) -> dict[str, Obj]:
        return {name(host): host.get("spec") or {} for host in self.hosts}

    @cached_property
    def claims_by_key(self) -> dict[str, Obj]:
        return {key(claim): claim for claim in self.claims}

    @cached_property
    def live_pods(self) -> list[Obj]:
        return [pod for pod in self.pods if get(pod, "status", "phase") not in ("Succeeded", "Failed")]


def get(value: Any, *path: str) -> Any:
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def name(obj: Obj) -> str:
    return get(obj, "metadata", "name") or ""


def namespace(obj: Obj) -> str:
    return get(obj, "metadata", "namespace") or "default"


def key(obj: Obj) -> str:
    return f"{namespace(obj)}/{name(obj)}"


def uid(obj: Obj) -> str:
    return get(obj, "metadata", "uid") or ""


def annotation(obj: Obj, which: str) -> str:
    return get(obj, "metadata", "annotations", which) or ""


def is_deleting(obj: Obj) -> bool:
    return bool(get(obj, "metadata", "deletionTimestamp"))


def node_of(pod: Obj) -> str:
    return get(pod, "spec", "nodeName") or ""


def condition(obj: Obj, kind: str) -> Obj:
    return next((each for each in get(obj, "status", "conditions") or () if each["type"] == kind), {})


def unschedulable_since(pod: Obj) -> float:
    """Infinity for a pod that the scheduler has not refused."""
    scheduled = condition(pod, "PodScheduled")
    if (scheduled.get("status"), scheduled.get("reason")) != ("False", "Unschedulable") or is_deleting(pod):
        return math.inf
    return datetime.fromisoformat(scheduled["lastTransitionTime"]).timestamp()


def amount(quantity: object) -> Fraction:
    """Raises ValueError."""
    match = re.fullmatch(r"([0-9.]+(?:[eE][0-9]{1,2})?)([a-zA-Z]*)", str(quantity))
    if not (match and match[2] in _UNITS):
        raise ValueError(f"{quantity!r} is not a quantity")
    return Fraction(match[1]) * _UNITS[match[2]]
