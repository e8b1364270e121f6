"""How cost grows with size. Each figure comes from a process of its own, so that memory can be told apart."""

import asyncio
import gc
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing

import psutil

from benchmarks import servers, workloads
from benchmarks.figures import Figure
from benchmarks.lives import LIVES, costs
from fakecluster import FakeCluster, FakeFleet, builders
from schedcore.kube.api import Api
from schedcore.kube.client import HttpApi
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import CONFIG_MAPS, PODS

_BATCH = 1000
_SETTLE_SECONDS = 3600


def _load_in_batches(cluster: FakeCluster, make: Callable[[int], Obj], count: int) -> None:
    for first in range(0, count, _BATCH):
        cluster.load([make(each) for each in range(first, min(first + _BATCH, count))])
        cluster.settle(_SETTLE_SECONDS)


def _expect(cluster: FakeCluster, kind: str, name: str, phase: str) -> None:
    assert cluster.get(kind, name)["status"]["phase"] == phase


async def _pods(count: int) -> FakeCluster:
    cluster = FakeCluster()
    cluster.add_nodes(200, cpu="1000", memory="4Ti", pods=10_000)
    _load_in_batches(cluster, lambda number: workloads.pod(number, "plain"), count)
    _expect(cluster, "Pod", f"pod-{count - 1}", "Running")
    return cluster


async def _nodes(count: int) -> FakeCluster:
    cluster = FakeCluster()
    _load_in_batches(cluster, workloads.node, count)
    _load_in_batches(cluster, workloads.pod, 50)
    return cluster


async def _claims(count: int) -> FakeCluster:
    cluster = FakeCluster()
    cluster.apply(builders.storage_class(mode="Immediate"))
    _load_in_batches(cluster, lambda number: builders.claim(f"claim-{number}"), count)
    _expect(cluster, "PersistentVolumeClaim", f"claim-{count - 1}", "Bound")
    return cluster


async def _watchers(count: int) -> FakeCluster:
    cluster, writes = FakeCluster(controllers="none"), 500

    async def watch() -> None:
        async with HttpApi(endpoint) as api, aclosing(api.watch(PODS, revision, labelSelector="app")) as events:
            for _ in range(writes):
                await anext(events)

    endpoint = cluster._access.endpoint()
    async with HttpApi(endpoint) as writer, asyncio.TaskGroup() as tasks:
        _, revision = await writer.snapshot(PODS)
        for _ in range(count):
            tasks.create_task(watch())
        for number in range(writes):
            await writer.create(PODS, workloads.pod(number))
    return cluster


async def _bindings(count: int) -> FakeFleet:
    """Each Deployment is scheduled, propagated and run, and then a descheduler sweep finds nothing to move."""
    fleet = FakeFleet()
    fleet.add_member("east").add_nodes(1, cpu="1", pods=10**6)
    for name in (f"web-{number}" for number in range(count)):
        fleet.hub.apply(builders.deployment(name, 1))
        fleet.propagate(name)
    fleet.settle(_SETTLE_SECONDS)
    fleet.deschedule()
    assert fleet.replicas(name) == {"east": 1}
    return fleet


async def _limit(count: int) -> FakeCluster:
    cluster = FakeCluster()
    _load_in_batches(cluster, workloads.node, count // 30)
    _load_in_batches(cluster, lambda number: workloads.pod(number, "plain"), count)
    _expect(cluster, "Pod", f"pod-{count - 1}", "Running")
    return cluster


async def _writes(count: int) -> FakeCluster:
    cluster = FakeCluster()
    keys = [Key("default", f"map-{number}") for number in range(100)]
    cluster.apply([builders.manifest("v1", "ConfigMap", key.name) for key in keys])

    async def write(api: Api) -> None:
        for number in range(count):
            await api.patch(CONFIG_MAPS, keys[number % len(keys)], {"data": {"turn": str(number)}})
            if number % len(keys) == 0:
                await asyncio.sleep(0)  # For the controllers.

    cluster._request(write)
    return cluster


_WORK: dict[str, Callable[[int], Awaitable[FakeCluster | FakeFleet]]] = {
    "pods": _pods,
    "nodes": _nodes,
    "watchers": _watchers,
    "claims": _claims,
    "bindings": _bindings,
    "limit": _limit,
    "writes": _writes,
}
_SIZES = {"pods": 2000, "nodes": 500, "watchers": 50, "claims": 1000, "bindings": 200}


async def _cost(name: str, count: float) -> tuple[float, float, float]:
    """The CPU seconds, the growth of the resident memory, and the resident memory at the end."""
    async with servers.program("benchmarks.growth", name, str(max(round(count), 1))) as (_, line):
        seconds, growth, resident = map(float, line.split())
    return seconds, max(growth, 1), resident


async def growth(scale: float) -> AsyncIterator[Figure]:
    for name, size in _SIZES.items():
        few, many = await _cost(name, size * scale), await _cost(name, 10 * size * scale)
        work = f"{10 * size * scale:,.0f} {name} beside a tenth of them"
        yield Figure(f"{work}: CPU", many[0], few[0])
        yield Figure(f"{work}: memory", many[1], few[1], "B")


async def lives(scale: float) -> AsyncIterator[Figure]:
    size = max(round(100 * scale), 1)
    for name, life in LIVES.items():
        costs(life(2), time.process_time)  # Loads imports and tables.
        few, many = (costs(life(each), time.process_time) for each in (size, 10 * size))
        for stage in few:
            yield Figure(f"CPU to {stage} {name}: {10 * size:,} beside {size:,}", many[stage], few[stage])


async def limit(scale: float) -> AsyncIterator[Figure]:
    count = round(150_000 * scale)
    _, _, resident = await _cost("limit", count)
    yield Figure(f"Memory for {count // 30:,} nodes and {count:,} running pods, beside 2 GB", resident, 2e9, "B")


async def writes(scale: float) -> AsyncIterator[Figure]:
    count = round(1_000_000 * scale)
    few, many = await _cost("writes", count / 10), await _cost("writes", count)
    yield Figure(f"Memory after {count:,} writes to 100 objects, beside a tenth of them", many[2], few[2], "B")


async def _main(name: str, count: int) -> None:
    process = psutil.Process()
    (await _pods(5)).close()  # Loads imports and tables. A larger run would free memory for the work to reuse.
    gc.collect()
    seconds, resident = time.process_time(), process.memory_info().rss
    with await _WORK[name](count):
        after = process.memory_info().rss
        print(time.process_time() - seconds, after - resident, after, flush=True)


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1], int(sys.argv[2])))
