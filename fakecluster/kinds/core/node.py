"""Nodes."""

from collections.abc import Mapping

from fakecluster.kinds.kind import Call, Kind
from schedcore.model.nodes import NOT_READY
from schedcore.model.objects import Obj


class Node(Kind):
    selectable: Mapping[str, str] = {"spec.unschedulable": "false"}
    keeps_status_on_create = True

    def default(self, obj: Obj) -> None:
        if capacity := obj["status"].get("capacity"):
            obj["status"].setdefault("allocatable", dict(capacity))

    def admit(self, obj: Obj, call: Call) -> None:
        taints = obj["spec"].setdefault("taints", [])
        if not any((taint["key"], taint["effect"]) == (NOT_READY, "NoSchedule") for taint in taints):
            taints.append({"key": NOT_READY, "effect": "NoSchedule"})
