"""A cluster's objects at one moment, whether they were listed or read from a file."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping

import msgspec

from schedcore.admission import arrival, manifests
from schedcore.errors import InputError
from schedcore.inventory.settings import Settings
from schedcore.model import resources
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import Resource
from schedcore.state import ClusterState

_KNOWN = {(each.group, each.kind): each for each in vars(resources).values() if isinstance(each, Resource)}


def resource_of(obj: Obj) -> Resource | None:
    """None for a kind that no rule reads."""
    return _KNOWN.get((obj["apiVersion"].rpartition("/")[0], obj["kind"]))


class Snapshot:
    """A hand-written manifest becomes the object that a cluster would hold for it.

    Of two objects with one name, the later counts. Those that come from a cluster are kept, not copied.
    """

    def __init__(self, objects: Iterable[Obj], settings: Settings | None = None) -> None:
        self._settings = settings
        self._objects: manifests.Objects = defaultdict(dict)
        for number, obj in enumerate(objects):
            if resource := resource_of(obj):
                # The copy also parts the objects that share a YAML anchor.
                obj = obj if arrival.is_from_cluster(obj) else msgspec.to_builtins(obj)
                metadata = obj["metadata"]
                namespace = metadata["namespace"] = (
                    (metadata.get("namespace") or "default") if resource.namespaced else ""
                )
                name = metadata["name"] = metadata.get("name") or f"{metadata.get('generateName', '')}{number}"
                manifests.default(resource, obj)
                self._objects[resource][Key(namespace, name)] = obj
        manifests.admit(self._objects)
        arrival.settle(self._objects)

    @property
    def has_inventory(self) -> bool:
        return bool(self._objects[resources.HOSTS] or self._objects[resources.NETWORKS])

    def all(self, resource: Resource) -> list[Obj]:
        return list(self._objects[resource].values())

    def find(self, resource: Resource, key: Key) -> Obj | None:
        return self._objects[resource].get(key)

    def node(self, name: str) -> Obj:
        """Raises InputError."""
        return _named(self._objects[resources.NODES], Key("", name), "node")

    def pod(self, key: Key) -> Obj:
        """Raises InputError."""
        return _named(self._objects[resources.PODS], key, "pod")

    def state(self) -> ClusterState:
        """A new one, which the caller may change."""
        state = ClusterState(self._settings)
        for resource, objects in self._objects.items():
            for obj in objects.values():
                state.observe(resource, None, obj)
        return state


def _named(objects: Mapping[Key, Obj], key: Key, noun: str) -> Obj:
    if key not in objects:
        namesakes = [str(each) for each in objects if each.name == key.name]
        close = namesakes or difflib.get_close_matches(str(key), map(str, objects), n=1)
        raise InputError(f'there is no {noun} "{key}"' + (f'; did you mean "{close[0]}"?' if close else ""))
    return objects[key]
