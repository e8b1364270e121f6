"""The latency of the extender's filter, with the network and volume rules at work."""

import itertools
import json
from collections.abc import AsyncIterator
from ipaddress import ip_network
from typing import Any

import aiohttp
import msgspec
from aiohttp import web

from benchmarks import workloads
from benchmarks.figures import Figure, median_seconds
from fakecluster import FakeCluster, builders
from schedcore.extender import caller
from schedcore.extender.service import MAX_BODY_BYTES, ROUTES, Extender
from schedcore.inventory import crds
from schedcore.inventory.settings import Settings
from schedcore.kube.client import HttpApi
from schedcore.model.objects import Obj, name_of, revision_of
from schedcore.process.commands import tune_collector
from schedcore.process.serving import LOOPBACK, read_body, serve

_NETWORKS = 20


def _cluster(count: int) -> list[Obj]:
    """A tenth of the hosts are too small, and a twentieth are on no network that will do."""
    networks = [builders.network(f"net-{each}", cidr=f"2001:db8:{each:x}::/112") for each in range(_NETWORKS)]
    hosts = [
        builders.host(
            f"node-{each}",
            f"{100 + each % 97}Gi" if each % 10 else "1Gi",
            networks=[f"net-{1 + each % (_NETWORKS - 1)}", *(["net-0"] if each % 20 != 1 else [])],
        )
        for each in range(count)
    ]
    return [
        *networks,
        *hosts,
        *map(workloads.node, range(count)),
        builders.storage_class(),
        builders.claim("data", "10Gi"),
    ]


def _pod(number: int, **spec: Any) -> Obj:
    return builders.pod(f"pod-{number}", annotations={Settings.network_annotation: "net-0"}, claims=["data"], **spec)


async def filtering(scale: float) -> AsyncIterator[Figure]:
    count = round(5000 * scale)
    nodes = list(map(workloads.reported_node, range(count)))

    async def route(request: web.BaseRequest) -> web.StreamResponse:
        if request.path == "/echo":
            return web.Response(body=await read_body(request, MAX_BODY_BYTES))
        return await extender.handle(request)

    async def post(path: str, body: bytes) -> bytes:
        async with session.post(f"http://{LOOPBACK}:{port}{path}", data=body) as response:
            return await response.read()

    async def filter_after_a_bind() -> None:
        """In a burst, the cluster has changed between any two calls."""
        extender.state.assume(_pod(next(numbers), nodeName="node-2"))
        await post(ROUTES["filter"], by_name)

    async def loads() -> None:
        json.loads(whole)

    numbers = iter(range(1, 10**6))
    with FakeCluster(controllers="none") as cluster:
        cluster.apply(crds.PATH)
        cluster.apply(_cluster(count))
        for node, stored in zip(nodes, sorted(cluster.list("Node"), key=revision_of), strict=True):
            node["metadata"] = stored["metadata"]
        by_name, whole = (msgspec.json.encode(caller.offer_request(_pod(0), nodes, form)) for form in (True, False))
        nodes.clear()
        async with HttpApi(cluster._access.endpoint()) as api, aiohttp.ClientSession() as session:
            extender = Extender(api)
            async with serve(route) as port, extender:
                await extender.catch_up()
                tune_collector()  # As the extender's command does. json.loads gains by it too.
                for body in (by_name, whole):
                    reply = caller.FilterReply.decode(await post(ROUTES["filter"], body), body is by_name)
                    assert len(reply.passed) == sum(each % 10 != 0 and each % 20 != 1 for each in range(count))
                echo = await median_seconds(lambda: post("/echo", by_name), 200)
                work = f"Extender filter, {count:,} nodes by name, beside an echo"
                yield Figure(work, await median_seconds(filter_after_a_bind, 200), echo)
                filtered = await median_seconds(lambda: post(ROUTES["filter"], whole), 9)
                work = f"Extender filter, {count:,} whole nodes ({len(whole) / 1e6:.0f} MB), beside `json.loads`"
                yield Figure(work, filtered, await median_seconds(loads, 9))
                yield Figure(
                    "The same, beside an echo", filtered, await median_seconds(lambda: post("/echo", whole), 9)
                )


async def addresses(scale: float) -> AsyncIterator[Figure]:
    few = round(5000 * scale)
    work = f"Extender filter and prioritize, a /16 with {10 * few:,} addresses held beside {few:,}"
    yield Figure(work, await _with_addresses_held(10 * few), await _with_addresses_held(few))


async def _with_addresses_held(count: int) -> float:
    """The seconds for one pod on 100 nodes. Each pod then holds one address more."""
    subnet, nodes = ip_network("10.1.0.0/16"), list(map(workloads.node, range(100)))
    wanted, numbers = {Settings.network_annotation: "net"}, itertools.count(1)
    offer = msgspec.json.encode(caller.offer_request(builders.pod("next", annotations=wanted), nodes, True))

    def hold_one() -> None:
        number = next(numbers)
        held = wanted | {Settings.ip_annotation: str(subnet[number])}
        extender.state.assume(builders.pod(f"pod-{number}", annotations=held, nodeName=f"node-{number % len(nodes)}"))

    async def ask(verb: str) -> bytes:
        async with session.post(f"http://{LOOPBACK}:{port}{ROUTES[verb]}", data=offer) as response:
            return await response.read()

    async def one_pod() -> None:
        hold_one()
        assert len(caller.FilterReply.decode(await ask("filter"), True).passed) == len(nodes)
        assert len(caller.read_scores(await ask("prioritize"))) == len(nodes)

    with FakeCluster(controllers="none") as cluster:
        cluster.apply(crds.PATH)
        hosts = [builders.host(name_of(node), networks=["net"]) for node in nodes]
        cluster.apply([builders.network(cidr=str(subnet)), *hosts, *nodes])
        async with HttpApi(cluster._access.endpoint()) as api, aiohttp.ClientSession() as session:
            extender = Extender(api)
            async with serve(extender.handle) as port, extender:
                await extender.catch_up()
                for _ in range(count):
                    hold_one()
                return await median_seconds(one_pod, 200)
