"""A cluster's objects at one moment, whether they were listed or read from a file."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping

from schedcore.errors import InputError
from schedcore.inventory.settings import Settings
from schedcore.model import resources
from schedcore.model.objects import Key, Obj, key_of
from schedcore.model.resources import Resource
from schedcore.state import ClusterState

_KNOWN = {(each.group, each.kind): each for each in vars(resources).values() if isinstance(each, Resource)}


def resource_of(obj: Obj) -> Resource | None:
    """None for a kind that no rule reads."""
    return _KNOWN.get((obj["apiVersion"].rpartition("/")[0], obj["kind"]))


class Snapshot:
    """Of two objects with one name, the later counts. One with no namespace is in `default`."""

    def __init__(self, objects: Iterable[Obj], settings: Settings | None = None) -> None:
        self._settings = settings
        self._objects: defaultdict[Resource, dict[Key, Obj]] = defaultdict(dict)
        for obj in objects:
            if resource := resource_of(obj):
                namespace = (key_of(obj).namespace or "default") if resource.namespaced else None
                obj = obj | {"metadata": obj["metadata"] | {"namespace": namespace}}
                self._objects[resource][key_of(obj)] = obj

    @property
    def has_inventory(self) -> bool:
        return bool(self._objects[resources.HOSTS] or self._objects[resources.NETWORKS])

    def all(self, resource: Resource) -> list[Obj]:
        return list(self._objects[resource].values())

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
