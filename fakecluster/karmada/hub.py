"""What a hub is made of. It runs no kube-scheduler and no workload controller."""

from collections.abc import Collection
from pathlib import Path

from fakecluster.karmada.link import MemberLink
from fakecluster.karmada.propagation import Propagation
from fakecluster.karmada.scheduler import Scheduler
from fakecluster.karmada.status import StatusGathering
from fakecluster.runtime.controller import Context
from fakecluster.runtime.manager import Manager
from schedcore.estimator import sources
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
    """Runs the named controllers: the scheduler once, and the others for each member."""

    def __init__(self, manager: Manager, context: Context, controllers: Collection[str]) -> None:
        self._context = context
        self._links = [CONTROLLERS[name] for name in controllers if name != SCHEDULER]
        scheduler = Scheduler(context) if SCHEDULER in controllers else None
        self._scheduling = (scheduler, manager.start(scheduler)) if scheduler else None

    async def join(self, manager: Manager, name: str, member: Context) -> None:
        """Register a member. Its controllers run until `manager` stops."""
        if self._scheduling:
            scheduler, queue = self._scheduling
            for watch in scheduler.add_member(name, member):
                queue.watch(watch)
        registration = {"metadata": {"name": name}, "spec": {"syncMode": "Push"}}
        await self._context.api.create(CLUSTERS, CLUSTERS.typed(registration))
        for link in self._links:
            manager.start(link(self._context, name, member))
