"""Nodes."""

from collections.abc import Mapping
from typing import ClassVar

from fakecluster.kinds.kind import Kind
from schedcore.kube.view import View
from schedcore.model.nodes import NOT_READY
from schedcore.model.objects import Obj


class Node(Kind):
    selectable: ClassVar[Mapping[str, str]] = {"spec.unschedulable": "false"}
    keeps_status_on_create = True

    def default(self, obj: Obj) -> None:
        if capacity := obj["status"].get("capacity"):
            obj["status"].setdefault("allocatable", dict(capacity))

    def admit(self, obj: Obj, cluster: View, now: str) -> None:
        taints = obj["spec"].setdefault("taints", [])
        if not any((taint["key"], taint["effect"]) == (NOT_READY, "NoSchedule") for taint in taints):
            taints.append({"key": NOT_READY, "effect": "NoSchedule"})
