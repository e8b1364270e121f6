"""The time to start or fork a cluster, and its idle memory."""

import asyncio
import json
import os
import ssl
import statistics
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks import servers, workloads
from benchmarks.figures import Figure, median_seconds, resident_bytes
from fakecluster import FakeCluster
from fakecluster.runtime.credentials import certificates
from schedcore.kube.client import HttpApi
from schedcore.model.resources import PODS

_IDLE_SECONDS = 3
_TESTS = {
    "test_new_client": "A whole pytest test with a fresh cluster, a new `CoreV1Api()` and one list",
    "test_write": "The same with a create",
    "test_kubeconfig": "The same with `load_kube_config()` and a list",
    "test_own_port": "The same with `cluster.api_client()` and a list",
    "test_empty": "An empty pytest test with no cluster",
}


async def start(scale: float) -> AsyncIterator[Figure]:
    rounds = max(round(5 * scale), 1)
    starts: dict[str, list[tuple[float, int]]] = {"ours": [], "reference": [], "kmock": []}
    for _ in range(rounds):
        for name, starting in (
            ("ours", servers.ours("all")),
            ("reference", servers.reference(scheduler=True)),
            ("kmock", servers.kmock()),
        ):
            async with starting as server:
                await asyncio.sleep(_IDLE_SECONDS * scale)
                starts[name].append((server.start_seconds, resident_bytes(server.processes)))
    seconds, memory = (
        {name: statistics.median(each[i] for each in found) for name, found in starts.items()} for i in (0, 1)
    )
    fresh = statistics.median([await _fresh_cluster() for _ in range(20 * rounds)])
    tests = await _whole_tests()
    for name, work in _TESTS.items():
        yield Figure(work, tests[name], seconds["reference"])
    yield Figure("A fresh cluster outside pytest, to its first answer to a new client", fresh, seconds["reference"])
    yield Figure("The same, beside kmock", fresh, await median_seconds(_fresh_kmock, 20 * rounds))
    yield Figure("`fakecluster serve` until ready", seconds["ours"], seconds["reference"])
    yield Figure("The same, beside kmock", seconds["ours"], seconds["kmock"])
    yield Figure("Its idle memory", memory["ours"], memory["reference"], "B")
    yield Figure("The same, beside kmock", memory["ours"], memory["kmock"], "B")


async def _whole_tests() -> dict[str, float]:
    tests = Path(__file__).with_name("timed_tests.py")
    options = "-q", "-c", os.devnull, "--rootdir", str(tests.parent), "--disable-plugin-autoload"
    plugins = "-pfakecluster.testing.plugin", "-pbenchmarks.timed_tests", "-pno:cacheprovider"
    command = sys.executable, "-m", "pytest", *options, *plugins, str(tests)
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE, cwd=tests.parents[1])
    output, _ = await process.communicate()
    if process.returncode:
        raise RuntimeError(output.decode())
    return dict(json.loads(output.splitlines()[-1]))


async def _fresh_cluster() -> float:
    """For a client that has no TLS session to resume."""
    tls = ssl.create_default_context(cadata=certificates().authority_pem.decode())
    started = time.perf_counter()
    with FakeCluster() as cluster:
        async with HttpApi(cluster._access.endpoint(tls)) as api:
            await api.list(PODS)
            return time.perf_counter() - started


async def _fresh_kmock() -> None:
    from kmock import KubernetesEmulator, Server

    async with KubernetesEmulator() as emulator, Server(emulator):
        await (await emulator.get("/api/v1/pods")).read()


async def fork(scale: float) -> AsyncIterator[Figure]:
    count = round(10_000 * scale)
    objects = [
        *map(workloads.node, range(count // 10)),
        *(workloads.pod(each, "plain") for each in range(count * 9 // 10)),
    ]

    def add_one(cluster: FakeCluster) -> None:
        cluster.apply(workloads.pod(count, "plain"))
        cluster.settle(600)
        assert cluster.get("Pod", f"pod-{count}")["status"]["phase"] == "Running"

    async def forked() -> None:
        with parent.fork() as cluster:
            add_one(cluster)

    with FakeCluster() as parent:
        started = time.perf_counter()
        parent.apply(objects)
        parent.settle(600)
        load_seconds = time.perf_counter() - started
        work = f"A fork of {count:,} objects and one pod more, beside loading them afresh"
        yield Figure(work, await median_seconds(forked, 5), load_seconds)
