"""Converts objects between the versions of their resource."""

from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.apiserver.request import RoutedRequest
from schedcore.model.objects import Obj


class Converter:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    async def convert(self, request: RoutedRequest, obj: Obj, source: ServedResource, target: ServedResource) -> Obj:
        """The result may share parts with `obj`."""
        if source.resource == target.resource or source.is_custom:
            return obj
        return target.strategy.from_storage(source.strategy.to_storage(obj))
