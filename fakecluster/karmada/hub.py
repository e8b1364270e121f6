"""What a hub is made of. It runs no kube-scheduler and no workload controller."""

from collections.abc import Collection
from pathlib import Path

from fakecluster.karmada.aggregation import Aggregation
from fakecluster.karmada.cluster_lifecycle import ClusterLifecycle, registration
from fakecluster.karmada.cluster_status import ClusterStatus
from fakecluster.karmada.detector import Detector
from fakecluster.karmada.failover import Failover
from fakecluster.karmada.link import Member, MemberLink
from fakecluster.karmada.propagation import Propagation
from fakecluster.karmada.resources import CLUSTER_BINDINGS
from fakecluster.karmada.scheduler import Scheduler
from fakecluster.karmada.status import StatusGathering
from fakecluster.karmada.view import HubView, Served
from fakecluster.runtime.controller import Context
from fakecluster.runtime.manager import Manager
from schedcore.estimator import sources
from schedcore.model.objects import Obj
from schedcore.model.resources import CLUSTERS, DEPLOYMENTS, RESOURCE_BINDINGS

CRDS_PATH = Path(__file__).with_name("crds.yaml")

CONTROLLERS: dict[str, type[MemberLink]] = {"propagation": Propagation, "status": StatusGathering}
"""The hub runs one of each for every member."""
SCHEDULER = "scheduler"
HUB_FOLLOWS = (RESOURCE_BINDINGS, DEPLOYMENTS, CLUSTERS)
MEMBER_FOLLOWS = (DEPLOYMENTS,)
SCHEDULER_FOLLOWS = tuple(sources.FOLLOWED)
"""In each member."""


class Hub:
    """Runs the named controllers: the scheduler once, and the others for each member.

    This is the hub of the conformance kit, whose scenarios write their own bindings. It also runs over real clusters.
    """

    def __init__(
        self, manager: Manager, context: Context, controllers: Collection[str], view: HubView | None = None
    ) -> None:
        self.view = view or HubView(context)
        self._links = [CONTROLLERS[name] for name in controllers if name != SCHEDULER]
        scheduler = Scheduler(self.view) if SCHEDULER in controllers else None
        self._scheduling = (scheduler, manager.start(scheduler)) if scheduler else None

    async def join(self, manager: Manager, name: str, context: Context, cluster: Obj | None = None) -> None:
        """Register a member. Its controllers run until `manager` stops."""
        cluster = cluster or CLUSTERS.typed({"metadata": {"name": name}, "spec": {"syncMode": "Push"}})
        if self._scheduling:
            scheduler, queue = self._scheduling
            for watch in scheduler.add_member(name, context):
                queue.watch(watch)
        await self.view.context.api.create(CLUSTERS, cluster)
        member = Member(name, context)
        for link in self._links:
            manager.start(link(self.view, member))


class FleetHub(Hub):
    """A fleet's hub, which also has policies, objects of every kind, the status of Clusters, and failover."""

    def __init__(self, manager: Manager, context: Context, served: Served, has_scheduler: bool) -> None:
        view = HubView(context, served, (RESOURCE_BINDINGS, CLUSTER_BINDINGS))
        super().__init__(manager, context, [*CONTROLLERS, SCHEDULER] if has_scheduler else CONTROLLERS, view)
        for controller in (Detector, Aggregation, ClusterLifecycle, Failover):
            manager.start(controller(view))

    async def add_member(self, manager: Manager, name: str, context: Context, served: Served) -> ClusterStatus:
        await self.join(manager, name, context, registration(name))
        manager.start(status := ClusterStatus(self.view.context, name, context, served))
        return status

    async def remove_member(self, name: str) -> None:
        if self._scheduling:
            self._scheduling[0].remove_member(name)
