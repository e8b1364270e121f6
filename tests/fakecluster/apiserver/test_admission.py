"""The request path, with an admission plugin that waits as a webhook does."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from fakecluster.apiserver import bootstrap
from fakecluster.apiserver.admission import registry
from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import FollowUp
from fakecluster.apiserver.kinds.core.services.cluster_ips import IP_ADDRESSES
from fakecluster.apiserver.registry import generic
from fakecluster.apiserver.server import ApiServer
from fakecluster.cluster.transaction import transact
from fakecluster.runtime.randomness import RandomStreams
from fakecluster.runtime.workqueue import Pause
from schedcore.kube.api import ApiError, path_of
from schedcore.model.objects import Key, labels_of
from schedcore.model.resources import BUDGETS, CONFIG_MAPS, DEPLOYMENTS, PODS, SERVICES
from tests.support.objects import config_map, deployment, manifest, pod
from tests.support.rest import APPLY, JSON_PATCH, MERGE, STRATEGIC

SETTINGS, WEB = Key("default", "settings"), Key("default", "web")
IN_DEFAULT = {"namespace": "default"}
phases = pytest.mark.parametrize("phase", ["mutate", "validate"])


class Scripted(Plugin):
    """Notes what it is shown, and runs the test's step for each of the next requests of a phase."""

    name = "Scripted"

    def __init__(self):
        self.seen = []
        self.steps = {"mutate": [], "validate": []}

    def handles(self, resource, subresource, operation):
        return True

    async def mutate(self, attributes):
        await self._run("mutate", attributes)

    async def validate(self, attributes):
        await self._run("validate", attributes)

    async def _run(self, phase, attributes):
        self.seen.append((phase, attributes.operation, attributes.resource.plural, attributes.subresource))
        if self.steps[phase]:
            await self.steps[phase].pop(0)(attributes)

    @asynccontextmanager
    async def holding(self, phase, request, after=0):
        """Starts the request, and keeps it waiting in admission during the block. Gives its task."""
        arrived, released = asyncio.Event(), asyncio.Event()

        async def wait(attributes):
            arrived.set()
            await released.wait()

        self.steps[phase] += [*[lambda _: asyncio.sleep(0)] * after, wait]
        task = asyncio.create_task(request)
        await arrived.wait()
        yield task
        released.set()
        await asyncio.wait([task])


async def start():
    server, plugin = await start_server()
    return server.api, plugin


async def start_server():
    store, plugin = await bootstrap.new_store(time.time(), seed=0), Scripted()
    return ApiServer(store, time.time, RandomStreams(0), [*registry.without("ServiceAccount"), plugin]), plugin


def label(api, resource, key, name):
    return api.patch(resource, key, {"metadata": {"labels": {name: "yes"}}})


def service(name, **spec):
    return manifest("v1", "Service", name, IN_DEFAULT, spec={"ports": [{"port": 80}]} | spec)


@phases
async def test_a_put_that_lost_the_race_gets_a_conflict(phase):
    api, plugin = await start()
    obj = await api.create(CONFIG_MAPS, config_map(**IN_DEFAULT))
    plugin.steps[phase].append(lambda _: label(api, CONFIG_MAPS, SETTINGS, "plugin"))
    with pytest.raises(ApiError, match="the object has been modified") as raised:
        await api.update(CONFIG_MAPS, obj | {"data": {"a": "2"}})
    stored = await api.get(CONFIG_MAPS, SETTINGS)
    assert (raised.value.code, stored["data"], labels_of(stored)) == (409, {"a": "1"}, {"plugin": "yes"})


@phases
@pytest.mark.parametrize(
    ("form", "patch"),
    [
        (MERGE, {"data": {"a": "2"}}),
        (STRATEGIC, {"data": {"a": "2"}}),
        (JSON_PATCH, [{"op": "replace", "path": "/data/a", "value": "2"}]),
        (APPLY, config_map(data={"a": "2"})),
    ],
)
async def test_a_patch_that_lost_the_race_is_retried(phase, form, patch):
    api, plugin = await start()
    await api.create(CONFIG_MAPS, config_map(**IN_DEFAULT))
    options = {"fieldManager": "me", "force": "true"} if form == APPLY else {}
    async with plugin.holding(phase, api.patch(CONFIG_MAPS, SETTINGS, patch, form=form, **options)) as task:
        await label(api, CONFIG_MAPS, SETTINGS, "plugin")
    assert task.result() == await api.get(CONFIG_MAPS, SETTINGS)
    assert (task.result()["data"], labels_of(task.result())) == ({"a": "2"}, {"plugin": "yes"})


@phases
async def test_a_patch_that_changed_nothing_is_retried_too(phase):
    api, plugin = await start()
    await api.create(CONFIG_MAPS, config_map(**IN_DEFAULT))
    async with plugin.holding(phase, api.patch(CONFIG_MAPS, SETTINGS, {"data": {"a": "1"}})):
        await api.patch(CONFIG_MAPS, SETTINGS, {"data": {"a": "2"}})
    assert (await api.get(CONFIG_MAPS, SETTINGS))["data"] == {"a": "1"}


@phases
async def test_a_scale_that_lost_the_race_is_retried(phase):
    api, plugin = await start()
    await api.create(DEPLOYMENTS, deployment("web", 1, metadata=IN_DEFAULT))
    async with plugin.holding(phase, api.patch(DEPLOYMENTS, WEB, {"spec": {"replicas": 3}}, "scale")):
        await label(api, DEPLOYMENTS, WEB, "plugin")
    stored = await api.get(DEPLOYMENTS, WEB)
    assert (stored["spec"]["replicas"], labels_of(stored)["plugin"]) == (3, "yes")


async def test_a_write_that_always_loses_times_out(monkeypatch):
    monkeypatch.setattr(generic, "_REQUEST_SECONDS", -1)
    api, plugin = await start()
    await api.create(CONFIG_MAPS, config_map(**IN_DEFAULT))
    async with plugin.holding("validate", label(api, CONFIG_MAPS, SETTINGS, "loser")) as task:
        await label(api, CONFIG_MAPS, SETTINGS, "winner")
    assert task.exception().code == 504


@phases
async def test_a_delete_heeds_a_finalizer_that_came_meanwhile(phase):
    api, plugin = await start()
    obj = await api.create(CONFIG_MAPS, config_map(**IN_DEFAULT))
    async with plugin.holding(phase, api.delete(CONFIG_MAPS, obj)):
        await api.patch(CONFIG_MAPS, SETTINGS, {"metadata": {"finalizers": ["example.com/keep"]}})
    assert "deletionTimestamp" in (await api.get(CONFIG_MAPS, SETTINGS))["metadata"]


@phases
async def test_a_patch_does_not_bring_a_deleted_object_back(phase):
    api, plugin = await start()
    obj = await api.create(CONFIG_MAPS, config_map(**IN_DEFAULT))
    async with plugin.holding(phase, label(api, CONFIG_MAPS, SETTINGS, "late")) as task:
        await api.delete(CONFIG_MAPS, obj)
    assert (task.exception().code, await api.find(CONFIG_MAPS, SETTINGS)) == (404, None)


@phases
async def test_of_two_creates_the_first_to_commit_wins_and_an_apply_merges(phase):
    api, plugin = await start()
    applying = api.patch(CONFIG_MAPS, SETTINGS, config_map(data={"b": "2"}), form=APPLY, fieldManager="me")
    async with (
        plugin.holding(phase, api.create(CONFIG_MAPS, config_map(data={"c": "3"}, **IN_DEFAULT))) as creating,
        plugin.holding(phase, applying),
    ):
        await api.create(CONFIG_MAPS, config_map(**IN_DEFAULT))
    assert creating.exception().reason == "AlreadyExists"
    assert (await api.get(CONFIG_MAPS, SETTINGS))["data"] == {"a": "1", "b": "2"}


@pytest.mark.parametrize(
    "spec", [{"clusterIP": "198.51.100.9"}, {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}]
)
@pytest.mark.parametrize("ending", ["refused", "cancelled"])
async def test_a_waiting_service_holds_what_it_named_until_it_ends(spec, ending):
    async def refuse(attributes):
        with pytest.raises(ApiError, match="already allocated"):
            await api.create(SERVICES, service("b", **spec))
        raise forbidden(attributes, "no") if ending == "refused" else asyncio.CancelledError

    api, plugin = await start()
    plugin.steps["validate"].append(refuse)
    with pytest.raises(ApiError if ending == "refused" else asyncio.CancelledError):
        await api.create(SERVICES, service("a", **spec))
    assert (await api.create(SERVICES, service("b", **spec)))["metadata"]["name"] == "b"


async def test_services_that_wait_together_get_an_address_and_a_port_each():
    api, plugin = await start()
    everyone = asyncio.Barrier(253)  # All the addresses that are free.
    plugin.steps["validate"] += [lambda _: everyone.wait()] * everyone.parties
    creates = (api.create(SERVICES, service(f"s{n}", type="NodePort")) for n in range(everyone.parties))
    specs = [each["spec"] for each in await asyncio.gather(*creates)]
    assert len({spec["clusterIP"] for spec in specs}) == len({spec["ports"][0]["nodePort"] for spec in specs}) == 253


async def test_a_client_that_leaves_does_not_cut_the_follow_ups_short():
    api, plugin = await start()
    obj = await api.create(SERVICES, service("a", clusterIP="198.51.100.9"))
    async with plugin.holding("validate", api.delete(SERVICES, obj), after=1) as task:  # The IPAddress waits.
        task.cancel()
    while await api.find(IP_ADDRESSES, Key("", "198.51.100.9")):
        await asyncio.sleep(0)
    assert task.cancelled()


async def test_a_transaction_cannot_take_the_address_of_a_waiting_service():
    server, plugin = await start_server()
    first, second = (service(name, clusterIP="198.51.100.9") for name in "ab")
    async with plugin.holding("validate", server.api.create(SERVICES, first)):
        with pytest.raises(ApiError, match="already allocated"):
            await transact(server, lambda draft: draft.api.create(SERVICES, second), Pause())


async def test_a_waiting_transaction_yields_its_address_to_a_service_that_reserved_it_meanwhile():
    server, plugin = await start_server()
    first, second = (service(name, clusterIP="198.51.100.9") for name in "ab")
    async with AsyncExitStack() as later:
        transaction = transact(server, lambda draft: draft.api.create(SERVICES, first), Pause())
        async with plugin.holding("validate", transaction) as task:
            await later.enter_async_context(plugin.holding("validate", server.api.create(SERVICES, second)))
    assert "already allocated" in str(task.exception())
    assert await server.api.find(SERVICES, Key("default", "b"))


async def test_a_service_that_loses_its_name_while_its_address_is_recorded_frees_it():
    api, plugin = await start()
    obj = service("a", clusterIP="198.51.100.9")
    async with plugin.holding("validate", api.create(SERVICES, obj), after=1) as task:  # The IPAddress waits.
        await api.create(SERVICES, service("a", clusterIP="198.51.100.10"))
    assert "already exists" in str(task.exception())
    assert await api.find(IP_ADDRESSES, Key("", "198.51.100.9")) is None


@pytest.mark.parametrize("subresource", ["", "eviction"])
async def test_follow_ups_come_once_and_after_the_last_write_of_a_delete(subresource):
    asked = []

    def follow_ups(attributes):
        if attributes.operation != "UPDATE":
            asked.append(attributes.subresource)
            yield FollowUp("PATCH", path_of(PODS, *WEB), {"metadata": {"labels": {"times": str(len(asked))}}})

    api, plugin = await start()
    await api.create(PODS, pod(metadata=IN_DEFAULT))
    plugin.follow_ups = follow_ups
    if subresource:
        await api.request("POST", path_of(PODS, *WEB, subresource), manifest("policy/v1", "Eviction", "web"))
    else:
        await api.request("DELETE", path_of(PODS, *WEB))
    assert (asked, await api.find(PODS, WEB)) == ([subresource], None)


async def test_two_evictions_cannot_spend_one_disruption():
    api, plugin = await start()
    for name in "ab":
        await api.create(PODS, pod(name, nodeName="n", metadata=IN_DEFAULT))
        ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        await api.patch(PODS, Key("default", name), {"status": ready}, "status")
    spec = {"selector": {}, "maxUnavailable": 1}
    await api.create(BUDGETS, manifest("policy/v1", "PodDisruptionBudget", "web", IN_DEFAULT, spec=spec))
    await api.patch(BUDGETS, WEB, {"status": {"observedGeneration": 1, "disruptionsAllowed": 1}}, "status")

    def evict(name):
        return api.request("POST", path_of(PODS, "default", name, "eviction"), manifest("policy/v1", "Eviction", name))

    async with plugin.holding("validate", evict("a"), after=1) as task:  # It waits in its write to the budget.
        await evict("b")
    assert task.exception().code == 429
    assert "deletionTimestamp" not in (await api.get(PODS, Key("default", "a")))["metadata"]


async def test_binding_eviction_and_delete_pass_admission():
    api, plugin = await start()
    obj = await api.create(PODS, pod(metadata=IN_DEFAULT))
    plugin.seen.clear()
    await api.bind(obj, "n")
    await api.request("POST", path_of(PODS, *WEB, "eviction"), manifest("policy/v1", "Eviction", "web"))
    await api.delete(PODS, obj, gracePeriodSeconds=0)
    routes = [("CREATE", "pods", "binding"), ("CREATE", "pods", "eviction"), *[("DELETE", "pods", "")] * 2]
    assert plugin.seen == [(phase, *route) for route in routes for phase in ("mutate", "validate")]


async def test_the_strategy_runs_between_the_two_phases():
    shown = {}

    async def add_limits(attributes):
        metadata, spec = attributes.obj["metadata"], attributes.obj["spec"]
        shown["mutate"] = "name" in metadata, "uid" in metadata, spec["priority"], attributes.user.username
        spec["containers"][0]["resources"] = {"requests": {"cpu": "1"}}

    async def look(attributes):
        shown["validate"] = "uid" in attributes.obj["metadata"], attributes.obj["status"]["qosClass"]

    api, plugin = await start()
    plugin.steps = {"mutate": [add_limits], "validate": [look]}
    obj = pod() | {"metadata": IN_DEFAULT | {"generateName": "web-"}}
    await api.named("kube-controller-manager/ReplicaSets").create(PODS, obj)
    assert shown == {"mutate": (False, False, 0, "system:kube-controller-manager"), "validate": (True, "Burstable")}
