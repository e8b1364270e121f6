"""The objects that a new API server makes for itself. As `pkg/controlplane/controller`."""

import random
from collections import defaultdict
from functools import cache, lru_cache

import msgspec

from fakecluster.apiserver.admission import registry
from fakecluster.apiserver.kinds.core import namespace
from fakecluster.apiserver.kinds.strategy import new_uid
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.records import Change, Record
from fakecluster.apiserver.storage.store import Store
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


async def populate(store: Store, now: float, rng: random.Random, is_aggregated: bool) -> None:
    """Give an empty store the default roles, and fill it as `create` would.

    The requests are made once in a process, and later stores replay the writes. `is_aggregated` says whether the
    controller runs that gives the roles `admin`, `edit` and `view` their rules.
    """
    started = timestamp(now).encode()
    store.preload(_defaults_at(started, is_aggregated))
    if not _WRITES:
        _WRITES[:] = await _writes()
    uids: defaultdict[str, str] = defaultdict(lambda: new_uid(rng))
    for table, key, data in _WRITES:
        obj = msgspec.json.decode(data.replace(_SOME_TIME, started))
        obj["metadata"]["uid"] = uids[uid_of(obj)]
        store.put(table, key, obj)


@lru_cache(maxsize=4)
def _defaults_at(started: bytes, is_aggregated: bool) -> dict[str, dict[Key, Record]]:
    """Clusters that start in the same second share these records, and none of them decodes any."""
    records: defaultdict[str, dict[Key, Record]] = defaultdict(dict)
    for table, key, record in _defaults(is_aggregated):
        records[table][key] = record._replace(data=record.data.replace(_SOME_TIME, started))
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


async def _writes() -> list[tuple[str, Key, bytes]]:
    store = Store()
    changes: list[Change] = []
    store.listen_all(lambda change, old, new: changes.append(change))
    now = parse_timestamp(tables.DEFAULTS_TIME)
    await create(ApiServer(store, lambda: now, RandomStreams(0), registry.without("ServiceAccount")).api)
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
