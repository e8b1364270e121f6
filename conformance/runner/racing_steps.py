"""The steps in which pods compete: a burst through the scheduler, and a race of direct binds."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace

import msgspec

from conformance.runner import calls
from conformance.runner.deployed import DeployedExtender
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Step
from conformance.subjects.relay import Relay
from fakecluster.runtime.edits import with_fields
from fakecluster.schema.manifests import blaming
from schedcore.extender import caller
from schedcore.kube.discovery import Applier
from schedcore.model import pods
from schedcore.model.objects import Obj, key_of
from schedcore.model.resources import NODES, PODS

_NO_SCHEDULER = "conformance-race"
_NO_POD = {"metadata": {"namespace": "default", "name": "conformance-no-such-pod", "uid": "none"}}


async def burst(run: ScenarioRun, step: Step) -> None:
    """The scheduler's first call is held until every pod is there, so that they all wait in its queue together."""
    applier = Applier(run.api())
    arriving = [each for each in step.manifests["burst"] if each.value["kind"] == PODS.kind]
    for manifest in step.manifests["burst"]:
        if manifest.value["kind"] != PODS.kind:
            with blaming(manifest):
                await applier.apply(manifest.value)
    await run.settle(step.body)
    await run.sync_extenders(step.body)
    async with run.extenders[0].relay.held:
        for manifest in arriving:
            with blaming(manifest):
                await applier.apply(manifest.value)


async def race(run: ScenarioRun, step: Step) -> None:
    """The runner plays schedulers that do not know of each other. A pod whose bind is refused is deleted."""
    api, applier, created = run.api(), Applier(run.api()), []
    for manifest in step.manifests["race"]:
        with blaming(manifest):
            created.append(await applier.apply(with_fields(manifest.value, "spec", schedulerName=_NO_SCHEDULER)))
    await run.sync_extenders(step.body)
    async with AsyncExitStack() as stack:
        replicas = [run.extenders[0]]
        while len(replicas) < step.body.value.get("replicas", 1):
            replicas.append(await _another_replica(run, step, stack))
        nodes, by_name, binds = await api.list(NODES), run.subject.dialect.by_name, []
        for number, pod in enumerate(created):
            reply = await calls.call_filter(run, step, caller.offer_request(pod, nodes, by_name), nodes, by_name)
            binds += [(pod, reply.passed[number % len(reply.passed)])] if reply.passed else []
        for replica in replicas:  # What a replica does before its first bind would give the others a head start.
            await _bind(replica, _NO_POD, "none")
        if faults := run.environment.faults:
            stack.enter_context(faults.slow_binds())
        await asyncio.gather(*(_bind(replicas[turn % len(replicas)], *bind) for turn, bind in enumerate(binds)))
    for pod in created:
        if not pods.node_of(await api.get(PODS, key_of(pod))):
            await api.delete(PODS, pod)


async def _another_replica(run: ScenarioRun, step: Step, stack: AsyncExitStack) -> DeployedExtender:
    first, relay = run.extenders[0], await stack.enter_async_context(Relay.start(run.subject.dialect))
    replica = DeployedExtender(run.subject, first.cluster, first.cluster, relay, first.predicates)
    stack.push_async_callback(replica.stop)
    await replica.start()
    await replica.until_started()
    # A standby never leads, and need not give verdicts, so it is only probed, and may fail that.
    replica.extender = replace(replica.extender, catch_up=None)
    await replace(run, extenders=[replica]).sync_extenders(step.body, required=False)
    return replica


async def _bind(replica: DeployedExtender, pod: Obj, node: str) -> None:
    """Any reply will do. The invariants judge what has become of the pod."""
    await replica.relay.call("bind", msgspec.json.encode(replica.cluster.outward(caller.bind_request(pod, node))))
