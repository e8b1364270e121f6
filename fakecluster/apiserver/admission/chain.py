"""Runs the admission plugins that handle a request, in their order. As `k8s.io/apiserver/pkg/admission/chain.go`."""

from collections.abc import Iterable, Iterator

from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, FollowUp, Operation
from schedcore.model.resources import Resource


class Chain:
    def __init__(self, plugins: Iterable[Plugin]) -> None:
        self.plugins = tuple(plugins)
        self._handling: dict[tuple[Resource, str, Operation], list[Plugin]] = {}

    def add(self, plugin: Plugin) -> None:
        self.plugins += (plugin,)
        self._handling.clear()

    async def mutate(self, attributes: Attributes) -> None:
        """If a webhook changes the object, every plugin sees it once more. As `reinvocation.go`."""
        for plugin in self._for(attributes):
            await plugin.mutate(attributes)
        for plugin in self._for(attributes) if attributes.reinvocation else ():
            await plugin.mutate(attributes)

    async def validate(self, attributes: Attributes) -> None:
        for plugin in self._for(attributes):
            await plugin.validate(attributes)

    async def admit(self, attributes: Attributes) -> None:
        """Both phases, for a request that has no strategy between them."""
        await self.mutate(attributes)
        await self.validate(attributes)

    def follow_ups(self, attributes: Attributes) -> Iterator[FollowUp]:
        for plugin in self._for(attributes):
            yield from plugin.follow_ups(attributes)

    def _for(self, attributes: Attributes) -> list[Plugin]:
        route = attributes.resource, attributes.subresource, attributes.operation
        if route not in self._handling:
            self._handling[route] = [plugin for plugin in self.plugins if plugin.handles(*route)]
        return self._handling[route]
