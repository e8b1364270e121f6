"""Everything that the rules know of a cluster, kept current one change at a time."""

from schedcore.inventory.addresses import AddressBook
from schedcore.inventory.catalog import Catalog
from schedcore.inventory.settings import Settings
from schedcore.inventory.storage import StorageBook
from schedcore.model import pods, resources
from schedcore.model.nodes import Load, NodeState
from schedcore.model.objects import Obj, key_of, uid_of
from schedcore.model.resources import Resource


class ClusterState:
    """Feed it with `observe`. It keeps the objects that it is given, so they must not change afterwards."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.catalog = Catalog()
        self.addresses = AddressBook(self.catalog, self.settings)
        self.storage = StorageBook(self.settings)
        self.nodes: dict[str, Obj] = {}
        self.storage_classes: dict[str, Obj] = {}
        self._loads: dict[str, Load] = {}
        self._placed: dict[str, tuple[str, pods.Amounts]] = {}
        self._assumed: set[str] = set()

    def node(self, name: str, obj: Obj | None = None) -> NodeState:
        """The named node with its load. `obj` stands in for the cached Node."""
        return NodeState(name, obj or self.nodes.get(name), self._loads.get(name) or Load())

    def observe(self, resource: Resource, old: Obj | None, new: Obj | None) -> None:
        """Take in one change. `old` is None for an addition, and `new` for a removal."""
        key = key_of(new or old or {})
        match resource:
            case resources.PODS:
                self._observe_pod(old, new)
            case resources.HOSTS:
                self.catalog.set_host(key.name, new)
            case resources.NETWORKS:
                self.catalog.set_network(key.name, new)
            case resources.CLAIMS:
                self.storage.set_claim(key, new)
            case resources.VOLUMES:
                self.storage.set_volume(key, new)
            case resources.NODES | resources.STORAGE_CLASSES:
                objects = self.nodes if resource == resources.NODES else self.storage_classes
                if new:
                    objects[key.name] = new
                else:
                    objects.pop(key.name, None)

    def assume(self, pod: Obj) -> None:
        """Count a pod as placed on its `spec.nodeName` before the cluster says so.

        This lasts until the pod is observed bound, finished or gone, or until `forget`.
        """
        identity = _identity(pod)
        if identity in self._assumed or identity not in self._placed:  # What the cluster has said stands.
            self._place(pod)
            self._assumed.add(identity)

    def forget(self, pod: Obj) -> None:
        """Undo `assume`, unless the cluster has confirmed a placement meanwhile."""
        if _identity(pod) in self._assumed:
            self._remove(pod)

    def _observe_pod(self, old: Obj | None, new: Obj | None) -> None:
        if old and (new is None or _identity(old) != _identity(new)):
            self._remove(old)
        if new and pods.is_finished(new):
            self._remove(new)
        elif new and pods.node_of(new):
            self._place(new)

    def _place(self, pod: Obj) -> None:
        self._remove(pod)
        node, requests = pods.node_of(pod), pods.requests(pod)
        load = self._loads.setdefault(node, Load())
        load.pod_count += 1
        load.requested += requests
        self._placed[_identity(pod)] = node, requests
        self.addresses.hold(_identity(pod), pod)

    def _remove(self, pod: Obj) -> None:
        identity = _identity(pod)
        self._assumed.discard(identity)
        if placement := self._placed.pop(identity, None):
            node, requests = placement
            load = self._loads[node]
            load.pod_count -= 1
            load.requested -= requests
            if not load.pod_count:
                del self._loads[node]
            self.addresses.release(identity)


def _identity(pod: Obj) -> str:
    return uid_of(pod) or str(key_of(pod))
