"""Taints a new node until it is found to be ready. As `plugin/pkg/admission/nodetaint`."""

from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, Operation
from schedcore.model.nodes import NOT_READY
from schedcore.model.resources import NODES, Resource


class TaintNodesByCondition(Plugin):
    name = "TaintNodesByCondition"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return (resource, subresource, operation) == (NODES, "", "CREATE")

    async def mutate(self, attributes: Attributes) -> None:
        taints = attributes.obj["spec"].setdefault("taints", [])
        if not any((taint["key"], taint["effect"]) == (NOT_READY, "NoSchedule") for taint in taints):
            taints.append({"key": NOT_READY, "effect": "NoSchedule"})
