"""The parts of the kind target that need no Docker."""

import asyncio
import json
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.scenario.needs import needs
from conformance.scenario.selection import select
from conformance.subjects.embedded import Schedcore
from conformance.targets.kind.target import KindTarget
from conformance.targets.kind.translation import Translation, choose_factors
from conformance.targets.kind.tunnel import tunnel
from conformance.targets.kind.workers import Room
from conformance.targets.target import Unsupported
from fakecluster import builders
from schedcore.model import pods

TERMS = Translation({"a": "k-worker", "app": "k-worker2"}, {"cpu": 10, "memory": 4}, "pause:3")


@pytest.mark.parametrize("family", ["network-ip", "pvc-sizing", "replica-eviction"])
def test_kind_has_the_features_for_most_of_each_family(family):
    runs = [needs(each) <= KindTarget.features | Schedcore.features for each in select([family])]
    assert sum(runs) >= 0.8 * len(runs)


def test_a_pod_in_the_clusters_terms_and_back():
    pod = builders.pod("web", {"cpu": "1500m", "memory": "1Gi", "nvidia.com/gpu": "1"}, nodeName="a")
    real = TERMS.outward(pod)
    assert (real["spec"]["nodeName"], real["spec"]["containers"][0]["image"]) == ("k-worker", "pause:3")
    assert pods.requests(real) == {"cpu": 150, "memory": 256 * 2**20, "nvidia.com/gpu": 1}
    assert json.loads(TERMS.renamed(json.dumps(TERMS.inward(real)).encode())) == pod


def test_workers_are_renamed_inside_messages():
    assert TERMS.renamed(b"k-worker2: no, k-worker, k-worker3") == b"app: no, a, k-worker3"


@given(st.integers(1, 200), st.lists(st.integers(1, 400), min_size=1, max_size=5), st.integers(900, 64_000))
def test_scaling_keeps_what_fits(cpus, tenths, free):
    requests = [builders.pod("web", {"cpu": f"{each * 100}m"}) for each in tenths]
    try:
        factors = choose_factors([(Room(cpus * 1000, 0), Room(free, 0))], requests)
    except Unsupported:
        assert cpus * 1000 > free * 100
        return
    scaled = sum(pods.requests(Translation({}, factors, "").outward(each))["cpu"] for each in requests)
    assert cpus * 1000 <= free * factors["cpu"]
    assert scaled * factors["cpu"] == sum(tenths) * 100


def test_an_amount_that_would_be_rounded_is_refused():
    with pytest.raises(Unsupported, match="needs larger-nodes"):
        choose_factors([(Room(4000, 0), Room(2000, 0))], [builders.pod("web", {"cpu": "1m"})])


async def test_the_tunnel_carries_large_concurrent_exchanges():
    async def echo(reader, writer):
        writer.write(await reader.readexactly(300_000))
        await writer.drain()
        writer.close()

    async def exchange(number):
        reader, writer = await asyncio.open_connection("127.0.0.1", far)
        writer.write(bytes([number]) * 300_000)
        reply = await reader.read()
        writer.close()
        return reply

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        far = probe.getsockname()[1]
    server = await asyncio.start_server(echo, "127.0.0.1", 0)
    async with server, tunnel([], far, lambda: server.sockets[0].getsockname()[1]):
        assert await asyncio.gather(*map(exchange, range(20))) == [bytes([number]) * 300_000 for number in range(20)]


@pytest.mark.parametrize(
    ("manifest", "is_beyond_kind"),
    [
        ("{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {volumes: [null]}}", False),
        (
            "{apiVersion: x.dev/v1, kind: X, metadata: {name: a}, spec: {template: {spec: {volumes: 3}}}, status: 1}",
            False,
        ),
        ("{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {initContainers: [{name: a}]}}", True),
        ("{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {tolerations: [{operator: Exists}]}}", True),
        ("{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {unschedulable: true}}", False),
        ("{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 1}}}", True),
    ],
)
def test_what_needs_simulated_nodes(write_scenario, manifest, is_beyond_kind):
    steps = f"cluster: {{nodes: [a]}}\nsteps:\n  - apply: [{manifest}]\n    expect: {{absent: [{manifest}]}}"
    assert ("simulated-nodes" in needs(select([str(write_scenario(steps))])[0])) == is_beyond_kind
