"""The objects that a new API server makes for itself. As `pkg/controlplane/controller`."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TypeAlias

import msgspec

from fakecluster.apiserver.admission import registry
from fakecluster.apiserver.kinds.core import namespace
from fakecluster.apiserver.kinds.strategy import new_uid
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.lister import StoreLister
from fakecluster.apiserver.storage.records import Change, Record
from fakecluster.apiserver.storage.store import Store
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.controller import Context, Controller
from fakecluster.runtime.manager import Manager
from fakecluster.runtime.randomness import RandomStreams
from fakecluster.schema import tables
from schedcore.kube.api import Api, path_of
from schedcore.model.objects import Key, Obj, uid_of
from schedcore.model.resources import NAMESPACES, PRIORITY_CLASSES, SERVICES
from schedcore.model.times import parse_timestamp, timestamp

_SERVICE_RANGE, _OWN_ADDRESS = "198.51.100.0/24", "198.51.100.1"
_SOME_TIME = tables.DEFAULTS_TIME.encode()
_PRIORITIES = {
    "system-node-critical": (2_000_001_000, "that must not be moved from their current node."),
    "system-cluster-critical": (
        2_000_000_000,
        "that must run in the cluster, but can be moved to another node if necessary.",
    ),
}
Starters: TypeAlias = tuple[Callable[[Context], Controller], ...]
_WRITES: dict[Starters, list[tuple[str, Key, bytes]]] = {}


async def new_store(now: float, seed: int | str, is_aggregated: bool = True, starters: Starters = ()) -> Store:
    """A store with the default objects, such as the roles, with what `create` makes, and with what `starters` add.

    The requests are made once in a process, and later stores get the same objects with their own time and UIDs.
    `is_aggregated` says whether the controller runs that gives the roles `admin`, `edit` and `view` their rules.
    `starters` are the controllers that find work in a new cluster.
    """
    if starters not in _WRITES:
        _WRITES[starters] = await _writes(starters)
    return _template(timestamp(now).encode(), str(seed), is_aggregated, starters).fork(with_log=True)


@lru_cache(maxsize=16)
def _template(started: bytes, seed: str, is_aggregated: bool, starters: Starters) -> Store:
    """Timestamps have whole seconds, so the clusters that start in one second with one seed are alike."""
    store, rng = Store(), RandomStreams(seed)["bootstrap"]
    store.preload(_defaults_at(started, is_aggregated))
    uids: defaultdict[str, str] = defaultdict(lambda: new_uid(rng))
    for table, key, data in _WRITES[starters]:
        obj = msgspec.json.decode(data.replace(_SOME_TIME, started))
        obj["metadata"]["uid"] = uids[uid_of(obj)]
        store.put(table, key, obj)
    store.initial_revision = store.revision
    return store


@lru_cache(maxsize=4)
def _defaults_at(started: bytes, is_aggregated: bool) -> dict[str, dict[Key, Record]]:
    """Clusters that start in the same second share these records, and none of them decodes any."""
    records: defaultdict[str, dict[Key, Record]] = defaultdict(dict)
    for table, key, record in _defaults(is_aggregated):
        records[table][key] = Record(record.revision, record.data.replace(_SOME_TIME, started))
    return records


@cache
def _defaults(is_aggregated: bool) -> list[tuple[str, Key, Record]]:
    records = []
    for revision, (path, obj) in enumerate(tables.defaults().items(), 1):
        table, namespace, name = path.split("/")
        copy = obj | {"metadata": obj["metadata"].copy()}
        if "aggregationRule" in obj and not is_aggregated:
            _empty(copy)
        records.append((table, Key(namespace, name), Record.stamp(copy, revision)))
    return records


def _empty(role: Obj) -> None:
    role["rules"] = None
    metadata = role["metadata"]
    metadata["managedFields"] = [entry for entry in metadata["managedFields"] if entry["operation"] != "Apply"]


async def _writes(starters: Starters) -> list[tuple[str, Key, bytes]]:
    store, changes, now = Store(), list[Change](), parse_timestamp(tables.DEFAULTS_TIME)
    store.listen_all(lambda change, old, new: changes.append(change))
    server = ApiServer(store, lambda: now, RandomStreams("bootstrap"), registry.without("ServiceAccount"))
    await create(server.api)
    manager = Manager(Timeline(frozen=True))
    for starter in starters:
        manager.start(starter(Context(server.api, StoreLister(store), manager.clock, server.streams)))
    await manager.settle()
    await manager.stop()
    return [(change.table, change.key, change.new.data) for change in changes if change.new]


async def create(api: Api) -> None:
    api = api.named("kube-apiserver")
    for name in namespace.INITIAL:
        await api.request("POST", path_of(NAMESPACES), {"metadata": {"name": name}})
    for name, (value, purpose) in _PRIORITIES.items():
        priority = {"value": value, "description": f"Used for system critical pods {purpose}"}
        await api.request("POST", path_of(PRIORITY_CLASSES), {"metadata": {"name": name}, **priority})
    service_range = {"metadata": {"name": "kubernetes"}, "spec": {"cidrs": [_SERVICE_RANGE]}}
    await api.request("POST", "/apis/networking.k8s.io/v1/servicecidrs", service_range)
    service = {
        "metadata": {"name": "kubernetes", "labels": {"component": "apiserver", "provider": "kubernetes"}},
        "spec": {"clusterIP": _OWN_ADDRESS, "ports": [{"name": "https", "port": 443, "targetPort": 6443}]},
    }
    await api.request("POST", path_of(SERVICES, "default"), service)
