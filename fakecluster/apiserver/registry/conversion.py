"""Converts objects between the versions of their resource, which may take a call to a conversion webhook."""

from collections.abc import Sequence

import msgspec

from fakecluster import errors
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.apiserver.storage.records import Record
from fakecluster.apiserver.webhook import conversion
from fakecluster.apiserver.webhook.client import WebhookClient
from fakecluster.schema import custom
from fakecluster.schema.paths import Mismatch
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj

BATCH = 500
"""The most objects in one call, so that a long list does not keep the event loop busy in one stretch."""


class Converter:
    """Its methods raise ApiError. They wait only for a resource whose definition has a conversion webhook."""

    def __init__(self, catalog: Catalog, webhooks: WebhookClient) -> None:
        self.catalog = catalog
        self._webhooks = webhooks

    async def from_storage(self, request: RoutedRequest, records: Sequence[Record]) -> Sequence[Record]:
        """Records that `request.served` can load and show. They still name the version that is stored."""
        served = request.served
        if served.conversion is None:
            return records
        objects, schemas = [record.load() for record in records], served.conversion.schemas
        versions = [record.version or served.storage_version for record in records]
        for version in dict.fromkeys(versions):
            places = [i for i, each in enumerate(versions) if each == version]
            stored = [_pruned(objects[i], schemas.get(version, served.schema)) for i in places]
            for obj in stored:
                custom.apply_defaults(obj, schemas.get(version, {}))
            converted = await self._by_webhook(request, served, stored, version, served.resource.version)
            for i, obj in zip(places, converted, strict=True):
                objects[i] = obj
        return [record._replace(data=msgspec.json.encode(obj)) for record, obj in zip(records, objects, strict=True)]

    async def one_from_storage(self, request: RoutedRequest, record: Record) -> Record:
        return (await self.from_storage(request, [record]))[0] if request.served.conversion else record

    async def to_storage(self, request: RoutedRequest, obj: Obj) -> Obj:
        served = request.served
        if served.conversion is None:
            return served.strategy.to_storage(obj)
        return (await self._by_webhook(request, served, [obj], served.resource.version, served.storage_version))[0]

    async def convert(self, request: RoutedRequest, obj: Obj, source: ServedResource, target: ServedResource) -> Obj:
        """For admission. The result may share parts with `obj`."""
        if source.resource == target.resource:
            return obj
        if source.conversion is None:
            return obj if source.is_custom else target.strategy.from_storage(source.strategy.to_storage(obj))
        try:
            return (await self._by_webhook(request, source, [obj], source.resource.version, target.resource.version))[0]
        except ApiError as error:
            raise errors.internal(error.message) from None

    async def _by_webhook(
        self, request: RoutedRequest, served: ServedResource, objects: list[Obj], source: str, target: str
    ) -> list[Obj]:
        assert served.conversion
        if source == target:
            return objects
        webhook, schemas = served.conversion
        resource = served.resource._replace(api_version=f"{served.resource.group}/{source}")
        if source not in schemas:
            raise ApiError(500, "", f"request to convert CR from an invalid group/version: {resource.api_version}")
        converted: list[Obj] = []
        if self._webhooks.is_off(webhook["clientConfig"]):
            request.warnings.append(not_modelled("a conversion webhook that is off", "only apiVersion is converted"))
        if self._webhooks.skips(webhook["clientConfig"]):
            converted = objects
        while batch := objects[len(converted) : len(converted) + BATCH]:
            converted += await conversion.convert(self._webhooks, webhook, resource, batch, target)
        return [_pruned(obj, schemas[target]) for obj in converted]


def _pruned(obj: Obj, schema: Obj) -> Obj:
    try:
        return custom.conform(obj, schema, [])
    except Mismatch as error:
        raise ApiError(500, "", error.go_text) from None
