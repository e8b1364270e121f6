"""The life of a workload of any size: it is created, updated and deleted, at a pace of one pod at a time or faster.

The tests count the work of the same lives that the benchmarks time.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from fakecluster import FakeCluster, builders
from schedcore.model.objects import Obj
from schedcore.model.resources import CRDS

_LABELS = {"app": "web"}
_SELECTOR = {"matchLabels": _LABELS}
_SETTLE_SECONDS = 3600
_HELD = {f"fakecluster.dev/{step}-after": "never" for step in ("start", "exit", "stop")}
_ONE_AT_A_TIME = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
_COMPANIONS = [
    builders.manifest("policy/v1", "PodDisruptionBudget", "web", spec={"selector": _SELECTOR, "maxUnavailable": 1}),
    builders.manifest("v1", "Service", "web", spec={"selector": _LABELS, "ports": [{"port": 80}]}),
    builders.manifest("v1", "ResourceQuota", "web", spec={"hard": {"pods": "1M"}}),
]


def _workload(kind: str, image: str, is_held: bool, pod: Obj | None = None, **spec: object) -> Obj:
    metadata = {"labels": _LABELS, "annotations": _HELD if is_held else {}}
    template = {"metadata": metadata, "spec": {"containers": [builders.container(image=image)], **(pod or {})}}
    group, selector = ("batch", {}) if kind == "Job" else ("apps", {"selector": _SELECTOR})
    return builders.manifest(f"{group}/v1", kind, "web", spec={"template": template, **selector, **spec})


def _let_go(cluster: FakeCluster, step: str, is_due: Callable[[Obj], object]) -> None:
    """Let the held pods take a step, one after the other."""
    while due := list(filter(is_due, cluster.list("pods"))):
        for pod in due:
            released = {"metadata": {"annotations": {f"fakecluster.dev/{step}-after": "0s"}}}
            cluster.patch("pod", pod["metadata"]["name"], released, namespace=pod["metadata"]["namespace"])
            cluster.settle(_SETTLE_SECONDS)


def _life(
    kind: str, spec: Callable[[int], Obj], size: int, *, is_held: bool = False, extra: object = ()
) -> Iterator[str]:
    """Yields the name of each stage as it begins, and an empty one at the end."""
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.add_nodes(size if kind == "DaemonSet" else size // 50 + 2)
        cluster.apply([builders.storage_class(), extra])
        cluster.settle(_SETTLE_SECONDS)
        for stage, image in (("create", "web:1"), ("update", "web:2"))[: 1 if kind == "Job" else 2]:
            yield stage
            cluster.apply(_workload(kind, image, is_held, **spec(size)))
            cluster.settle(_SETTLE_SECONDS)
            if is_held:
                _let_go(cluster, "stop", lambda pod: "deletionTimestamp" in pod["metadata"])
                _let_go(cluster, "start", lambda pod: pod["status"]["phase"] == "Pending")
                _let_go(cluster, "exit", lambda pod: kind == "Job" and pod["status"]["phase"] == "Running")
            cluster.clock.advance(3 * size * spec(size).get("minReadySeconds", 0))
            done = ("Succeeded" if kind == "Job" else "Running", image)
            assert [
                (pod["status"]["phase"], pod["spec"]["containers"][0]["image"]) for pod in cluster.list("pods")
            ] == [done] * size
        yield "delete"
        cluster.delete(kind, "web")
        cluster.settle(_SETTLE_SECONDS)
        _let_go(cluster, "stop", bool)
        yield ""


def _job(size: int, **spec: object) -> Obj:
    return {"completions": size, "pod": {"restartPolicy": "Never"}, **spec}


def _stateful_set(size: int, **spec: object) -> Obj:
    claim = builders.claim("data", "1Mi")
    return {"replicas": size, "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim["spec"]}], **spec}


def _deployment(size: int, **spec: object) -> Obj:
    return {"replicas": size, **spec}


def _definitions(size: int) -> Iterator[str]:
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    common = {"group": "example.com", "scope": "Cluster", "versions": [version]}
    names = {f"k{number}s.example.com": {"kind": f"K{number}", "plural": f"k{number}s"} for number in range(size)}
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.settle()
        for stage, more in (("create", {}), ("update", {"categories": ["all"]})):
            yield stage
            specs = {name: common | {"names": each | more} for name, each in names.items()}
            cluster.apply([builders.manifest(CRDS.api_version, CRDS.kind, name, spec=specs[name]) for name in specs])
        yield "delete"
        for name in names:
            cluster.delete("crd", name)
        assert not cluster.list("crd")
        yield ""


LIVES: dict[str, Callable[[int], Iterator[str]]] = {
    "definitions of one group": _definitions,
    "a Deployment": partial(_life, "Deployment", _deployment),
    "a Deployment, one pod at a time": partial(_life, "Deployment", partial(_deployment, strategy=_ONE_AT_A_TIME)),
    "a Deployment with minReadySeconds, a budget, a Service and a quota": partial(
        _life, "Deployment", partial(_deployment, strategy=_ONE_AT_A_TIME, minReadySeconds=1), extra=_COMPANIONS
    ),
    "a Deployment that is recreated, with slow pods": partial(
        _life, "Deployment", partial(_deployment, strategy={"type": "Recreate"}), is_held=True
    ),
    "a StatefulSet": partial(_life, "StatefulSet", _stateful_set),
    "a parallel StatefulSet": partial(_life, "StatefulSet", partial(_stateful_set, podManagementPolicy="Parallel")),
    "a DaemonSet": partial(_life, "DaemonSet", lambda size: {}),
    "a DaemonSet that surges": partial(_life, "DaemonSet", lambda size: {"updateStrategy": _ONE_AT_A_TIME}),
    "a Job": partial(_life, "Job", _job),
    "an Indexed Job": partial(_life, "Job", partial(_job, completionMode="Indexed")),
    "a parallel Job, with slow pods": partial(_life, "Job", lambda size: _job(size, parallelism=size), is_held=True),
}


def costs(life: Iterator[str], meter: Callable[[], float]) -> dict[str, float]:
    """How much the meter moves in each stage."""
    readings = [(stage, meter()) for stage in life]
    return {stage: after - before for (stage, before), (_, after) in pairwise(readings)}
