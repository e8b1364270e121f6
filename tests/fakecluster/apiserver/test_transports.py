"""The in-process transport is behind the same filters as HTTP. The parity cases compare their answers."""

import asyncio
from dataclasses import replace

import pytest

from fakecluster import FakeCluster
from fakecluster.runtime import loop
from schedcore.kube.api import ApiError
from schedcore.kube.informer import Informers
from schedcore.model.objects import Key
from schedcore.model.resources import CONFIG_MAPS
from tests.support.objects import config_map

SETTINGS = config_map(namespace="default")


@pytest.fixture
def bare():
    with FakeCluster(controllers="none") as cluster:
        yield cluster


def code_of(request):
    with pytest.raises(ApiError) as raised:
        loop.run(request)
    return raised.value.code


def test_it_needs_the_token(bare):
    stranger = replace(bare._instance.client, headers={"Authorization": "Bearer wrong"})
    assert code_of(stranger.named("kube-scheduler").list(CONFIG_MAPS)) == 401


def test_it_is_logged_and_hit_by_faults(bare):
    client = bare._instance.client
    bare.faults.fail(409, verb="create")
    bare.faults.lose_reply(verb="create")
    assert [code_of(client.create(CONFIG_MAPS, SETTINGS)) for _ in range(2)] == [409, 0]
    assert [(each.name, each.code) for each in bare.requests] == [("settings", 409), ("settings", None)]
    assert bare.get("cm", "settings")["data"] == SETTINGS["data"]


def test_informers_follow_through_it_and_outlast_a_cut_watch(bare):
    client, key = bare._instance.client, Key("default", "settings")

    async def follow():
        async with Informers(client, {CONFIG_MAPS: ""}) as informers:
            while not await asyncio.to_thread(bare.faults.cut_watches):
                pass
            await client.create(CONFIG_MAPS, SETTINGS)
            while informers.get(CONFIG_MAPS, key) is None:
                await asyncio.sleep(0.01)
            return informers.get(CONFIG_MAPS, key)["data"]

    assert loop.run(asyncio.wait_for(follow(), 60)) == SETTINGS["data"]
    assert bare.faults.cut_watches() == 0
