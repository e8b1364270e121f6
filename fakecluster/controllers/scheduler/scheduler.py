"""Takes pending pods through a cycle, their volumes, and the bind."""

from collections.abc import Iterable
from functools import partial

import aiohttp

from fakecluster.controllers.controller import Context, Controller, Trigger, TryAgain
from fakecluster.controllers.edits import with_annotations, with_condition, with_fields
from fakecluster.controllers.scheduler import limits
from fakecluster.controllers.scheduler.config import SchedulerConfig
from fakecluster.controllers.scheduler.cycle import NoFit, choose_node
from fakecluster.controllers.scheduler.extenders import ExtenderClient, ExtenderError
from schedcore.kube.api import ApiError
from schedcore.kube.events import Recorder
from schedcore.model import pods, volumes
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    dig,
    key_of,
    name_of,
    reference_to,
    uid_of,
)
from schedcore.model.resources import CLAIMS, NODES, PODS, STORAGE_CLASSES, VOLUMES, Resource
from schedcore.predicates import volume_binding
from schedcore.state import ClusterState

_UNPROMPTED_RETRY_SECONDS = 300
"""kube-scheduler tries a refused pod again after this long, even if nothing that it watches has changed."""


class _VolumeError(Exception):
    pass


class Scheduler(Controller):
    def __init__(self, cluster: Context, config: SchedulerConfig) -> None:
        super().__init__(cluster)
        self._names = config.names
        self._state = ClusterState()
        self._session: aiohttp.ClientSession | None = None
        self._extenders = [ExtenderClient(extender, self._http) for extender in config.extenders]
        self._refused: dict[Key, None] = {}
        self._reserved: dict[Key, Obj] = {}
        """Pods that have their node, and wait for their volumes."""

    def _http(self) -> aiohttp.ClientSession:
        self._session = self._session or aiohttp.ClientSession()
        return self._session

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def triggers(self) -> Iterable[Trigger]:
        resources = (NODES, STORAGE_CLASSES, VOLUMES, CLAIMS, PODS)
        return [Trigger(resource, partial(self._on_change, resource)) for resource in resources]

    def _on_change(self, resource: Resource, old: Obj | None, new: Obj | None) -> list[Key]:
        self._state.observe(resource, old, new)
        keys = []
        if resource == PODS:
            if _without_status(old) != _without_status(new):
                keys.append(key_of(new or old or {}))
            may_help = pods.is_placed(old or {}) != pods.is_placed(new or {})
        elif resource == NODES:
            may_help = _without_status(old) != _without_status(new)
        else:
            keys += self._reserved
            may_help = True
        if may_help:
            keys += self._refused
            self._refused.clear()
        return keys

    async def reconcile(self, key: Key) -> float | None:
        self._refused.pop(key, None)
        pod = self.view.get(PODS, key)
        if pod is None or not self._is_ours(pod) or uid_of(self._reserved.get(key, pod)) != uid_of(pod):
            self._release(key)
        if pod is None or not self._is_ours(pod):
            return None
        if limit := limits.unmodelled_constraint(pod):
            await self._report(pod, "SchedulerError", limit)
            return None
        try:
            if key not in self._reserved:
                await self._reserve(pod)
            if self._volumes_are_bound(self._reserved[key]):
                await self._bind(self._reserved[key])
        except NoFit as no_fit:
            message = f"{no_fit} {limits.preemption_note(pod, no_fit, self.view)}"
            await self._report(
                pod, "Unschedulable", message if no_fit.node_count else "no nodes available to schedule pods"
            )
            return _UNPROMPTED_RETRY_SECONDS
        except (ExtenderError, _VolumeError, ApiError) as error:
            self._refused.pop(key, None)
            self._release(key)
            await self._report(pod, "SchedulerError", str(error))
            raise TryAgain(str(error)) from None
        return None

    def _is_ours(self, pod: Obj) -> bool:
        spec = pod["spec"]
        return pods.awaits_node(pod) and not spec.get("schedulingGates") and spec["schedulerName"] in self._names

    def _interested(self, pod: Obj) -> list[ExtenderClient]:
        return [extender for extender in self._extenders if extender.is_interested(pod)]

    async def _reserve(self, pod: Obj) -> None:
        """Choose a node, count the pod there, and ask for its volumes."""
        key = key_of(pod)
        self._refused[key] = None  # From now, so that a change during a call to an extender is not missed.
        node = await choose_node(pod, self._state, self._interested(pod), self.rng)
        self._refused.pop(key, None)
        self._reserved[key] = with_fields(pod, "spec", nodeName=node)
        self._state.assume(self._reserved[key])
        unbound = {key_of(claim): claim for claim in self._claims(pod) if not volumes.is_bound(claim)}
        plan = volume_binding.plan(unbound.values(), self._state.node(node), self._state)
        if plan is None:
            raise _VolumeError(f"the volumes of the pod can no longer be bound on node {node}")
        for claim_key, volume in plan.items():
            claim = unbound[claim_key]
            if volume:
                await self.api.update(VOLUMES, with_fields(volume, "spec", claimRef=reference_to(claim)))
            else:
                await self.api.update(CLAIMS, with_annotations(claim, {volumes.SELECTED_NODE: node}))

    def _release(self, key: Key) -> None:
        if reserved := self._reserved.pop(key, None):
            self._state.forget(reserved)

    def _claims(self, pod: Obj) -> list[Obj]:
        try:
            return [self._state.storage.claims[key] for key, _ in volumes.claims_of(pod)]
        except KeyError as missing:
            raise _VolumeError(f'persistentvolumeclaim "{missing.args[0].name}" not found') from None

    def _volumes_are_bound(self, pod: Obj) -> bool:
        unbound = [claim for claim in self._claims(pod) if not volumes.is_bound(claim)]
        for claim in unbound:
            marked = annotations_of(claim).get(volumes.SELECTED_NODE) == pods.node_of(pod)
            if not marked and self._state.storage.volume_of(claim) is None:
                failure = f'provisioning failed for PVC "{name_of(claim)}"'
                raise _VolumeError(f'running PreBind plugin "VolumeBinding": binding volumes: {failure}')
        return not unbound

    async def _bind(self, pod: Obj) -> None:
        node = pods.node_of(pod)
        binder = next((extender for extender in self._interested(pod) if extender.config.bind_verb), self.api)
        await binder.bind(pod, node)
        del self._reserved[key_of(pod)]
        await self._events(pod).normal(reference_to(pod), "Scheduled", f"Successfully assigned {key_of(pod)} to {node}")

    async def _report(self, attempted: Obj, reason: str, message: str) -> None:
        pod = self.view.get(PODS, key_of(attempted))
        if pod is None or uid_of(pod) != uid_of(attempted) or pods.node_of(pod):
            return
        told = with_condition(pod, "PodScheduled", False, self.clock.now(), reason=reason, message=message)
        if told != pod:
            await self.api.update(PODS, told, "status")
            await self._events(pod).warning(reference_to(pod), "FailedScheduling", message)

    def _events(self, pod: Obj) -> Recorder:
        return Recorder(self.api, pod["spec"]["schedulerName"], self.clock.now)


def _without_status(obj: Obj | None) -> object:
    """What a scheduler reads of a pod or a node, so that a heartbeat or our own report wakes nothing."""
    if obj is None:
        return None
    return obj["metadata"] | {"resourceVersion": ""}, obj["spec"], dig(obj, "status", "allocatable")
