"""Empties a terminating namespace, and then lets it go."""

from collections.abc import Iterable

from fakecluster.controllers.controller import Context, Controller, Trigger, itself, related
from fakecluster.controllers.edits import save, with_fields
from fakecluster.kinds.core.namespace import FINALIZER
from schedcore.kube.api import path_of
from schedcore.kube.discovery import all_resources
from schedcore.model.objects import Key, Obj, is_deleting, key_of
from schedcore.model.resources import CLAIMS, NAMESPACES, PODS

_RECHECK_SECONDS = 1


class Namespaces(Controller):
    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._waiting: set[Key] = set()

    def triggers(self) -> Iterable[Trigger]:
        # Pods and claims linger for our own controllers. Objects with other finalizers are found by the timer.
        return itself(NAMESPACES), related(PODS, self._waiting_home), related(CLAIMS, self._waiting_home)

    def _waiting_home(self, obj: Obj) -> Iterable[Key]:
        return self._waiting & {Key("", key_of(obj).namespace)}

    async def reconcile(self, key: Key) -> float | None:
        self._waiting.discard(key)
        namespace = self.view.get(NAMESPACES, key)
        if namespace is None or not is_deleting(namespace):
            return None
        for resource in await all_resources(self.api, "deletecollection"):
            if resource.namespaced:
                await self.api.request("DELETE", path_of(resource, key.name))
                if await self.api.list(resource, key.name, limit="1"):
                    self._waiting.add(key)
        if key in self._waiting:
            return _RECHECK_SECONDS
        others = [finalizer for finalizer in namespace["spec"].get("finalizers", ()) if finalizer != FINALIZER]
        await save(
            self.api,
            NAMESPACES,
            namespace,
            with_fields(namespace, "spec", finalizers=others or None),
            "finalize",
        )
        return None
