"""The objects that a new API server makes for itself. As `pkg/controlplane/controller`."""

import random
from collections import defaultdict

import msgspec

from fakecluster.apiserver.admission import registry
from fakecluster.apiserver.kinds.core import namespace
from fakecluster.apiserver.kinds.strategy import new_uid
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.records import Change
from fakecluster.apiserver.storage.store import Store
from fakecluster.runtime.randomness import RandomStreams
from schedcore.kube.api import Api, path_of
from schedcore.model.objects import Key, uid_of
from schedcore.model.resources import NAMESPACES, PRIORITY_CLASSES, SERVICES
from schedcore.model.times import timestamp

_SERVICE_RANGE, _OWN_ADDRESS = "198.51.100.0/24", "198.51.100.1"
_SOME_TIME = 1_000_000_000
_PRIORITIES = {
    "system-node-critical": (2_000_001_000, "that must not be moved from their current node."),
    "system-cluster-critical": (
        2_000_000_000,
        "that must run in the cluster, but can be moved to another node if necessary.",
    ),
}
_WRITES: list[tuple[str, Key, bytes]] = []


async def populate(store: Store, now: float, rng: random.Random) -> None:
    """Fill a store as `create` would. The requests are made once in a process, and later stores replay the writes."""
    if not _WRITES:
        _WRITES[:] = await _writes()
    uids: defaultdict[str, str] = defaultdict(lambda: new_uid(rng))
    for table, key, data in _WRITES:
        obj = msgspec.json.decode(data.replace(timestamp(_SOME_TIME).encode(), timestamp(now).encode()))
        obj["metadata"]["uid"] = uids[uid_of(obj)]
        store.put(table, key, obj)


async def _writes() -> list[tuple[str, Key, bytes]]:
    store = Store()
    changes: list[Change] = []
    store.listen_all(lambda change, old, new: changes.append(change))
    await create(ApiServer(store, lambda: _SOME_TIME, RandomStreams(0), registry.without("ServiceAccount")).api)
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
