"""Counts how many more replicas, or sets of them, a cluster has room for."""

from collections.abc import Iterable, Sequence
from functools import partial

from schedcore.estimator import inventory, quota, sources
from schedcore.estimator.nodes import Nodes
from schedcore.estimator.replica import Replica, replica_of
from schedcore.estimator.wire import Component, SetDemand
from schedcore.inventory.settings import Settings
from schedcore.kube.lister import Lister
from schedcore.model.indexes import by_namespace
from schedcore.model.objects import Key, Obj, key_of
from schedcore.model.resources import NODES, PODS, QUOTAS, STATEFUL_SETS
from schedcore.state import ClusterState

_MOST = 2**31 - 1
_QUOTAS = by_namespace(QUOTAS)
_WORKLOADS = {each.kind: each for each in sources.WORKLOADS}


class Room:
    """The lister must hold `sources.FOLLOWED`."""

    def __init__(self, lister: Lister, settings: Settings | None = None) -> None:
        self._lister = lister
        self._state = ClusterState(settings)
        for resource in (NODES, *sources.INVENTORY, STATEFUL_SETS, PODS):
            lister.subscribe(resource, partial(self._state.observe, resource))

    def for_sets(self, demand: SetDemand, workload: Obj | None) -> int:
        """Without `workload`, the member's own copy is used if it has one. Raises ValueError for a bad quantity."""
        resource = _WORKLOADS.get(demand.workload.kind) if demand.workload else None
        key = Key(demand.workload.namespace, demand.workload.name) if demand.workload else Key("", "")
        copy = self._lister.get(resource, key) if resource else None
        workload = workload or copy
        namespace = demand.namespace or key.namespace or key_of(workload or {}).namespace
        quotas = self._lister.find(_QUOTAS, namespace)
        if resource and not copy and quota.refuses_another(quotas, resource):
            return 0
        components = [each for each in demand.components if each.replicas > 0]
        # A workload has one template, which tells nothing about a set of several components.
        wanted = self._replicas(components, namespace, workload if len(demand.components) == 1 else None)
        nodes, rivals = Nodes(self._state), list[tuple[Replica, int]]()
        for assumed in demand.assumed:
            coming = self._replicas(assumed.components, assumed.namespace, None)
            for component in coming:  # One that finds no room must not hide the others.
                nodes.place([component], 1)
            rivals += coming if assumed.namespace == namespace else []
        by_quota = min(quota.bounds(quotas, wanted, rivals), default=_MOST)
        most = min(by_quota, _MOST) if self._state.nodes else 0
        if len(wanted) != 1:
            return nodes.place(wanted, most)
        ((replica, count),) = wanted
        return min(self._for_replicas(replica, nodes) // count, most)

    def _for_replicas(self, replica: Replica, nodes: Nodes) -> int:
        rooms = [(node, nodes.room(node, replica)) for node in nodes.admitting(replica)]
        if self._state.catalog.hosts or self._state.catalog.networks:
            return inventory.replicas_within(self._state, replica, rooms)
        return sum(most for _, most in rooms)

    def _replicas(
        self, components: Iterable[Component], namespace: str, workload: Obj | None
    ) -> Sequence[tuple[Replica, int]]:
        return [
            (replica_of(each.requirements, namespace, workload, self._lister), max(each.replicas, 0))
            for each in components
        ]
