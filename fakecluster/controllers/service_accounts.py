"""Keeps a `default` ServiceAccount in each live namespace. As `pkg/controller/serviceaccount`."""

from collections.abc import Iterable

from fakecluster.runtime.controller import Controller, Watch, itself
from schedcore.model.objects import Key, Obj, is_deleting, key_of
from schedcore.model.resources import NAMESPACES, SERVICE_ACCOUNTS


class ServiceAccountController(Controller):
    def watches(self) -> Iterable[Watch]:
        return itself(NAMESPACES), Watch(SERVICE_ACCOUNTS, _namespace_of_deleted)

    async def reconcile(self, key: Key) -> None:
        namespace, account = self.lister.get(NAMESPACES, key), Key(key.name, "default")
        if namespace and not is_deleting(namespace) and self.lister.get(SERVICE_ACCOUNTS, account) is None:
            await self.api.create(SERVICE_ACCOUNTS, {"metadata": account._asdict()})


def _namespace_of_deleted(old: Obj | None, new: Obj | None) -> list[Key]:
    return [Key("", key_of(old).namespace)] if old and not new else []
