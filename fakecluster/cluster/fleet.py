"""A fleet's Python API: a Karmada-style hub and its members, with one clock."""

from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack, ExitStack
from datetime import timedelta
from typing import Any, Self

from fakecluster import builders
from fakecluster.cluster.fake import Clock, FakeCluster
from fakecluster.karmada import hub
from fakecluster.karmada.detector import Detector, binding_key, new_binding
from fakecluster.karmada.placement import placement_for
from fakecluster.runtime import loop
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.controller import Context
from fakecluster.runtime.edits import save, with_fields
from fakecluster.runtime.manager import SETTLE_SECONDS, Manager
from fakecluster.runtime.owner import Owner
from fakecluster.validation import names
from schedcore.descheduler.shares import shares_of
from schedcore.descheduler.sweep import Descheduler
from schedcore.estimator.server import serve_estimator
from schedcore.estimator.unschedulable import EstimateError, Estimator, Unavailable
from schedcore.estimator.wire import Demand, Question
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import CLUSTERS, RESOURCE_BINDINGS
from schedcore.model.times import seconds_of
from schedcore.process.serving import LOOPBACK


class _Part(FakeCluster):
    def __init__(self, manager: Manager, **options: Any) -> None:
        self.manager = manager.branch()
        super().__init__(**options)

    @property
    def context(self) -> Context:
        return self._instance.context

    def _new_manager(self, frozen_clock: bool) -> Manager:
        return self.manager


class MemberEstimator:
    """One member's estimator. While it is down, calls to it fail with UNAVAILABLE."""

    def __init__(self, name: str, context: Context, stack: AsyncExitStack) -> None:
        self.is_down = False
        self._estimator = Estimator(context.lister, name, context.clock.now)
        self._stack = stack
        self._address = ""
        self._owner = Owner()

    @property
    def address(self) -> str:
        """HOST:PORT of its gRPC service, which starts when this is first read."""
        self._owner.check()
        if not self._address:
            server = serve_estimator(self._unschedulable, available=self._available)
            self._address = f"{LOOPBACK}:{loop.run(self._stack.enter_async_context(server))}"
        return self._address

    def _unschedulable(self, question: Question) -> int:
        return self._if_up().unschedulable_replicas(question)

    def _available(self, demand: Demand) -> int:
        return self._if_up().available_replicas(demand)

    def _if_up(self) -> Estimator:
        if self.is_down:
            raise Unavailable("the estimator is down")
        return self._estimator


class FakeFleet:
    """A hub that divides Deployments over member clusters. It runs until it is closed."""

    def __init__(self, *, seed: int = 0, frozen_clock: bool = False) -> None:
        self._seed = seed
        self._manager = Manager(Timeline(frozen_clock))
        self.clock = Clock(self._manager)
        self._hub = _Part(self._manager, controllers="none", seed=seed)
        self.hub: FakeCluster = self._hub
        self.members: dict[str, FakeCluster] = {}
        self.estimators: dict[str, MemberEstimator] = {}
        self._leaving: dict[str, ExitStack] = {}
        self.hub.apply([hub.CRDS_PATH, builders.namespace("karmada-system")])

        async def start() -> hub.Hub:
            self._hub.manager.start(Detector(self._hub.context))
            return hub.Hub(self._hub.manager, self._hub.context, [*hub.CONTROLLERS, hub.SCHEDULER])

        self._controllers = loop.run(start())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the hub and every member. In a forked child this does nothing."""
        if not self._hub._owner.is_here:
            return
        with ExitStack() as stack:
            stack.callback(lambda: loop.run(self._manager.stop()))
            stack.callback(self.hub.close)
            while self._leaving:
                stack.push(self._leaving.popitem()[1])

    def add_member(self, name: str, *, controllers: str = "all", scheduler_config: Any = None) -> FakeCluster:
        """A new cluster with no nodes, registered with the hub."""
        self._hub._owner.check()
        if name in self.members:
            raise ValueError(f"{name!r} is a member already")
        if faults := "; ".join(names.label(name)):
            raise ValueError(f"{name!r} cannot name a member: {faults}")
        self._seed += 1
        with ExitStack() as stack:
            member = _Part(self._manager, controllers=controllers, scheduler_config=scheduler_config, seed=self._seed)
            stack.enter_context(member)
            servers = AsyncExitStack()
            stack.callback(lambda: loop.run(servers.aclose()))
            loop.run(self._controllers.join(member.manager, name, member.context))
            self.members[name], self.estimators[name] = member, MemberEstimator(name, member.context, servers)
            self._leaving[name] = stack.pop_all()
        return member

    def remove_member(self, name: str) -> None:
        """The hub gives its replicas to the others, and the cluster is closed."""
        if name not in self.members:
            raise LookupError(f"there is no member {name!r}")
        loop.run(self._hub.context.api.delete(CLUSTERS, {"metadata": {"name": name}}))
        with self._leaving.pop(name):
            del self.members[name], self.estimators[name]
            self.settle()

    def propagate(
        self,
        name: str,
        strategy: str | Mapping[str, int] = "dynamic",
        *,
        clusters: Iterable[str] = (),
        namespace: str = "default",
    ) -> None:
        """Have a Deployment of the hub divided over the named members, or over all.

        `strategy` is `dynamic`, `aggregated`, `duplicated`, or a weight for each member.
        """
        placement = placement_for(strategy, clusters)
        wanted = new_binding(self.hub.get("Deployment", name, namespace), placement)
        self.settle()  # The nodes that were just added must be ready by the time that their room is counted.

        async def write(context: Context) -> None:
            if binding := context.lister.get(RESOURCE_BINDINGS, binding_key(Key(namespace, name))):
                await save(context.api, RESOURCE_BINDINGS, binding, with_fields(binding, "spec", placement=placement))
            else:
                await context.api.create(RESOURCE_BINDINGS, wanted)

        loop.run(write(self._hub.context))

    def binding(self, name: str, namespace: str = "default") -> Obj:
        """The ResourceBinding of a Deployment that was propagated. Raises LookupError."""
        return self.hub.get("ResourceBinding", binding_key(Key(namespace, name)).name, namespace)

    def replicas(self, name: str, namespace: str = "default") -> dict[str, int]:
        """How many of a Deployment's replicas each member is given. Members with none are left out."""
        return {share.cluster: share.assigned for share in shares_of(self.binding(name, namespace)) if share.assigned}

    def deschedule(self, threshold: str | float | timedelta = "5m") -> None:
        """Settle, make one sweep of schedcore's descheduler, and settle again."""

        async def ask(question: Question) -> int:
            if question.cluster not in self.estimators:
                raise EstimateError(f"cluster {question.cluster} does not exist in estimator cache")
            return self.estimators[question.cluster]._unschedulable(question)

        self.settle()
        loop.run(Descheduler(self._hub.context.api, ask, seconds_of(threshold), self._manager.clock.now).sweep())
        self.settle()

    def settle(self, timeout: float = SETTLE_SECONDS) -> None:
        """Return when no controller of any cluster has work. Raises TimeoutError."""
        self.hub.settle(timeout)

    async def asettle(self, timeout: float = SETTLE_SECONDS) -> None:
        await self.hub.asettle(timeout)
