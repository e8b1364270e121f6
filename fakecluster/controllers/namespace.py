"""Empties a terminating namespace, and then removes its finalizer. As `pkg/controller/namespace`."""

from collections import Counter
from collections.abc import Iterable

from fakecluster.runtime.controller import Context, Controller, Watch, WatchAll, only
from fakecluster.runtime.edits import finalizers_of, save, with_condition, with_fields
from fakecluster.runtime.lookups import RESTMapper
from schedcore.kube.api import ApiError
from schedcore.model.indexes import by_namespace
from schedcore.model.objects import NAMESPACE_FINALIZER, Key, Obj, is_deleting, key_of
from schedcore.model.resources import NAMESPACES, PODS, Resource

_CONTENT, _FINALIZERS = "NamespaceContentRemaining", "NamespaceFinalizersRemaining"
_FAILURE = "NamespaceDeletionContentFailure"
_OK_CONDITIONS = {
    "NamespaceDeletionDiscoveryFailure": ("ResourcesDiscovered", "All resources successfully discovered"),
    "NamespaceDeletionGroupVersionParsingFailure": ("ParsedGroupVersions", "All legacy kube types successfully parsed"),
    _FAILURE: ("ContentDeleted", "All content successfully deleted, may be waiting on finalization"),
    _CONTENT: ("ContentRemoved", "All content successfully removed"),
    _FINALIZERS: ("ContentHasNoFinalizers", "All content-preserving finalizers finished"),
}


class NamespaceController(Controller):
    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._mapper = RESTMapper(self.api, self.lister)
        self._waiting: set[str] = set()

    def watches(self) -> Iterable[Watch | WatchAll]:
        return only(NAMESPACES, is_deleting), WatchAll(self._if_in_waiting_namespace)

    def _if_in_waiting_namespace(self, resource: str, old: Obj | None, new: Obj | None) -> list[Key]:
        """While pods are left, only the end of the last one matters."""
        if not self._waiting or (namespace := key_of(new or old or {}).namespace) not in self._waiting:
            return []
        is_new_pod = resource == PODS.name and new is not None and not is_deleting(new)
        return [Key("", namespace)] if is_new_pod or not self.lister.count(by_namespace(PODS), namespace) else []

    async def reconcile(self, key: Key) -> None:
        self._waiting.discard(key.name)
        namespace = self.lister.get(NAMESPACES, key)
        if (
            namespace is None
            or not is_deleting(namespace)
            or NAMESPACE_FINALIZER not in namespace["spec"].get("finalizers", ())
        ):
            return
        # Pods go first, so that none outlives the policies and the secrets that it runs under.
        # While it waits for them, 1.34 reports that nothing is left.
        failures: list[ApiError] = []
        pods = await self._empty(key.name, [PODS], failures)
        others = [] if pods else [each for each in await self._mapper.resources() if each != PODS]
        left = await self._empty(key.name, others, failures)
        if pods or left:
            self._waiting.add(key.name)
        reported = _reported(namespace, left, failures, self.clock.now())
        namespace = await save(self.api, NAMESPACES, namespace, reported, "status")
        if failures:
            raise failures[0]
        if not pods and not left:
            kept = [finalizer for finalizer in namespace["spec"]["finalizers"] if finalizer != NAMESPACE_FINALIZER]
            await self.api.update(NAMESPACES, with_fields(namespace, "spec", finalizers=kept or None), "finalize")

    async def _empty(
        self, namespace: str, resources: list[Resource], failures: list[ApiError]
    ) -> dict[Resource, list[Obj]]:
        """Deletes all objects of these resources in the namespace, and returns those that are still there.

        A resource that cannot be emptied is added to `failures` instead, and does not hold up the others.
        """
        left = {}
        for resource in resources:
            try:
                if resource.namespaced and (found := await self.api.list(resource, namespace)):
                    for obj in found:
                        if not is_deleting(obj):
                            await self.api.delete(resource, obj, propagationPolicy="Background")
                    left[resource] = await self.api.list(resource, namespace)
            except ApiError as error:
                if error.is_stale:
                    raise
                failures.append(error)
        return {resource: objects for resource, objects in left.items() if objects}


def _reported(namespace: Obj, left: dict[Resource, list[Obj]], failures: list[ApiError], now: float) -> Obj:
    held = Counter(finalizer for objects in left.values() for obj in objects for finalizer in finalizers_of(obj))
    problems = {}
    if failures:
        why = f"{len(failures)} remaining: {', '.join(sorted(error.message for error in failures))}"
        problems[_FAILURE] = "ContentDeletionFailed", f"Failed to delete all resource types, {why}"
    if left:
        counts = sorted(
            f"{each.plural}.{each.group} has {len(objects)} resource instances" for each, objects in left.items()
        )
        problems[_CONTENT] = "SomeResourcesRemain", f"Some resources are remaining: {', '.join(counts)}"
    if held:
        counts = sorted(f"{finalizer} in {count} resource instances" for finalizer, count in held.items())
        problems[_FINALIZERS] = (
            "SomeFinalizersRemain",
            f"Some content in the namespace has finalizers remaining: {', '.join(counts)}",
        )
    for kind, (reason, message) in (_OK_CONDITIONS | problems).items():
        namespace = with_condition(namespace, kind, kind in problems, now, reason=reason, message=message)
    return namespace
