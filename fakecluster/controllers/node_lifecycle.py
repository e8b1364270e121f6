"""Keeps a node's NoSchedule taints in step with its readiness and its cordon."""

from collections.abc import Iterable

from fakecluster.controllers.controller import Controller, Trigger, itself
from fakecluster.controllers.edits import save, with_fields
from schedcore.model.nodes import NOT_READY, UNREACHABLE, UNSCHEDULABLE
from schedcore.model.objects import Key, has_condition
from schedcore.model.resources import NODES


class NodeTaints(Controller):
    def triggers(self) -> Iterable[Trigger]:
        return [itself(NODES)]

    async def reconcile(self, key: Key) -> None:
        node = self.view.get(NODES, key)
        if node is None:
            return
        applies = {
            NOT_READY: has_condition(node, "Ready", "False"),
            UNREACHABLE: has_condition(node, "Ready", "Unknown"),
            UNSCHEDULABLE: node["spec"].get("unschedulable", False),
        }
        taints = [t for t in node["spec"].get("taints", ()) if t["effect"] != "NoSchedule" or t["key"] not in applies]
        taints += [{"key": name, "effect": "NoSchedule"} for name, wanted in applies.items() if wanted]
        await save(self.api, NODES, node, with_fields(node, "spec", taints=taints or None))
