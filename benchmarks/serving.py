"""The CPU time that the servers spend on requests and on scheduling. The client's is not counted."""

from asyncio import create_task
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing
from functools import partial

from benchmarks import servers, workloads
from benchmarks.figures import Figure, cpu_seconds
from benchmarks.servers import Server, each_of
from schedcore.kube.client import HttpApi
from schedcore.model import pods
from schedcore.model.objects import Obj, key_of, name_of
from schedcore.model.resources import NODES, PODS


async def requests(scale: float) -> AsyncIterator[Figure]:
    count = round(3000 * scale)
    ours = await _requests(servers.ours("none"), count)
    real = await _requests(servers.reference(scheduler=False), count)
    mock = await _requests(servers.kmock(), min(count, 100))  # Its cost grows with the requests that it has seen.
    bare = await _requests(servers.bare(), count)
    for verb in ("create", "get"):
        yield Figure(f"Server CPU for a pod {verb}", ours[verb], real[verb])
        yield Figure("The same, beside kmock", ours[verb], mock[verb])
        yield Figure("The same, beside aiohttp and TLS with a fixed reply", ours[verb], bare[verb])


async def _requests(starting: AbstractAsyncContextManager[Server], count: int) -> dict[str, float]:
    warm_up, measured = (
        [workloads.pod(-1 - each) for each in range(count // 10)],
        list(map(workloads.pod, range(count))),
    )
    async with starting as server:
        create = partial(server.api.create, PODS)
        await each_of(warm_up, create)
        before = cpu_seconds(server.processes)
        await each_of(measured, create)
        between = cpu_seconds(server.processes)
        await each_of(3 * [key_of(pod) for pod in measured], partial(server.api.get, PODS))
        return {"create": (between - before) / count, "get": (cpu_seconds(server.processes) - between) / (3 * count)}


async def starts(scale: float) -> AsyncIterator[Figure]:
    """The reference's kubelet would be ours, so a pod's start is set beside a bare create."""
    count = round(2000 * scale)
    bare = await _requests(servers.ours("none"), count)
    async with servers.ours("all") as server:
        await each_of(map(workloads.node, range(count // 20)), partial(server.api.create, NODES))
        await _follow(server.api, [workloads.pod(-1, "plain")], _is_running)
        before = cpu_seconds(server.processes)
        await _follow(server.api, [workloads.pod(each, "plain") for each in range(count)], _is_running)
        seconds = (cpu_seconds(server.processes) - before) / count
    yield Figure("Server CPU for a pod from create to Running, beside a create alone", seconds, bare["create"])


def _is_running(pod: Obj) -> bool:
    return bool(pod["status"]["phase"] == "Running")


async def scheduling(scale: float) -> AsyncIterator[Figure]:
    nodes = max(round(5000 * scale), 100)
    batches = {
        "mixed shapes": ("", round(10_000 * scale)),
        "topology spread": ("spread", round(1000 * scale)),
        "anti-affinity": ("anti-affinity", round(1000 * scale)),
        "a size that fits nowhere": ("unplaceable", round(2000 * scale)),
    }
    costs: list[dict[str, float]] = []
    for starting in (servers.ours("scheduler"), servers.reference(scheduler=True)):
        async with starting as server:
            await each_of(map(workloads.node, range(nodes)), partial(_add_node, server.api))
            costs.append({})
            first = 0
            for title, (shape, count) in batches.items():
                before = cpu_seconds(server.processes)
                is_done = pods.unschedulable_condition if shape == "unplaceable" else pods.node_of
                await _follow(server.api, [workloads.pod(first + each, shape) for each in range(count)], is_done)
                costs[-1][title], first = (cpu_seconds(server.processes) - before) / count, first + count
    for title, (_, count) in batches.items():
        work = f"CPU to create and schedule a pod: {count:,} of {title} on {nodes:,} nodes"
        yield Figure(work, costs[0][title], costs[1][title])


async def _add_node(api: HttpApi, node: Obj) -> None:
    """Neither side runs the controller that would lift a new node's taint."""
    await api.patch(NODES, key_of(await api.create(NODES, node)), {"spec": {"taints": None}})


async def _follow(api: HttpApi, batch: list[Obj], is_done: Callable[[Obj], object]) -> None:
    """Create the pods, and wait until a watch has shown each one as done."""
    waiting = set(map(name_of, batch))
    _, revision = await api.snapshot(PODS, limit="1")
    creating = create_task(each_of(batch, partial(api.create, PODS)))
    while waiting:
        async with aclosing(api.watch(PODS, revision)) as events:
            async for _, pod in events:
                revision = int(pod["metadata"]["resourceVersion"])
                if is_done(pod):
                    waiting.discard(name_of(pod))
                if not waiting:
                    break
    await creating
