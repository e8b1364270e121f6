"""Lets a pod stay a while on a node that has failed. As `plugin/pkg/admission/defaulttolerationseconds`."""

from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, Operation
from schedcore.model.nodes import NOT_READY, UNREACHABLE
from schedcore.model.resources import PODS, Resource

_DEFAULT_SECONDS = 300


class DefaultTolerationSeconds(Plugin):
    name = "DefaultTolerationSeconds"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return resource == PODS and not subresource and operation != "DELETE"

    async def mutate(self, attributes: Attributes) -> None:
        tolerations = attributes.obj["spec"].setdefault("tolerations", [])
        covered = {each.get("key") for each in tolerations if each.get("effect") in (None, "NoExecute")}
        for key in (NOT_READY, UNREACHABLE):
            if covered.isdisjoint((key, None)):
                tolerations.append(
                    {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": _DEFAULT_SECONDS}
                )
