"""When the scheduler acts and how much it looks at, which takes a frozen clock or a count of its attempts to see."""

import os
import subprocess
import sys

import pytest

from fakecluster import FakeCluster
from fakecluster.scheduler import scheduler
from fakecluster.scheduler.sampling import sample_size
from tests.support.commands import ROOT
from tests.support.extender import UNCOUNTED
from tests.support.objects import claim, config_map, node, pod, storage_class
from tests.support.rules import ZONE, member, near, term
from tests.support.scheduling import extended


@pytest.fixture
def attempts(monkeypatch):
    """The name of the pod of each scheduling cycle."""
    names, cycle = [], scheduler.Cycle
    monkeypatch.setattr(
        scheduler, "Cycle", lambda obj, *rest: names.append(obj["metadata"]["name"]) or cycle(obj, *rest)
    )
    return names


@pytest.mark.parametrize(
    ("change", "retried"),
    [
        pytest.param(config_map(), set(), id="nothing that it reads"),
        pytest.param(member("cache", "a"), set(), id="a stranger arrives"),
        pytest.param(member("db", "a"), {"lonely"}, id="company arrives"),
        pytest.param(member("relabelled", "a", "placed"), {"big", "lonely"}, id="a placed pod changes"),
        pytest.param(storage_class(), {"homeless"}, id="storage"),
        pytest.param(node("b", cpu=1), {"big", "lonely", "homeless", "picky"}, id="a node"),
    ],
)
def test_a_change_wakes_only_the_pods_that_it_could_help(attempts, change, retried):
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.apply([node("a", labels={ZONE: "east"}), member("old", "a", "placed")])
        cluster.settle()
        cluster.apply([pod("big", {"cpu": 9}), pod("lonely", affinity=near(term("db"))), claim()])
        cluster.apply([pod("homeless", claims=["data"]), pod("picky", nodeSelector={"disk": "ssd"})])
        cluster.settle()
        attempts.clear()
        cluster.apply(change)
        cluster.settle()
        assert set(attempts) == retried


def test_an_error_is_retried_ever_more_slowly(attempts, extender):
    extender.replies["filter"] = 500
    config = extender.scheduler_config() | {"podInitialBackoffSeconds": 2, "podMaxBackoffSeconds": 5}
    with FakeCluster(frozen_clock=True, scheduler_config=config) as cluster:
        cluster.add_nodes()
        cluster.settle()
        cluster.apply(extended(UNCOUNTED))
        seconds = []
        for second in range(17):
            cluster.settle()
            seconds += [second] * (len(attempts) - len(seconds))
            cluster.clock.advance(1)
        assert seconds == [0, 2, 6, 11, 16]


def test_a_pod_holds_its_room_until_its_volume_is_overdue():
    config = {"profiles": [{"pluginConfig": [{"name": "VolumeBinding", "args": {"bindTimeoutSeconds": 30}}]}]}
    with FakeCluster(frozen_clock=True, controllers="all,-provisioner", scheduler_config=config) as cluster:
        cluster.apply([node("a", cpu=1), storage_class(), claim()])
        cluster.settle()
        cluster.apply([pod("patient", {"cpu": 1}, claims=["data"]), pod("next", {"cpu": 1})])
        cluster.clock.advance(29)
        assert "nodeName" not in cluster.get("pod", "next")["spec"]
        cluster.clock.advance(1)
        (condition,) = cluster.get("pod", "patient")["status"]["conditions"]
        assert (
            condition["message"] == 'running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded'
        )
        assert cluster.get("pod", "next")["spec"]["nodeName"] == "a"


@pytest.mark.parametrize(
    ("nodes", "percent", "size"), [(100, 0, 100), (1000, 0, 420), (5000, 0, 500), (10_000, 0, 500), (1000, 70, 700)]
)
def test_the_size_of_a_sample(nodes, percent, size):
    assert sample_size(nodes, percent) == size


def test_samples_of_a_large_cluster_take_turns_and_span_the_zones(extender):
    offered = []
    extender.replies["filter"] = lambda request: (
        offered.append(request["Nodes"]["items"]) or {"Nodes": request["Nodes"]}
    )
    with FakeCluster(controllers="scheduler", scheduler_config=extender.scheduler_config()) as cluster:
        for zone in ("east", "west"):
            cluster.add_nodes(100, labels={ZONE: zone})
        cluster.apply([extended(UNCOUNTED, name, tolerations=[{"operator": "Exists"}]) for name in ("first", "second")])
        cluster.settle()
    assert [sum(each["metadata"]["labels"][ZONE] == "east" for each in sample) for sample in offered] == [50, 50]
    assert len({each["metadata"]["name"] for sample in offered for each in sample}) == 200


_A_RUN = """
from fakecluster import FakeCluster
from tests.parity.scheduler.world import World

world = World(seed=1, probe_count=40)
with FakeCluster(frozen_clock=True, scheduler_config={"profiles": world.profiles}) as cluster:
    kinds = ("Namespace", "PriorityClass", "RuntimeClass", "Node")
    cluster.apply([obj for obj in world.objects if obj["kind"] in kinds])
    for probe in world.probes:
        probe["metadata"].pop("ownerReferences", None)
        cluster.apply(probe)
    cluster.clock.advance("6m")
    print(cluster.list("pods"), cluster.list("events"))
"""


@pytest.mark.slow
def test_a_run_does_not_depend_on_the_order_of_sets():
    first, second = (
        subprocess.check_output([sys.executable, "-c", _A_RUN], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=ROOT)
        for seed in "12"
    )
    assert first == second
    assert b"Scheduled" in first
