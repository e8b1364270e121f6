"""Retries, pages and dead connections."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

import pytest
from aiohttp import web
from yarl import URL

from schedcore.kube import client
from schedcore.kube.api import ApiError
from schedcore.kube.client import HttpApi, Timeouts
from schedcore.kube.endpoint import Endpoint
from schedcore.kube.informer import Informers
from schedcore.model.objects import Key, name_of
from schedcore.model.resources import PODS
from tests.schedcore.kube.loopback import Relay, hang_up, listing, refusal, scripted, until
from tests.support.objects import pod
from tests.support.services import connect


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE"])
async def test_a_refusal_that_says_when_to_come_back_is_retried(tmp_path, method):
    async with scripted(tmp_path, refusal(429, 0), refusal(503, 0)) as server, server.client() as api:
        assert (await api.request(method, "/", {"a": 1}))["items"] == []
    assert [(each.method, each.body) for each in server.seen] == [(method, b'{"a":1}')] * 3


@pytest.mark.slow
async def test_a_retry_waits_as_long_as_it_is_told(fake_cluster):
    fault, began = fake_cluster.faults.fail(429, retry_after=1, verb="list"), time.monotonic()
    async with connect(fake_cluster) as api:
        assert await api.list(PODS) == []
    assert (fault.hits, time.monotonic() - began >= 1) == (1, True)


@pytest.mark.parametrize(("code", "retry_after"), [(429, None), (500, None), (409, 0), (503, "soon"), (503, 3600)])
async def test_other_refusals_are_final(tmp_path, code, retry_after):
    async with scripted(tmp_path, refusal(code, retry_after)) as server, server.client() as api:
        with pytest.raises(ApiError, match=f"refused with {code}"):
            await api.list(PODS)
    assert len(server.seen) == 1


async def test_there_are_ten_retries_at_most(tmp_path):
    async with scripted(tmp_path, *(refusal(429, 0) for _ in range(12))) as server, server.client() as api:
        with pytest.raises(ApiError, match="refused with 429"):
            await api.list(PODS)
    assert len(server.seen) == 11


async def test_a_watch_is_retried_too(tmp_path):
    events = web.Response(text='{"type": "ADDED", "object": {"a": 1}}\n')
    async with (
        scripted(tmp_path, refusal(429, 0), events) as server,
        server.client() as api,
        aclosing(api.watch(PODS, 7)) as watch,
    ):
        assert [event async for event in watch] == [("ADDED", {"a": 1})]


async def test_a_read_whose_connection_breaks_is_sent_again(tmp_path):
    async with scripted(tmp_path, hang_up, hang_up, listing("a")) as server, server.client() as api:
        assert list(map(name_of, await api.list(PODS))) == ["a"]


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
async def test_a_write_whose_connection_breaks_is_not(tmp_path, method):
    async with scripted(tmp_path, listing(), hang_up) as server, server.client() as api:
        await api.list(PODS)  # HTTP libraries repeat a request only on a connection that was used before.
        with pytest.raises(ApiError) as raised:
            await api.request(method, "/", {})
    assert (raised.value.code, [each.method for each in server.seen]) == (0, ["GET", method])


@pytest.mark.parametrize(("status", "words"), [(200, "is not an API server's"), (502, "<h1>Log in</h1>")])
async def test_a_reply_of_some_other_server_is_an_api_error(tmp_path, status, words):
    async with (
        scripted(tmp_path, web.Response(text="<h1>Log in</h1>", status=status)) as server,
        server.client() as api,
    ):
        with pytest.raises(ApiError, match=words):
            await api.list(PODS)


async def test_a_list_comes_in_pages(tmp_path):
    pages = listing("a", **{"continue": "b"}), listing(**{"continue": "c"}), listing("c")
    async with scripted(tmp_path, *pages) as server, server.client() as api:
        assert list(map(name_of, await api.list(PODS, labelSelector="x", resourceVersion="1"))) == ["a", "c"]
    each = {"labelSelector": "x", "limit": "500"}
    asked = [each | {"resourceVersion": "1"}, each | {"continue": "b"}, each | {"continue": "c"}]
    assert [seen.query for seen in server.seen] == asked


async def test_a_list_whose_token_expires_starts_again_in_one_piece(fake_cluster, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    gone, *_ = fake_cluster.apply([pod(name, nodeName="a") for name in "abcd"])

    async def meddle(method, path, send):
        api.meddle = None
        page = await send()
        await api.delete(PODS, gone, gracePeriodSeconds=0)
        fake_cluster.faults.compact()
        return page

    async with connect(fake_cluster) as api:
        api.meddle = meddle
        assert list(map(name_of, await api.list(PODS))) == ["b", "c", "d"]
    assert [request.code for request in fake_cluster.requests.matching("list")] == [200, 410, 200]


def test_by_default_silence_is_noticed_within_45_seconds():
    assert Timeouts().watch + 5 < Timeouts().silence < 45


def through(relay, endpoint, timeouts):
    return HttpApi(replace(endpoint, url=str(URL(endpoint.url).with_port(relay.port))), timeouts=timeouts)


@pytest.mark.slow
async def test_a_silent_watch_is_noticed_and_takes_the_pooled_connections_with_it(fake_cluster):
    endpoint = Endpoint.from_kubeconfig(Path(fake_cluster.kubeconfig))
    async with Relay(URL(endpoint.url).port) as relay, through(relay, endpoint, Timeouts(silence=2)) as api:
        await asyncio.gather(*(api.list(PODS) for _ in range(5)))
        async with Informers(api, {PODS: ""}) as informers:
            await until(lambda: fake_cluster.requests.matching("watch"))
            relay.swallow()
            await until(informers.unready)
            assert informers.unready() == f"pods: no answer from https://127.0.0.1:{relay.port}: timed out"
            await api.create(PODS, pod("web", nodeName="a") | {"metadata": {"name": "web", "namespace": "default"}})
            await informers.synced()
            await until(lambda: informers.get(PODS, Key("default", "web")))


async def test_a_request_that_gets_no_answer_times_out(tmp_path):
    async def never(request):
        await asyncio.Event().wait()

    async with scripted(tmp_path, never) as server, server.client(timeouts=Timeouts(silence=0.2)) as api:
        with pytest.raises(ApiError, match="timed out"):
            await api.request("POST", "/", {})


@pytest.mark.slow
async def test_a_quiet_cluster_is_not_silent(kube, caplog):
    endpoint, watches = Endpoint.from_kubeconfig(Path(kube.kubeconfig)), []

    class Counting(HttpApi):
        def watch(self, *arguments):
            watches.append(informers.unready())
            return super().watch(*arguments)

    async with (
        Counting(endpoint, timeouts=Timeouts(watch=1, silence=3.5)) as api,
        Informers(api, {PODS: ""}) as informers,
    ):
        await until(lambda: len(watches) > 4)
    assert (set(watches), "following pods failed" in caplog.text) == ({None}, False)


async def test_a_lost_server_makes_informers_unready_until_it_is_back(fake_cluster):
    async with connect(fake_cluster) as api, Informers(api, {PODS: ""}) as informers:
        await informers.synced()
        outage = fake_cluster.faults.outage(503)
        await until(informers.unready)
        fake_cluster.apply(pod("web", nodeName="a"))
        outage.remove()
        await informers.synced()
        assert informers.get(PODS, Key("default", "web"))


async def test_an_unexpected_exception_in_a_watch_is_logged_and_makes_informers_unready(tmp_path, caplog):
    mended = asyncio.Event()

    async def later(request):
        await mended.wait()
        return listing("a")

    async with (
        scripted(tmp_path, listing(), web.Response(text="{}\n"), later) as server,
        server.client() as api,
        Informers(api, {PODS: ""}) as informers,
    ):
        await until(lambda: len(server.seen) == 3)
        assert informers.unready() == "pods: the watch failed unexpectedly: KeyError('type')"
        assert "Traceback" in caplog.text
        mended.set()
        await informers.synced()
