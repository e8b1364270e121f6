"""Keeps an APIService for each group version that a definition serves.

As `pkg/controlplane/controller/crdregistration` and the aggregator's `autoregister`, which run in the API server.
"""

from collections import Counter
from collections.abc import Iterable

from fakecluster.runtime.controller import Context, Controller, Watch, related
from schedcore.model.objects import Key, Obj, key_of, labels_of
from schedcore.model.resources import API_SERVICES, CRDS

_AUTOMANAGED = {"kube-aggregator.kubernetes.io/automanaged": "true"}


class AutoRegisterController(Controller):
    program = "kube-apiserver"

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._definitions: Counter[Key] = Counter()
        """For each APIService, how many definitions serve its group version."""

    def watches(self) -> Iterable[Watch]:
        return Watch(CRDS, self._count), related(API_SERVICES, _if_automanaged)

    def _count(self, old: Obj | None, new: Obj | None) -> list[Key]:
        before, after = _served(old) if old else [], _served(new) if new else []
        self._definitions.subtract(before)
        self._definitions.update(after)
        return [] if before == after else before + after

    async def reconcile(self, key: Key) -> None:
        is_served, stored = self._definitions[key] > 0, self.lister.get(API_SERVICES, key)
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
