"""A fleet's Python API: a Karmada-style hub and its members, with one clock."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import timedelta
from functools import lru_cache
from typing import Any, Self

from fakecluster import builders
from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.cluster.fake import Clock, FakeCluster, Template
from fakecluster.cluster.member_estimator import MemberEstimator
from fakecluster.controllers.job.cleanup import TTLAfterFinishedController
from fakecluster.karmada import admission, hub, resources
from fakecluster.karmada.cluster_lifecycle import FINALIZER
from fakecluster.karmada.cluster_status import ClusterStatus
from fakecluster.karmada.detector import bound
from fakecluster.karmada.placement import placement_for
from fakecluster.karmada.policies import is_claimed
from fakecluster.karmada.view import Reference, Served
from fakecluster.runtime import loop
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.controller import Context
from fakecluster.runtime.edits import remove_finalizer, save
from fakecluster.runtime.manager import SETTLE_SECONDS, Manager
from fakecluster.validation import names
from schedcore.descheduler.naming import Naming
from schedcore.descheduler.shares import shares_of
from schedcore.descheduler.sweep import Descheduler
from schedcore.estimator.unschedulable import EstimateError
from schedcore.estimator.wire import Question
from schedcore.files.documents import Located
from schedcore.model.objects import Key, Obj, is_deleting, name_of
from schedcore.model.resources import CLUSTERS, DEPLOYMENTS, RESOURCE_BINDINGS, SERVICES, Resource
from schedcore.model.times import seconds_of
from schedcore.process.serving import LOOPBACK

_HUB_CONTROLLERS = "namespace,garbage-collector,volume-protection,clusterrole-aggregation"
"""Of kube-controller-manager, a hub needs what finishes a deletion and what fills the default roles."""


class _Part(FakeCluster):
    manager: Manager

    @property
    def context(self) -> Context:
        return self._instance.context

    @property
    def served(self) -> Served:
        catalog = self._instance.server.catalog  # Controllers may still ask while the cluster closes.
        return lambda: (each.resource for each in catalog)


class _Hub(_Part):
    def __init__(self, manager: Manager, seed: int, port: int, host: str) -> None:
        self.manager = manager.branch()
        template = _empty_hub(seed, manager.clock.frozen)
        self._start(template.options, self.manager, port, template.state, host)
        self._instance.server.admission.add(_KarmadaWebhook())


class _Member(_Part):
    def __init__(self, manager: Manager, **options: Any) -> None:
        self.manager = manager.branch()
        super().__init__(**options)

    def _new_manager(self, frozen_clock: bool) -> Manager:
        return self.manager

    async def _write(self, manifests: Sequence[Located]) -> list[Obj]:
        """Nodes that were just added must be ready and reported by the time that the hub counts their room."""
        written = await super()._write(manifests)
        with suppress(TimeoutError):  # A long rollout is for `settle` to wait for.
            await self.manager.finish_local_work(always=True)
        return written


class _KarmadaWebhook(Plugin):
    name = "KarmadaWebhook"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return resource in admission.CHECKED and operation != "DELETE"

    async def mutate(self, attributes: Attributes) -> None:
        namespace = attributes.key.namespace
        admission.admit(attributes.resource, attributes.obj, attributes.old, namespace, attributes.now, attributes.rng)


@lru_cache(maxsize=8)
def _empty_hub(seed: int, frozen_clock: bool) -> Template:
    """Hubs are forks of this, because installing the definitions takes ten times as long."""
    with FakeCluster(controllers=_HUB_CONTROLLERS, seed=seed, frozen_clock=frozen_clock) as cluster:
        cluster.apply([hub.CRDS_PATH, *resources.definitions(), builders.namespace(Naming.namespace)])
        return cluster._template()


def _deployment(name: str, namespace: str) -> Reference:
    return Reference(DEPLOYMENTS.api_version, DEPLOYMENTS.kind, namespace, name)


class FakeFleet:
    """A hub that propagates objects to member clusters, as Karmada's policies say. It runs until it is closed.

    Without `hub_scheduler`, bindings wait for a scheduler of your own. `port` is the hub's.
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        frozen_clock: bool = False,
        hub_scheduler: bool = True,
        port: int = 0,
        host: str = LOOPBACK,
    ) -> None:
        self._seed, self._host = seed, host
        self._manager = Manager(Timeline(frozen_clock))
        self.clock = Clock(self._manager)
        self._hub = _Hub(self._manager, seed, port, host)
        self.hub: FakeCluster = self._hub
        self.members: dict[str, FakeCluster] = {}
        self.estimators: dict[str, MemberEstimator] = {}
        self._statuses: dict[str, ClusterStatus] = {}
        self._leaving: dict[str, ExitStack] = {}

        async def start(part: _Part) -> hub.FleetHub:
            part.manager.start(TTLAfterFinishedController(part.context))
            return hub.FleetHub(part.manager, part.context, part.served, hub_scheduler)

        self._controllers = loop.run(start(self._hub))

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

    def add_member(
        self, name: str, *, controllers: str = "all", scheduler_config: Any = None, like_kind: bool = False
    ) -> FakeCluster:
        """A new cluster, registered with the hub."""
        self._hub._owner.check()
        if name in self.members:
            raise ValueError(f"{name!r} is a member already")
        if faults := "; ".join(names.label(name)):
            raise ValueError(f"{name!r} cannot name a member: {faults}")
        with suppress(LookupError):
            if not is_deleting(self.hub.get(CLUSTERS.name, name)):
                raise ValueError(f"the hub has a Cluster {name!r} already; add the member first, and then change it")
        self._seed += 1
        with ExitStack() as stack:
            options = {"controllers": controllers, "scheduler_config": scheduler_config, "like_kind": like_kind}
            member = stack.enter_context(_Member(self._manager, seed=self._seed, host=self._host, **options))
            estimator = MemberEstimator(name, member.context, self._controllers.view)
            service = loop.run(estimator._listen())
            stack.callback(lambda: loop.run(estimator._close()))
            if not any(names.label(name_of(service))):  # A long name leaves no room for the prefix, in Karmada too.
                self.hub.apply(service)
            self._statuses[name] = loop.run(self._join(name, member))
            self.members[name], self.estimators[name] = member, estimator
            self._leaving[name] = stack.pop_all()
        return member

    async def _join(self, name: str, member: _Member) -> ClusterStatus:
        context = self._hub.context
        if earlier := context.lister.get(CLUSTERS, Key("", name)):
            await remove_finalizer(context.api, CLUSTERS, earlier, FINALIZER)
        status = await self._controllers.add_member(member.manager, name, member.context, member.served)
        await self._manager.finish_local_work(always=True)
        return status

    def remove_member(self, name: str) -> None:
        """Its Cluster is deleted, so that the scheduler gives its replicas to the others, and it is closed."""
        self._check_member(name)
        for resource, key in ((CLUSTERS, Key("", name)), (SERVICES, Naming().service(name))):
            with suppress(LookupError):
                self.hub.delete(resource.name, key.name, key.namespace)
        loop.run(self._controllers.remove_member(name))
        with self._leaving.pop(name):
            del self.members[name], self.estimators[name], self._statuses[name]
            self.settle()

    def member_down(self, name: str) -> None:
        """The hub loses contact with the member, whose Cluster turns not ready. Its pods run on."""
        self._set_reachable(name, False)

    def member_up(self, name: str) -> None:
        self._set_reachable(name, True)

    def _set_reachable(self, name: str, is_reachable: bool) -> None:
        async def change() -> None:
            self._statuses[name].set_reachable(is_reachable)
            await self._manager.finish_local_work(always=True)

        self._check_member(name)
        loop.run(change())

    def _check_member(self, name: str) -> None:
        self._hub._owner.check()
        if name not in self.members:
            raise LookupError(f"there is no member {name!r}")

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
        self.hub.get("Deployment", name, namespace)
        self.settle()  # The nodes that were just added must be ready by the time that their room is counted.

        async def write(context: Context) -> None:
            deployment = await context.api.get(DEPLOYMENTS, Key(namespace, name))
            if is_claimed(deployment):
                raise ValueError(f"a policy has claimed the Deployment {namespace}/{name}; change that policy instead")
            if binding := context.lister.get(RESOURCE_BINDINGS, _deployment(name, namespace).binding_key):
                await save(context.api, RESOURCE_BINDINGS, binding, bound(deployment, binding, placement))
            else:
                await context.api.create(RESOURCE_BINDINGS, bound(deployment, None, placement))

        loop.run(write(self._hub.context))

    def binding(self, name: str, namespace: str = "default") -> Obj:
        """The ResourceBinding of a Deployment that was propagated. Raises LookupError."""
        return self.hub.get("ResourceBinding", _deployment(name, namespace).binding_key.name, namespace)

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
