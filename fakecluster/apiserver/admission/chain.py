"""Runs the admission plugins that handle a request, in their order. As `k8s.io/apiserver/pkg/admission/chain.go`."""

from collections.abc import Callable, Iterable, Iterator
from types import MethodType
from typing import NamedTuple

from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, FollowUp, Operation
from schedcore.model.resources import Resource


class _Phases(NamedTuple):
    """Of the plugins that handle a request, those that have something to do in each phase."""

    mutating: list[Plugin]
    validating: list[Plugin]
    following: list[Plugin]


class Chain:
    def __init__(self, plugins: Iterable[Plugin]) -> None:
        self.plugins = tuple(plugins)
        self._handling: dict[tuple[Resource, str, Operation], _Phases] = {}

    def add(self, plugin: Plugin) -> None:
        self.plugins += (plugin,)
        self._handling.clear()

    async def mutate(self, attributes: Attributes) -> None:
        """If a webhook changes the object, every plugin sees it once more. As `reinvocation.go`."""
        plugins = self._for(attributes).mutating
        for plugin in plugins:
            await plugin.mutate(attributes)
        for plugin in plugins if attributes.reinvocation else ():
            await plugin.mutate(attributes)

    async def validate(self, attributes: Attributes) -> None:
        for plugin in self._for(attributes).validating:
            await plugin.validate(attributes)

    async def admit(self, attributes: Attributes) -> None:
        """Both phases, for a request that has no strategy between them."""
        await self.mutate(attributes)
        await self.validate(attributes)

    def follow_ups(self, attributes: Attributes) -> Iterator[FollowUp]:
        for plugin in self._for(attributes).following:
            yield from plugin.follow_ups(attributes)

    def _for(self, attributes: Attributes) -> _Phases:
        route = attributes.resource, attributes.subresource, attributes.operation
        if (phases := self._handling.get(route)) is None:
            handling = [plugin for plugin in self.plugins if plugin.handles(*route)]
            steps = Plugin.mutate, Plugin.validate, Plugin.follow_ups
            phases = _Phases(*([plugin for plugin in handling if _overrides(plugin, step)] for step in steps))
            self._handling[route] = phases
        return phases


def _overrides(plugin: Plugin, step: Callable[..., object]) -> bool:
    return bool(getattr(plugin, step.__name__) != MethodType(step, plugin))
