"""The objects that a new API server makes for itself. As `pkg/controlplane/controller`."""

import random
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
_WRITES: list[tuple[str, Key, bytes]] = []
Starters: TypeAlias = tuple[Callable[[Context], Controller], ...]
_FIRST_STEPS: dict[Starters, dict[str, Obj]] = {}


async def populate(store: Store, now: float, rng: random.Random, is_aggregated: bool, starters: Starters = ()) -> None:
    """Give an empty store the default objects, such as the roles, and fill it as `create` would.

    The requests are made once in a process, and later stores replay the writes. `is_aggregated` says whether the
    controller runs that gives the roles `admin`, `edit` and `view` their rules. `starters` are controllers that
    make the same objects in every new cluster. They too run once in a process, and those objects count as defaults.
    """
    started = timestamp(now).encode()
    if starters not in _FIRST_STEPS:
        _FIRST_STEPS[starters] = await _first_steps(starters)
    store.preload(_defaults_at(started, is_aggregated, starters))
    if not _WRITES:
        _WRITES[:] = await _writes()
    uids: defaultdict[str, str] = defaultdict(lambda: new_uid(rng))
    for table, key, data in _WRITES:
        obj = msgspec.json.decode(data.replace(_SOME_TIME, started))
        obj["metadata"]["uid"] = uids[uid_of(obj)]
        store.put(table, key, obj)


@lru_cache(maxsize=4)
def _defaults_at(started: bytes, is_aggregated: bool, starters: Starters) -> dict[str, dict[Key, Record]]:
    """Clusters that start in the same second share these records, and none of them decodes any."""
    records: defaultdict[str, dict[Key, Record]] = defaultdict(dict)
    for table, key, record in _defaults(is_aggregated, starters):
        records[table][key] = record._replace(data=record.data.replace(_SOME_TIME, started))
    return records


@cache
def _defaults(is_aggregated: bool, starters: Starters) -> list[tuple[str, Key, Record]]:
    records = []
    for revision, (path, obj) in enumerate((tables.defaults() | _FIRST_STEPS[starters]).items(), 1):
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


async def _writes() -> list[tuple[str, Key, bytes]]:
    server, changes = _scratch_server()
    await create(server.api)
    return [(change.table, change.key, change.new.data) for change in changes if change.new]


async def _first_steps(starters: Starters) -> dict[str, Obj]:
    """What these controllers make in a new cluster, in the form of `tables.defaults`."""
    (server, changes), manager = _scratch_server(), Manager(Timeline(frozen=True))
    await create(server.api)
    changes.clear()
    for starter in starters:
        manager.start(starter(Context(server.api, StoreLister(server.store), manager.clock, server.streams)))
    await manager.settle()
    await manager.stop()
    return {"/".join((change.table, *change.key)): change.new.load() for change in changes if change.new}


def _scratch_server() -> tuple[ApiServer, list[Change]]:
    """It has a seed that no cluster has, so none draws its UIDs again."""
    store, changes, now = Store(), list[Change](), parse_timestamp(tables.DEFAULTS_TIME)
    store.listen_all(lambda change, old, new: changes.append(change))
    return ApiServer(store, lambda: now, RandomStreams("bootstrap"), registry.without("ServiceAccount")), changes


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
