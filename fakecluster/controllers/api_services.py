"""Keeps an APIService for each group version that a definition serves.

As `pkg/controlplane/controller/crdregistration` and the aggregator's `autoregister`, which run in the API server.
"""

from collections.abc import Iterable

from fakecluster.runtime.controller import Controller, Watch, changed, related
from schedcore.model.objects import Key, Obj, key_of, labels_of
from schedcore.model.resources import API_SERVICES, CRDS

_AUTOMANAGED = {"kube-aggregator.kubernetes.io/automanaged": "true"}


class AutoRegisterController(Controller):
    program = "kube-apiserver"
    _definitions: dict[Key, set[Key]]

    def watches(self) -> Iterable[Watch]:
        return changed(CRDS, _served, _served), related(API_SERVICES, _if_automanaged)

    async def reconcile(self, key: Key) -> None:
        is_served, stored = self.lister.has(_CRDS_BY_SERVICE, key.name), self.lister.get(API_SERVICES, key)
        if is_served and not stored:
            version, _, group = key.name.partition(".")
            spec = {"group": group, "version": version, "groupPriorityMinimum": 1000, "versionPriority": 100}
            await self.api.create(API_SERVICES, {"metadata": {"name": key.name, "labels": _AUTOMANAGED}, "spec": spec})
        elif stored and not is_served and _if_automanaged(stored):
            await self.api.delete(API_SERVICES, stored)


def _served(definition: Obj) -> list[Key]:
    spec = definition["spec"]
    return [Key("", f"{version['name']}.{spec['group']}") for version in spec["versions"] if version["served"]]


def _if_automanaged(service: Obj) -> list[Key]:
    return [key_of(service)] if _AUTOMANAGED.items() <= labels_of(service).items() else []
