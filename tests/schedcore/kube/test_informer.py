import asyncio
import gc
import warnings

from fakecluster.runtime import loop
from schedcore.kube.api import ApiError
from schedcore.kube.informer import Informers
from schedcore.model.indexes import PODS_BY_NODE
from schedcore.model.objects import Key, name_of
from schedcore.model.resources import PODS
from tests.support.objects import pod
from tests.support.services import connect


async def test_catching_up_covers_additions_and_removals(fake_cluster):
    async with connect(fake_cluster) as api, Informers(api, {PODS: "spec.nodeName=a"}) as cache:
        await cache.synced()
        for number in range(20):
            (obj, _) = fake_cluster.apply([pod(nodeName="a"), pod(f"elsewhere-{number}", nodeName="b")])
            await cache.catch_up()
            assert cache.all(PODS) == cache.find(PODS_BY_NODE, "a") == [obj]
            await api.delete(PODS, obj, gracePeriodSeconds=0)
            await cache.catch_up()
            assert cache.all(PODS) == cache.find(PODS_BY_NODE, "a") == []


async def test_an_expired_watch_leads_to_a_new_list(fake_cluster):
    gone, _ = fake_cluster.apply([pod(name, nodeName="a") for name in ("gone", "kept")])
    expire, changes = asyncio.Event(), []

    async def deaf_watch(*args, **query):
        await expire.wait()
        del api.watch
        raise ApiError(410, "Expired", "too old")
        yield

    async with connect(fake_cluster) as api:
        api.watch = deaf_watch
        async with Informers(api, {PODS: ""}) as cache:
            await cache.synced()
            cache.subscribe(PODS, lambda old, new: changes.append((old and name_of(old), new and name_of(new))))
            await api.delete(PODS, gone, gracePeriodSeconds=0)
            fake_cluster.apply(pod("new", nodeName="a"))
            expire.set()
            await cache.catch_up()
    assert changes == [(None, "gone"), (None, "kept"), ("gone", None), (None, "new")]


async def test_a_handler_that_throws_stops_nothing(fake_cluster, caplog):
    async with connect(fake_cluster) as api, Informers(api, {PODS: ""}) as cache:
        cache.subscribe(PODS, lambda old, new: 1 / 0)
        fake_cluster.apply([pod("first", nodeName="a"), pod("second", nodeName="a")])
        await cache.catch_up()
        assert cache.get(PODS, Key("default", "second"))
    assert "could not take in default/first" in caplog.text


def test_a_client_that_is_closed_at_any_moment_leaves_no_socket(fake_cluster):
    """The worst is just after a TLS handshake, when asyncio closes gracefully what nobody has been given yet."""

    async def cut_short(turns):
        async with connect(fake_cluster) as api, Informers(api, {PODS: ""}):
            for _ in range(turns):
                loop.run(asyncio.sleep(0))  # The server gets its turn too.
                await asyncio.sleep(0)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ResourceWarning)
        for turns in range(25):
            asyncio.run(cut_short(turns))
        gc.collect()
    assert [str(each.message) for each in caught] == []
