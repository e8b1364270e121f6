import json
import re
import time
from contextlib import aclosing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakecluster.apiserver import bootstrap
from fakecluster.apiserver.admission import registry
from fakecluster.apiserver.endpoints import watches
from fakecluster.apiserver.request import Request
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.store import Compacted, Store
from fakecluster.runtime.randomness import RandomStreams
from schedcore.model.objects import Key
from schedcore.model.resources import NAMESPACES
from tests.support.objects import namespace


def colour(obj):
    return [obj["colour"]]


@given(st.lists(st.tuples(st.sampled_from("xy"), st.sampled_from("abc"), st.sampled_from(["red", "blue", None]))))
def test_the_log_and_the_indexes_agree_with_a_plain_dict(writes):
    store, model, history = Store(), {}, {}
    store.find("x", colour, "red")
    for table, name, value in writes:
        key = Key("", name)
        if value:
            model[table, key] = store.put(table, key, {"metadata": {}, "colour": value})
        elif model.pop((table, key), None):
            store.delete(table, key)
        history[store.revision] = {key: record for (table, key), record in model.items() if table == "x"}
    assert {revision: store.records("x", revision) for revision in history} == history
    assert set(store.find("x", colour, "red")) == {r for r in store.records("x").values() if b"red" in r.data}


def test_the_log_is_bounded():
    store = Store(log_length=2)
    for name in "abc":
        store.put("x", Key("", name), {"metadata": {}})
    assert [change.key.name for change in store.changes("x", after=1)] == ["b", "c"]
    with pytest.raises(Compacted):
        store.changes("x", after=0)


def test_a_fork_goes_its_own_way():
    store = Store()
    record = store.put("x", Key("", "a"), {"metadata": {}})
    fork = store.fork()
    assert fork.get("x", Key("", "a")) is record
    fork.delete("x", Key("", "a"))
    assert (store.get("x", Key("", "a")), store.revision, fork.revision) == (record, 1, 2)


async def watch(server, **query):
    return aclosing((await server.handle(Request("GET", "/api/v1/namespaces", {"watch": "1", **query}))).chunks())


async def server_with(names, **options):
    server = ApiServer(Store(**options), time.time, RandomStreams(0), ())
    for name in names:
        await server.api.create(NAMESPACES, namespace(name))
    return server


async def test_a_watch_from_before_the_log_has_expired():
    async with await watch(await server_with("abcd", log_length=2), resourceVersion="1") as chunks:
        (event,) = [json.loads(chunk) async for chunk in chunks]
    assert (event["type"], event["object"]["code"], event["object"]["reason"]) == ("ERROR", 410, "Expired")


async def test_a_streamed_list_ends_with_a_bookmark():
    options = {"sendInitialEvents": "true", "resourceVersionMatch": "NotOlderThan", "allowWatchBookmarks": "true"}
    async with await watch(await server_with("ab"), **options) as chunks:
        *added, last = map(json.loads, (await anext(chunks)).splitlines())
    assert ([event["type"] for event in added], last["type"]) == (["ADDED"] * 2, "BOOKMARK")
    assert last["object"]["metadata"] == {"resourceVersion": "2", "annotations": {"k8s.io/initial-events-end": "true"}}


async def test_a_watcher_that_falls_behind_is_cut_off(monkeypatch):
    monkeypatch.setattr(watches, "MAX_BACKLOG", 2)
    server = await server_with("")
    async with await watch(server) as chunks:
        await anext(chunks)
        for name in "abcd":
            await server.api.create(NAMESPACES, namespace(name))
        assert [chunk async for chunk in chunks] == []


async def test_a_new_store_holds_what_the_servers_own_requests_would_make():
    def contents(store):
        records = [(table, record.data) for table in store.tables() for record in store.written(table)]
        return sorted((table, re.sub(rb'"(uid|resourceVersion)":"[^"]*"', b"", data)) for table, data in records)

    asked = Store()
    await bootstrap.create(
        ApiServer(asked, lambda: 1_800_000_000, RandomStreams(0), registry.without("ServiceAccount")).api
    )
    copied = await bootstrap.new_store(1_800_000_000, seed=7)
    assert contents(copied) == contents(asked)
