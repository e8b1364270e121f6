"""Keeps the taints of nodes in step with their conditions."""

from collections.abc import Iterable

from fakecluster.runtime.controller import Controller, Watch, changed, itself, until_next
from fakecluster.runtime.edits import save, with_fields, with_labels
from schedcore.model.indexes import Index
from schedcore.model.nodes import CONDITION_TAINTS, NOT_READY, UNREACHABLE, UNSCHEDULABLE
from schedcore.model.objects import Key, Obj, condition_of, dig, has_condition, labels_of
from schedcore.model.resources import NODES
from schedcore.model.times import timestamp

PRESSURES = {kind: taint for (kind, _), taint in CONDITION_TAINTS.items() if kind.endswith("Pressure")}
NETWORK_UNAVAILABLE = CONDITION_TAINTS["NetworkUnavailable", "True"]
_BY_READINESS = {"False": NOT_READY, "Unknown": UNREACHABLE}
_MIRRORED_LABELS = ("kubernetes.io/os", "kubernetes.io/arch")

_EVICTION_INTERVAL, _SECONDARY_EVICTION_INTERVAL = 10, 100
_LARGE_ZONE, _UNHEALTHY_ZONE_THRESHOLD = 50, 0.55


def taints_of(node: Obj | None) -> list[Obj]:
    return dig(node, "spec", "taints") or []


def readiness_of(node: Obj | None) -> str | None:
    return dig(condition_of(node or {}, "Ready"), "status") or None


def _with_taints(node: Obj, effect: str, applies: dict[str, bool], now: float) -> Obj:
    kept = [taint for taint in taints_of(node) if taint["effect"] != effect or applies.get(taint["key"], True)]
    present = {taint["key"] for taint in kept if taint["effect"] == effect}
    added = [
        {"key": key, "effect": effect, "timeAdded": timestamp(now)}
        for key in applies
        if applies[key] and key not in present
    ]
    return with_fields(node, "spec", taints=kept + added or None)


def _for_readiness(status: str | None) -> dict[str, bool]:
    return {key: status == when for when, key in _BY_READINESS.items()}


class SchedulingTaints(Controller):
    """Keeps new pods off a node that is unhealthy or cordoned. It also keeps the old `beta.` forms of two labels."""

    def watches(self) -> Iterable[Watch]:
        return [itself(NODES)]

    async def reconcile(self, key: Key) -> None:
        node = self.lister.get(NODES, key)
        if node is None:
            return
        applies = {
            taint: has_condition(node, kind)
            for kind, taint in (PRESSURES | {"NetworkUnavailable": NETWORK_UNAVAILABLE}).items()
        }
        applies |= _for_readiness(readiness_of(node)) | {UNSCHEDULABLE: node["spec"].get("unschedulable", False)}
        labels = {f"beta.{name}": labels_of(node)[name] for name in _MIRRORED_LABELS if name in labels_of(node)}
        await save(
            self.api, NODES, node, with_labels(_with_taints(node, "NoSchedule", applies, self.clock.now()), labels)
        )


def _is_not_ready(node: Obj) -> bool:
    return readiness_of(node) in _BY_READINESS


def _is_evicting(node: Obj) -> bool:
    return any(taint["effect"] == "NoExecute" and taint["key"] in _BY_READINESS.values() for taint in taints_of(node))


def _zone_of(node: Obj) -> tuple[str | None, ...]:
    return tuple(labels_of(node).get(f"topology.kubernetes.io/{level}") for level in ("region", "zone"))


_NOT_READY_OR_TAINTED = Index(NODES, lambda node: [""] if _is_not_ready(node) or _is_evicting(node) else [])
_EVERY_NODE = Key("", "all nodes")


class EvictionTaints(Controller):
    """Gives nodes that are not ready the NoExecute taint, one at a time in each zone.

    When too many fail at once, the real controller suspects the network and not the nodes, and holds back.
    """

    memory: dict[tuple[str | None, ...], float]
    """For each zone, when a node was last tainted."""

    def watches(self) -> Iterable[Watch]:
        return [
            changed(
                NODES, lambda node: (readiness_of(node), _is_evicting(node), _zone_of(node)), lambda _: [_EVERY_NODE]
            )
        ]

    async def reconcile(self, key: Key) -> float | None:
        affected, now, turns = self.lister.find(_NOT_READY_OR_TAINTED, ""), self.clock.now(), []
        zones: dict[tuple[str | None, ...], list[bool]] = {}
        for node in self.lister.all(NODES) if affected else ():
            zones.setdefault(_zone_of(node), []).append(_is_not_ready(node))
        is_full_disruption = all(map(all, zones.values()))
        for node in affected:
            status, zone = None if is_full_disruption else readiness_of(node), _zone_of(node)
            if status in _BY_READINESS and not _is_evicting(node):
                interval = _eviction_interval(zones[zone])
                if interval is None:
                    continue
                if now < (turn := self.memory.get(zone, 0) + interval):
                    turns.append(turn)
                    continue
                self.memory[zone] = now
            await save(self.api, NODES, node, _with_taints(node, "NoExecute", _for_readiness(status), now))
        return until_next(now, turns)


def _eviction_interval(not_ready: list[bool]) -> int | None:
    """The seconds between the tainting of two nodes of a zone, or None if no node is to be tainted."""
    if all(not_ready) or sum(not_ready) <= 2 or sum(not_ready) / len(not_ready) < _UNHEALTHY_ZONE_THRESHOLD:
        return _EVICTION_INTERVAL
    return _SECONDARY_EVICTION_INTERVAL if len(not_ready) > _LARGE_ZONE else None
