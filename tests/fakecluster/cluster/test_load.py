"""What must hold under load. Speed is for the benchmarks."""

import asyncio
import gc
import sys
from contextlib import aclosing

import pytest

from fakecluster import FakeCluster, builders
from fakecluster.apiserver.filters import request_log
from fakecluster.apiserver.storage import store
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key, revision_of
from schedcore.model.resources import CONFIG_MAPS, PODS
from tests.support.services import connect


def config_map(name, **data):
    return {"metadata": {"namespace": "default", "name": name, "labels": {"load": "yes"}}, "data": data}


async def events_of(api, revision, count, **query):
    async with aclosing(api.watch(CONFIG_MAPS, revision, **query)) as events:
        return [(await anext(events))[1] for _ in range(count)]


@pytest.mark.slow
async def test_50_writers_lose_no_update_and_100_watchers_see_each_once_in_order():
    writers, increments, counters, conflicts = 50, 3, 10, []

    async def write(number):
        for _ in range(increments):
            while True:
                counter = await api.get(CONFIG_MAPS, Key("default", f"c{number % counters}"))
                try:
                    written.append(
                        await api.update(CONFIG_MAPS, counter | {"data": {"n": str(int(counter["data"]["n"]) + 1)}})
                    )
                    break
                except ApiError as error:
                    conflicts.append(error.code)

    with FakeCluster(controllers="none") as cluster:
        async with connect(cluster) as api, connect(cluster) as watching:
            start = [await api.create(CONFIG_MAPS, config_map(f"c{number}", n="0")) for number in range(counters)]
            written, total = [], writers * increments
            queries = [{"labelSelector": "load"} if number % 2 else {} for number in range(100)]
            watchers = asyncio.gather(*(events_of(watching, revision_of(start[-1]), total, **each) for each in queries))
            await asyncio.gather(*map(write, range(writers)))
            assert [each["data"]["n"] for each in await api.list(CONFIG_MAPS)] == [str(total // counters)] * counters
            assert await watchers == [sorted(written, key=revision_of)] * 100
    assert set(conflicts) == {409}


@pytest.mark.slow
async def test_a_watcher_that_stops_reading_is_cut_off_and_holds_nobody_up():
    writes, padding = 150, "x" * 400_000
    with FakeCluster(controllers="none") as cluster:
        async with connect(cluster) as api:
            first = await api.create(CONFIG_MAPS, config_map("big"))
            async with aclosing(api.watch(CONFIG_MAPS, 0)) as stalled:
                await anext(stalled)
                async with aclosing(api.watch(CONFIG_MAPS, revision_of(first))) as healthy:
                    for number in range(writes):
                        await api.update(CONFIG_MAPS, config_map("big", n=str(number), padding=padding))
                        assert (await anext(healthy))[1]["data"]["n"] == str(number)
                seen = []

                async def read_on():
                    async for _, obj in stalled:
                        seen.append(int(obj["data"]["n"]))

                with pytest.raises(ApiError, match="no answer"):
                    await read_on()
    assert seen == list(range(len(seen)))
    assert len(seen) < writes


@pytest.mark.slow
async def test_memory_stays_flat_under_writes_to_the_same_objects(monkeypatch):
    async def blocks_after(rounds):
        for number in rounds:
            await api.patch(PODS, Key("default", f"p{number % 10}"), {"metadata": {"labels": {"n": str(number % 7)}}})
        await cluster.asettle()
        gc.collect()
        return sys.getallocatedblocks()

    monkeypatch.setattr(request_log, "MAX_ENTRIES", 100)  # So that the two logs are soon full.
    with FakeCluster() as cluster:
        monkeypatch.setattr(cluster._instance.server.store, "_log_length", 100)
        cluster.add_nodes(2, cpu="5")
        cluster.apply([builders.pod(f"p{number}", {"cpu": "2"}) for number in range(10)])  # Six stay pending.
        async with connect(cluster) as api:
            before = await blocks_after(range(500))
            assert await blocks_after(range(500, 2000)) - before < 1500, "more than one object for each write"


def test_the_event_log_is_bounded_in_bytes_too(monkeypatch):
    monkeypatch.setattr(store, "_MAX_LOG_BYTES", 10_000)
    objects = store.Store()
    for _ in range(100):
        objects.put("things", Key("", "a"), {"metadata": {}, "data": "x" * 1000})
    assert len(objects.changes("things", objects.oldest_revision)) == 9
