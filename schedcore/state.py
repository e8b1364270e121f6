"""Everything that the rules know of a cluster, kept current one change at a time."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from itertools import repeat
from operator import attrgetter, is_
from sys import intern

from schedcore.cache.equivalence import Memos, by_taints
from schedcore.cache.images import ImageStates
from schedcore.cache.node_info import NodeInfo, NodeUsage
from schedcore.cache.pod_counts import PerNode, PodCounts
from schedcore.cache.pod_info import PodInfo
from schedcore.inventory.addresses import AddressBook
from schedcore.inventory.catalog import Catalog, Unusable
from schedcore.inventory.pools import Room
from schedcore.inventory.settings import Settings
from schedcore.inventory.storage import StorageBook
from schedcore.model import pods, resources, selectors
from schedcore.model.affinity import Term
from schedcore.model.objects import Key, Obj, controller_of, dig, is_deleting, key_of, labels_of, uid_of
from schedcore.model.resources import Resource
from schedcore.model.selectors import Selector

_NAME = attrgetter("name")
_SPREADING_OWNERS = {
    (owner.api_version, owner.kind): owner
    for owner in (resources.REPLICATION_CONTROLLERS, resources.REPLICA_SETS, resources.STATEFUL_SETS)
}
OBSERVED = (
    *(resources.NAMESPACES, resources.NODES, resources.HOSTS, resources.NETWORKS),
    *(resources.CLAIMS, resources.VOLUMES, resources.STORAGE_CLASSES, resources.STORAGE_CAPACITIES),
    *(resources.CSI_NODES, resources.CSI_DRIVERS, resources.VOLUME_ATTACHMENTS),
    *(resources.SERVICES, *_SPREADING_OWNERS.values(), resources.BUDGETS, resources.PODS),
)
"""Every resource that some rule reads."""


class ClusterState:
    """As the scheduler's cache in `pkg/scheduler/backend/cache`, with the inventory besides.

    Feed it with `observe`. It keeps the objects that it is given, so they must not change afterwards.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.catalog = Catalog()
        self.addresses = AddressBook(self.catalog, self.settings)
        self.storage_classes: dict[str, Obj] = {}
        self.storage = StorageBook(self.settings, self.storage_classes)
        self.pod_counts = PodCounts()
        self.images = ImageStates()
        self.nodes: dict[str, Obj] = {}
        self.node_states: dict[str, NodeInfo] = {}
        self.changed_nodes: set[str] = set()
        """The nodes that have changed, or whose pods have, since the scheduler last emptied this set."""
        self.nominees: dict[str, dict[str, PodInfo]] = {}
        """For a node, the waiting pods that preemption has promised it to."""
        self.memos = Memos()
        """For answers that are the same for all nodes of an equivalence class."""
        self.node_memos = Memos()
        """For answers about all the nodes, which hold until one comes, goes, or changes its labels or taints."""
        self._others: dict[Resource, dict[str, dict[str, Obj]]] = {}
        self._usage: dict[str, NodeUsage] = {}
        self._placed: dict[str, tuple[str, PodInfo]] = {}
        self._assumed: set[str] = set()

    def node(self, name: str, obj: Obj | None = None) -> NodeInfo:
        """The named node with its load. `obj` stands in for the cached Node."""
        known = None if obj else self.node_states.get(name)
        return known or NodeInfo(name, obj, self._usage.get(name) or NodeUsage())

    def named_nodes(self, names: Sequence[str]) -> list[NodeInfo]:
        try:
            return list(map(self.node_states.__getitem__, names))
        except KeyError:
            return list(map(self.node, names))

    def one_node_per_taint_set(self) -> Collection[NodeInfo]:
        """One node for each combination of taints and cordon, of which a cluster has few."""
        memo = self.node_memos.of(by_taints)
        if not memo:
            memo.update((node.taints_text, node) for node in self.node_states.values())
        return memo.values()

    def room_of(self, node: NodeInfo, besides: Set[Key]) -> Room | Unusable:
        """The local storage of the node's host, without what these claims are promised."""
        host = self.catalog.host(node.name)
        if isinstance(host, Unusable):
            return host
        if self.node_states.get(node.name) is not node or self.storage.has_marked(node.name, besides):
            return self.storage.room(node, host, besides)
        known = self.storage.rooms.classes.get(node.name)
        return known or self.storage.note_room(node, self.storage.room(node, host))

    def by_room(self, nodes: Sequence[NodeInfo], besides: Set[Key]) -> Iterable[Room | Unusable]:
        """`room_of` for each node, without a call for those whose room is known."""
        names = list(map(_NAME, nodes))
        if any(map(self.storage.is_marked, besides)) or not all(map(is_, map(self.node_states.get, names), nodes)):
            return map(self.room_of, nodes, repeat(besides))
        known = map(self.storage.rooms.classes.get, names)
        return [room or self.room_of(node, besides) for node, room in zip(nodes, known, strict=True)]

    def residents(self, node: str, uids: Iterable[str]) -> list[PodInfo]:
        """Those of the pods that are on the node."""
        placements = (self._placed[uid] for uid in dict.fromkeys(uids) if uid in self._placed)
        return [pod_info for home, pod_info in placements if home == node]

    def named(self, resource: Resource, namespace: str = "") -> Mapping[str, Obj]:
        """The objects of one namespace, for a resource that has no attribute of its own here."""
        return self._others.get(resource, {}).get(namespace, {})

    def every(self, resource: Resource) -> Iterator[Obj]:
        """Like `named`, across namespaces."""
        return (obj for objects in self._others.get(resource, {}).values() for obj in objects.values())

    def covers(self, term: Term, namespace: str) -> bool:
        return term.covers(namespace, labels_of(self.named(resources.NAMESPACES).get(namespace, {})))

    def selects(self, term: Term, namespace: str, labels: Mapping[str, str]) -> bool:
        return selectors.matches_all(term.selector, labels) and self.covers(term, namespace)

    def selected_by(self, *terms: Term) -> PerNode:
        """The placed pods that all of the terms select."""
        total: PerNode = Counter()
        for cohort, per_node in self.pod_counts.select(tuple(each for term in terms for each in term.selector)):
            if all(self.covers(term, cohort.namespace) for term in terms):
                total.update(per_node)
        return total

    def by_domain(self, amounts: Iterable[tuple[str, Mapping[str, int], int]]) -> dict[str, Counter[str]]:
        """Sum up counts by node into counts by label and value. Each entry is a label, the counts, and a factor."""
        sums: dict[str, Counter[str]] = {}
        for label, per_node, factor in amounts:
            by_value = sums.setdefault(label, Counter())
            for name, count in per_node.items():
                if (node := self.node_states.get(name)) and label in node.labels:
                    by_value[node.labels[label]] += count * factor
        return {label: by_value for label, by_value in sums.items() if by_value}

    def siblings(self, pod: Obj) -> Selector:
        """Selects the pods that share all of this one's Services and its controller. Empty if it has neither."""
        namespace, labels = key_of(pod).namespace, labels_of(pod)
        shared: dict[str, str] = {}
        for service in self.named(resources.SERVICES, namespace).values():
            if (wanted := dig(service, "spec", "selector")) and wanted.items() <= labels.items():
                shared |= wanted
        reference = controller_of(pod) or {}
        resource = _SPREADING_OWNERS.get((reference.get("apiVersion", ""), reference.get("kind", "")))
        owner = self.named(resource, namespace).get(reference["name"]) if resource else None
        selector = dig(owner, "spec", "selector") or {}
        if resource == resources.REPLICATION_CONTROLLERS:
            return selectors.equalities(shared | selector)
        return selectors.equalities(shared) + selectors.label_selector(selector)

    def observe(self, resource: Resource, old: Obj | None, new: Obj | None) -> None:
        """Take in one change. `old` is None for an addition, and `new` for a removal."""
        key = key_of(new or old or {})
        match resource:
            case resources.PODS:
                self._observe_pod(old, new)
            case resources.NODES:
                self._observe_node(key.name, new)
            case resources.HOSTS:
                self.catalog.set_host(key.name, new)
                self.addresses.host_changed(key.name)
                self.storage.forget_node(key.name)
            case resources.NETWORKS:
                self.catalog.set_network(key.name, new)
                self.addresses.networks_changed()
            case resources.STATEFUL_SETS:
                self._observe_other(resource, key, new)
                template = dig(new, "spec", "template") if new and not is_deleting(new) else None
                self.addresses.set_aside(f"StatefulSet {key}", template)
            case resources.CLAIMS:
                self.storage.set_claim(key, new)
            case resources.VOLUMES:
                self.storage.set_volume(key, new)
            case resources.STORAGE_CLASSES:
                _set(self.storage_classes, key.name, new)
                self.storage.classes_changed()
            case _:
                self._observe_other(resource, key, new)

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

    def _observe_other(self, resource: Resource, key: Key, obj: Obj | None) -> None:
        by_namespace = self._others.setdefault(resource, {})
        _set(by_namespace.setdefault(key.namespace, {}), key.name, obj)
        if not by_namespace[key.namespace]:
            del by_namespace[key.namespace]

    def _observe_node(self, name: str, node: Obj | None) -> None:
        old = self.nodes.get(name)
        self.images.observe_node(old, node)
        if not (old and node and (labels_of(old), old.get("spec")) == (labels_of(node), node.get("spec"))):
            self.node_memos.clear()
            self.storage.forget_node(name)
        _set(self.nodes, name, node)
        for partition in (self.catalog.standing, self.catalog.wiring, self.storage.rooms):
            partition.note_node(name, exists=bool(node))
        if node:
            self.node_states[name] = NodeInfo(name, node, self._usage.setdefault(name, NodeUsage()))
            self.changed_nodes.add(name)
        elif self.node_states.pop(name, None):
            self.changed_nodes.discard(name)
            self._drop_idle_usage(name)

    def _observe_pod(self, old: Obj | None, new: Obj | None) -> None:
        if old:
            self._withdraw_nomination(old)
            self.addresses.set_aside(f"Pod {_identity(old)}", None)
        if new and pods.awaits_node(new):
            self.addresses.set_aside(f"Pod {_identity(new)}", new)
        if old and (new is None or _identity(old) != _identity(new)):
            self._remove(old)
        if new and pods.is_finished(new):
            self._remove(new)
        elif new and pods.node_of(new):
            self._place(new)
        elif new and pods.nominated_node(new) and _identity(new) not in self._placed:
            self.nominees.setdefault(pods.nominated_node(new), {})[_identity(new)] = PodInfo.of(new)

    def _withdraw_nomination(self, pod: Obj) -> None:
        if not self.nominees:
            return
        node = pods.nominated_node(pod)
        if self.nominees.get(node, {}).pop(_identity(pod), None) and not self.nominees[node]:
            del self.nominees[node]

    def _place(self, pod: Obj) -> None:
        node, pod_info = intern(pods.node_of(pod)), PodInfo.of(pod)
        identity = pod_info.uid or _identity(pod)
        if identity in self._placed:
            self._remove(pod)
        self._withdraw_nomination(pod)
        if node not in self._usage:
            self._usage[node] = NodeUsage()
        self._usage[node].add(pod_info)
        self._usage_changed(node)
        self.pod_counts.count(pod_info, node, 1)
        self._placed[identity] = node, pod_info
        self.addresses.hold(identity, pod)

    def _remove(self, pod: Obj) -> None:
        identity = _identity(pod)
        self._assumed.discard(identity)
        if placement := self._placed.pop(identity, None):
            node, pod_info = placement
            self._usage[node].remove(pod_info)
            self._usage_changed(node)
            self._drop_idle_usage(node)
            self.pod_counts.count(pod_info, node, -1)
            self.addresses.release(identity)

    def _usage_changed(self, node: str) -> None:
        if node in self.node_states:
            self.node_states[node].usage_changed()
            self.changed_nodes.add(node)

    def _drop_idle_usage(self, node: str) -> None:
        if node not in self.nodes and not self._usage[node].pod_count:
            del self._usage[node]


def _set(objects: dict[str, Obj], name: str, obj: Obj | None) -> None:
    if obj:
        objects[name] = obj
    else:
        objects.pop(name, None)


def _identity(pod: Obj) -> str:
    return uid_of(pod) or str(key_of(pod))
