"""Work grows in step with a workload's size, because controllers keep their counts from step to step."""

import random
from collections import Counter

import pytest

from benchmarks.lives import LIVES, costs
from fakecluster import FakeCluster
from fakecluster.apiserver.storage.records import Record
from fakecluster.runtime.workqueue import WorkQueue
from tests.support.objects import container, manifest, storage_class


@pytest.fixture
def work(monkeypatch):
    """Counts the objects that are decoded, and the steps of all controllers."""
    counts = Counter()

    def count(owner, name):
        plain = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: counts.update([name]) or plain(*args))

    count(Record, "load")
    count(WorkQueue, "_step")
    return counts


@pytest.mark.slow
@pytest.mark.parametrize("name", LIVES)
def test_each_further_pod_costs_the_same(work, name):
    small, middle, large = (costs(LIVES[name](size), work.total) for size in (4, 10, 22))
    for stage in small:
        early, late = (middle[stage] - small[stage]) / 6, (large[stage] - middle[stage]) / 12
        assert 0 < late <= 1.15 * early, stage


LABELS = {"app": "web"}
SELECTOR = {"selector": {"matchLabels": LABELS}}
SURGE = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
WORKLOADS = {
    "Deployment": ("apps", SELECTOR | {"replicas": 4, "minReadySeconds": 5}),
    "StatefulSet": ("apps", SELECTOR | {"replicas": 4, "minReadySeconds": 5}),
    "StatefulSet, parallel": ("apps", SELECTOR | {"replicas": 4, "podManagementPolicy": "Parallel"}),
    "DaemonSet": ("apps", SELECTOR | {"minReadySeconds": 5}),
    "DaemonSet, surging": ("apps", SELECTOR | {"updateStrategy": SURGE}),
    "Job": ("batch", {"completions": 30, "parallelism": 4, "completionMode": "Indexed", "backoffLimit": 99}),
}


def disturb(cluster, kind, rng):
    pods, nodes = ([each["metadata"]["name"] for each in cluster.list(plural)] for plural in ("pods", "nodes"))
    pod, node = rng.choice(pods or [None]), rng.choice(nodes)
    steps = [
        lambda: cluster.clock.advance(rng.choice([1, 5, 40])),
        lambda: cluster.add_nodes(1),
        lambda: cluster.patch(
            "node", node, {"spec": {"taints": rng.choice([[], [{"key": "k", "effect": "NoExecute"}]])}}
        ),
    ]
    if pod:
        steps += [
            lambda: cluster.delete("pod", pod),
            lambda: cluster.patch("pod", pod, {"metadata": {"labels": {"app": rng.choice(["web", "other"])}}}),
            lambda: getattr(cluster.kubelet.pod(pod), rng.choice(["unready", "fail", "complete", "recover"]))(),
        ]
    if kind != "Job":
        changed = {"template": {"metadata": {"annotations": {"round": str(rng.randrange(3))}}}}
        steps.append(lambda: cluster.patch(kind, "web", {"spec": changed}))
    if kind != "DaemonSet":
        size = {"parallelism" if kind == "Job" else "replicas": rng.randrange(7)}
        steps.append(lambda: cluster.patch(kind, "web", {"spec": size}))
    rng.choice(steps)()


def statuses(cluster, kind):
    return {obj["metadata"]["name"]: obj["status"] for obj in cluster.list(kind)}


@pytest.mark.slow
@pytest.mark.parametrize("name", WORKLOADS)
def test_a_controller_that_counts_anew_finds_nothing_to_change(name):
    """The controllers of a fork start from the objects alone."""
    kind, (group, spec), rng = name.partition(",")[0], WORKLOADS[name], random.Random(name)
    slow = {"fakecluster.dev/stop-after": "3s"} | ({"fakecluster.dev/exit-after": "never"} if kind == "Job" else {})
    pod = {"containers": [container()], "restartPolicy": "Never" if kind == "Job" else "Always"}
    template = {"metadata": {"labels": LABELS, "annotations": slow}, "spec": pod}
    budget = manifest("policy/v1", "PodDisruptionBudget", "web", spec=SELECTOR | {"minAvailable": 2})
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.add_nodes(3)
        cluster.apply(
            [storage_class(), budget, manifest(f"{group}/v1", kind, "web", spec=spec | {"template": template})]
        )
        for _ in range(40):
            disturb(cluster, kind, rng)
            cluster.clock.advance("11m" if kind == "Job" else 0)  # A back-off is kept in memory, as upstream.
            with cluster.fork() as fork:
                for each in (kind, "replicasets", "pods", "pdb"):
                    assert statuses(fork, each) == statuses(cluster, each)
