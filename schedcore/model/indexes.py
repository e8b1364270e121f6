"""Reverse look-ups over objects that change. As the `Indexer` of `client-go/tools/cache`."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from schedcore.model import pods
from schedcore.model.objects import Key, Obj, controller_of, key_of
from schedcore.model.resources import PODS, REPLICA_SETS, Resource


class Index(NamedTuple):
    """Declares a look-up: the values under which each object of a resource can be found."""

    resource: Resource
    values: Callable[[Obj], Iterable[str]]


class Indexer:
    """The contents of one index. Keys keep their order of arrival, so that runs repeat."""

    def __init__(self, values: Callable[[Obj], Iterable[str]], objects: Iterable[tuple[Key, Obj]] = ()) -> None:
        self._values = values
        self._keys: dict[str, dict[Key, None]] = {}
        for key, obj in objects:
            self.update(key, None, obj)

    def __bool__(self) -> bool:
        return bool(self._keys)

    def copy(self) -> "Indexer":
        twin = Indexer(self._values)
        twin._keys = dict(zip(self._keys, map(dict.copy, self._keys.values()), strict=True))
        return twin

    def update(self, key: Key, old: Obj | None, new: Obj | None) -> None:
        before = set(self._values(old)) if old else set()
        after = set(self._values(new)) if new else set()
        if before == after:
            return
        for value in before - after:
            del self._keys[value][key]
            if not self._keys[value]:
                del self._keys[value]
        for value in after - before:
            self._keys.setdefault(value, {})[key] = None

    def find(self, value: str) -> list[Key]:
        return list(self._keys.get(value, ()))

    def count(self, value: str) -> int:
        return len(self._keys.get(value, ()))


def _controller_uid(obj: Obj) -> list[str]:
    owner = controller_of(obj)
    return [owner["uid"]] if owner else []


def _namespace(obj: Obj) -> list[str]:
    return [key_of(obj).namespace]


@lru_cache(maxsize=256)
def by_namespace(resource: Resource) -> Index:
    return Index(resource, _namespace)


PODS_BY_NODE = Index(PODS, lambda pod: [pods.node_of(pod)])
PODS_BY_CONTROLLER = Index(PODS, _controller_uid)
REPLICA_SETS_BY_CONTROLLER = Index(REPLICA_SETS, _controller_uid)
