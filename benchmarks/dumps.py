"""The cost of reading a dump of a cluster, beside that of `json.load` alone."""

import json
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import servers
from benchmarks.figures import Figure
from fakecluster import FakeCluster, builders
from schedcore.model.objects import Obj, name_of, uid_of

_REPLICAS = 47
_KINDS = ("Node", "Deployment", "ReplicaSet", "Pod")
_PARSE = "import json, sys; json.load(open(sys.argv[1]))"


class _Usage(NamedTuple):
    seconds: float
    peak_bytes: float


def write_dump(path: Path, count: int) -> None:
    """As `kubectl get -o json` prints it. Every fifty objects are a node, and a Deployment with its running pods."""
    with FakeCluster() as cluster:
        cluster.apply(builders.node("node-0", cpu="32", memory="128Gi"))
        cluster.apply(builders.deployment("app-0", _REPLICAS, {"cpu": "250m", "memory": "256Mi"}))
        cluster.settle()
        originals = [obj for kind in _KINDS for obj in cluster.list(kind)]
    for obj in originals:
        del obj["metadata"]["managedFields"]
    items = [obj for number in range(count // len(originals)) for obj in _copies(originals, number)]
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=4))


def _copies(originals: list[Obj], number: int) -> Iterator[Obj]:
    """With names, UIDs and addresses of their own. No two Deployments have the same pod spec."""
    text = json.dumps(originals).replace("node-0", f"node-{number}").replace("app-0", f"app-{number}")
    for uid in map(uid_of, originals):
        text = text.replace(uid, f"{number:08x}{uid[8:]}")
    for place, obj in enumerate(json.loads(text.replace('"256Mi"', f'"{256 + number}Mi"'))):
        if obj["kind"] == "Pod":
            address = f"10.{number // 256}.{number % 256}.{place}"
            obj["status"] |= {"podIP": address, "podIPs": [{"ip": address}]}
        yield obj


async def dumps(scale: float) -> AsyncIterator[Figure]:
    count = round(10_000 * scale)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "dump.json")
        write_dump(path, count)
        dump = f"{count:,} objects ({path.stat().st_size / 1e6:.0f} MB)"
        parsing = await _usage(sys.executable, "-c", _PARSE, str(path))
        with FakeCluster() as cluster:
            started = time.process_time()
            cluster.load(path)
            loaded = time.process_time()
            cluster.settle(600)
            yield Figure(f"CPU for `load` of {dump}, beside `json.load`", loaded - started, parsing.seconds)
            yield Figure("The same until the cluster has settled", time.process_time() - started, parsing.seconds)
            pod = name_of(cluster.list("Pod")[0])
        for command, subject in (("explain", pod), ("drain", "node-0")):
            usage = await _usage(str(Path(sys.executable).with_name("schedcore")), command, subject, f"--from={path}")
            yield Figure(f"CPU for `schedcore {command}` on it", usage.seconds, parsing.seconds)
            yield Figure("Its peak memory", usage.peak_bytes, parsing.peak_bytes, "B")


async def _usage(*command: str) -> _Usage:
    """The median of three runs."""
    runs = []
    for _ in range(3):
        async with servers.program("benchmarks.usage", *command) as (_, line):
            runs.append(_Usage(*map(float, line.split())))
    return sorted(runs)[1]
