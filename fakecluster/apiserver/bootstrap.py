"""The objects that a new API server makes for itself."""

import random
from functools import cache

import msgspec

from fakecluster.apiserver.kinds.core import namespace
from fakecluster.apiserver.kinds.strategy import new_uid
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.records import Change
from fakecluster.apiserver.storage.store import Store
from schedcore.kube.api import path_of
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


def populate(store: Store, now: float, rng: random.Random) -> None:
    """As `create` would. The requests are made once in a process, and later stores get their outcome."""
    uids, writes = _outcome()
    own_uids = {uid: new_uid(rng) for uid in uids}
    for table, key, data in writes:
        obj = msgspec.json.decode(data.replace(timestamp(_SOME_TIME).encode(), timestamp(now).encode()))
        obj["metadata"]["uid"] = own_uids[uid_of(obj)]
        store.put(table, key, obj)


@cache
def _outcome() -> tuple[list[str], list[tuple[str, Key, bytes]]]:
    """The UIDs in the order in which they were drawn, and the writes."""
    store, again = Store(), random.Random(0)
    changes: list[Change] = []
    store.listen_all(lambda change, old, new: changes.append(change))
    create(ApiServer(store, lambda: _SOME_TIME, random.Random(0)))
    writes = [(change.table, change.key, change.new.data) for change in changes if change.new]
    return [new_uid(again) for _ in {write[:2] for write in writes}], writes


def create(server: ApiServer) -> None:
    for name in namespace.INITIAL:
        server.send_own("POST", path_of(NAMESPACES), {"metadata": {"name": name}})
    for name, (value, purpose) in _PRIORITIES.items():
        priority = {"value": value, "description": f"Used for system critical pods {purpose}"}
        server.send_own("POST", path_of(PRIORITY_CLASSES), {"metadata": {"name": name}, **priority})
    service_range = {"metadata": {"name": "kubernetes"}, "spec": {"cidrs": [_SERVICE_RANGE]}}
    server.send_own("POST", "/apis/networking.k8s.io/v1/servicecidrs", service_range)
    service = {
        "metadata": {"name": "kubernetes", "labels": {"component": "apiserver", "provider": "kubernetes"}},
        "spec": {"clusterIP": _OWN_ADDRESS, "ports": [{"name": "https", "port": 443, "targetPort": 6443}]},
    }
    server.send_own("POST", path_of(SERVICES, "default"), service)
