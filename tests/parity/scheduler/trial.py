"""Sends a world's probes to a scheduler, real or fake, through the API and an extender, and notes the answers.

Each probe is tried twice. First the extender refuses whatever nodes it is offered and turns down any victims, which
shows the feasible nodes, the refusals of all the others, and the victims on each node. Then it lets the nodes be
scored, and fails the bind. So every probe meets the same cluster.
"""

import asyncio
import json
import re
import time
from collections import defaultdict
from contextlib import asynccontextmanager

from fakecluster.cluster import components
from fakecluster.cluster.instance import run_instance
from fakecluster.real.plane import control_plane
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.manager import Manager
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.explain import explain
from schedcore.files.documents import Located
from schedcore.kube.api import ApiError
from schedcore.model import resources
from schedcore.model.objects import condition_of, key_of, name_of
from schedcore.model.resources import NODES, PODS
from schedcore.process.serving import LOOPBACK, json_response, serve

_RESOURCES = {each.kind: each for each in vars(resources).values() if isinstance(each, resources.Resource)}
_SCORED = re.compile(r'"Plugin scored node for pod" pod="[^/]+/(\S+)" plugin="(\w+)" node="(\S+)" score=(\d+)')
_SECONDS = 60


async def on_real(world):
    async with (
        _extender(world) as (config, answers),
        control_plane(controllers=False, scheduler_config=config) as plane,
    ):
        await _populate(plane.api, world)
        plane.start_scheduler("--vmodule=schedule_one=10")
        for probe in world.probes:
            async with _tried(plane.api, probe, answers[name_of(probe)], plane.workspace.check):
                pass
        for pod, plugin, node, score in _SCORED.findall(plane.scheduler_log()):
            answers[pod]["scores"].setdefault(node, {})[plugin] = int(score)
    return answers


async def on_fake(world):
    async with _extender(world) as (source, answers):
        config, manager = SchedulerConfig.read(Located.of(source, "the profiles")), Manager(Timeline())
        async with run_instance(manager, components.select("scheduler", config)) as instance:
            await _populate(instance.server.api, world)
            for probe in world.probes:
                answer = answers[name_of(probe)]
                async with _tried(instance.server.api, probe, answer, manager.raise_failure):
                    if answer["chosen"]:
                        nodes = (await explain(instance.context, config, key_of(probe))).nodes
                        answer["scores"] = {name: node.scores for name, node in nodes.items() if node.scores}
            await manager.stop()
    return answers


@asynccontextmanager
async def _extender(world):
    answers = defaultdict(lambda: {"feasible": [], "message": "", "victims": {}, "scores": {}, "chosen": ""})

    async def handle(request):
        body = json.loads(await request.read())
        if request.path == "/bind":
            answers[body["PodName"]]["chosen"] = body["Node"]
            return json_response({"Error": "a probe is never bound"})
        answer = answers[name_of(body["Pod"])]
        if request.path == "/preempt":
            answer["victims"] = {
                node: [victims["NumPDBViolations"], *map(name_of, victims["Pods"])]
                for node, victims in body["NodeNameToVictims"].items()
            }
            return json_response({})
        answer["feasible"] = sorted(body["NodeNames"])
        if body["Pod"]["metadata"].get("annotations"):
            return json_response({"NodeNames": body["NodeNames"]})
        return json_response({"FailedAndUnresolvableNodes": dict.fromkeys(body["NodeNames"], "would fit")})

    async with serve(handle) as port:
        common = {"urlPrefix": f"http://{LOOPBACK}:{port}", "httpTimeout": f"{_SECONDS}s"}
        extenders = [
            common | {"filterVerb": "filter", "bindVerb": "bind", "nodeCacheCapable": True},
            common | {"preemptVerb": "preempt"},
        ]
        patience = {"podInitialBackoffSeconds": 600, "podMaxBackoffSeconds": 600}
        yield {"profiles": world.profiles, "extenders": extenders, **patience}, answers


async def _populate(api, world):
    for obj in world.objects:
        resource = _RESOURCES[obj["kind"]]
        grace = obj["metadata"].get("deletionGracePeriodSeconds")
        stored = await _create(api, resource, obj)
        if resource == NODES:  # This lifts the taint that a new node gets.
            await api.update(NODES, stored | {"spec": obj["spec"]})
        elif "status" in obj:
            await api.patch(resource, key_of(obj), {"status": obj["status"]}, "status")
        if grace:
            await api.delete(resource, stored, gracePeriodSeconds=grace)


async def _create(api, resource, obj):
    """Admission learns of classes and service accounts a moment after they are made."""
    deadline = time.monotonic() + _SECONDS / 6
    while True:
        try:
            return await api.create(resource, obj)
        except ApiError as error:
            if error.code != 403 or time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.05)


@asynccontextmanager
async def _tried(api, probe, answer, check_health):
    async def message_for(*reasons, nudges=False):
        """The real scheduler can miss a change that comes while it still holds the pod, so a nudge is repeated."""
        for turn in range(100 * _SECONDS):
            if nudges and turn % 200 == 0:
                await api.patch(PODS, key_of(probe), {"metadata": {"annotations": {"example.com/score": str(turn)}}})
            await asyncio.sleep(0.01)
            check_health()
            condition = condition_of(await api.get(PODS, key_of(probe)), "PodScheduled") or {}
            if condition.get("reason") in reasons:
                return condition["message"]
        raise TimeoutError(f"{key_of(probe)} was not reported as {' or '.join(reasons)}")

    await _create(api, PODS, probe)
    answer["message"] = await message_for("Unschedulable", "SchedulerError")
    if len(answer["feasible"]) > 1:
        await message_for("SchedulerError", nudges=True)
    yield
    await api.delete(PODS, probe, gracePeriodSeconds=0)
