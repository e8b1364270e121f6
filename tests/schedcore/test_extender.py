import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp
import pytest

from fakecluster import FakeCluster
from schedcore.extender import service
from schedcore.extender.service import Extender
from schedcore.inventory import crds
from schedcore.kube.api import ApiError
from schedcore.serving import serve
from tests.support.objects import IP, NETWORK, host, network, node, pod
from tests.support.services import connect

WANTS = {NETWORK: "net"}


@pytest.fixture
def cluster():
    with FakeCluster(controllers="none") as cluster:
        pool = network(startIP="192.0.2.1", endIP="192.0.2.3")
        cluster.apply([crds.PATH, pool, host("a", networks=["net"]), host("b")])
        yield cluster


@asynccontextmanager
async def extender(cluster, synced=True):
    async with connect(cluster) as api, aiohttp.ClientSession() as session:
        running = Extender(api)
        async with running.cache, serve(running.handle) as port:

            async def call(route, body=None, method="POST"):
                data = body if isinstance(body, bytes) else json.dumps(body)
                async with session.request(method, f"http://127.0.0.1:{port}{route}", data=data) as response:
                    return response.status, await response.text()

            async def post(verb, body):
                status, text = await call(f"/k8s/{verb}", body)
                assert status == 200, text
                return json.loads(text)

            async def bind(name, on="a", **more):
                request = {"PodName": name, "PodNamespace": "default", "Node": on, **more}
                return (await post("bind", request))["Error"]

            running.call, running.post, running.bind, running.api = call, post, bind, api
            if synced:
                await running.cache.synced()
            yield running


def addresses(cluster):
    return [each["metadata"]["annotations"][IP] for each in cluster.list("pods") if "nodeName" in each["spec"]]


async def test_nodes_are_echoed_byte_for_byte(cluster):
    odd = '{"metadata":{"name":"a"},  "future":1.0}'
    body = f'{{"Pod":{json.dumps(pod(annotations=WANTS))},"Nodes":{{"items":[{odd},{json.dumps(node("b"))}]}}}}'
    async with extender(cluster) as running:
        _, text = await running.call("/k8s/predicates", body.encode())
    assert f'"items":[{odd}]' in text
    assert json.loads(text) | {"Nodes": None} == {
        "Nodes": None,
        "NodeNames": None,
        "FailedNodes": {},
        "FailedAndUnresolvableNodes": {"b": "Network is empty"},
        "Error": "",
    }


@pytest.mark.parametrize("spell", [str, str.lower])
async def test_names_in_either_spelling(cluster, spell):
    request = {spell("Pod"): pod(annotations=WANTS), spell("Nodes"): None, spell("NodeNames"): ["b", "a"]}
    async with extender(cluster) as running:
        reply = await running.post("predicates", request)
        assert await running.post("priorities", request) == [{"Host": "b", "Score": 0}, {"Host": "a", "Score": 10}]
    assert (reply["NodeNames"], reply["Nodes"]) == (["a"], None)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"{", "cannot decode the request"),
        pytest.param(b'{"Pod":' + b"[" * 100_000, "cannot decode the request", id="deep"),
        ({"Pod": None, "NodeNames": ["a"]}, "the request has no Pod"),
        ({"Pod": pod()}, "the request has neither Nodes nor NodeNames"),
        ({"Pod": pod(), "NodeNames": [1]}, "cannot decode NodeNames"),
        ({"Pod": pod(), "Nodes": {"items": [{}]}}, "a node has no metadata.name"),
        ({"Pod": pod(volumes=["x"]), "NodeNames": ["a"]}, "the pod or a node is malformed"),
    ],
)
async def test_bad_requests(cluster, body, error):
    async with extender(cluster) as running:
        reply = await running.post("predicates", body)
        assert list(reply) == ["Error"]
        assert reply["Error"].startswith(error)
        status, text = await running.call("/k8s/priorities", body)
        assert (status, "Decode json body" in text) == (400, True)
        assert (await running.post("predicates", {"Pod": pod(), "NodeNames": ["a"]}))["NodeNames"] == ["a"]


async def test_an_oversized_request(cluster, monkeypatch):
    monkeypatch.setattr(service, "MAX_BODY_BYTES", 10)
    async with extender(cluster) as running:
        assert (await running.call("/k8s/predicates", {"Pod": pod()}))[0] == 413


async def test_it_is_not_ready_without_the_definitions():
    with FakeCluster(controllers="none") as cluster:
        async with extender(cluster, synced=False) as running:
            assert await running.call("/healthz", method="GET") == (200, "ok")
            assert (await running.call("/readyz", method="GET"))[0] == 503
            status, text = await running.call("/k8s/predicates", {"Pod": pod(), "NodeNames": []})
            assert (status, "hosts.schedcore.dev" in text) == (400, True)
            cluster.apply(crds.PATH)
            await running.cache.synced()
            assert await running.call("/readyz", method="GET") == (200, "ok")


async def test_concurrent_binds_share_no_address(cluster):
    names = [f"web-{i}" for i in range(20)]
    cluster.apply([pod(name, annotations=WANTS) for name in names])
    async with extender(cluster) as running:
        errors = await asyncio.gather(*map(running.bind, names))
    assert sorted(errors) == [""] * 3 + ["Network net no free IPs"] * 17
    assert sorted(addresses(cluster)) == ["192.0.2.1", "192.0.2.2", "192.0.2.3"]


async def test_a_restart_forgets_no_address(cluster):
    for name in ("first", "second"):
        cluster.apply(pod(name, annotations=WANTS))
        async with extender(cluster) as running:
            assert await running.bind(name) == ""
    assert addresses(cluster) == ["192.0.2.1", "192.0.2.2"]


async def test_binds_that_are_refused(cluster):
    cluster.apply([pod(annotations=WANTS), pod("placed", nodeName="b")])
    async with extender(cluster) as running:
        assert await running.bind("ghost") == 'pods "ghost" not found'
        assert await running.bind("web", PodUID="earlier") == "pod default/web with UID earlier no longer exists"
        assert await running.bind("web", on="b") == "Network is empty"
        assert await running.bind("placed") == 'pod placed is already assigned to node "b"'
        assert await running.bind("") == "the request has no PodName"
    assert "nodeName" not in cluster.get("pod", "web")["spec"]


@pytest.mark.parametrize(
    ("code", "written", "readable", "error", "next_address"),
    [
        pytest.param(403, False, True, "no luck", "192.0.2.1", id="refused"),
        pytest.param(0, False, True, "no luck", "192.0.2.1", id="request lost"),
        pytest.param(0, True, True, "", "192.0.2.2", id="reply lost"),
        pytest.param(0, False, False, "no luck", "192.0.2.2", id="outcome unknown"),
    ],
)
async def test_a_failed_write_frees_the_address_only_if_it_is_known_to_have_failed(
    cluster, code, written, readable, error, next_address
):
    cluster.apply([pod("first", annotations=WANTS), pod("second", annotations=WANTS)])
    attempted = False

    async def meddle(method, path, send):
        nonlocal attempted
        if method == "GET" and (readable or not attempted):
            return await send()
        attempted = True
        if written:
            await send()
        raise ApiError(code, "", "no luck")

    async with extender(cluster) as running:
        running.api.meddle = meddle
        assert await running.bind("first") == error
        running.api.meddle = None
        assert await running.bind("second") == ""
    assert addresses(cluster)[-1] == next_address
