"""What a seed decides stays the same, whatever else happens in the cluster."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest

from fakecluster import FakeCluster
from fakecluster.cluster import components
from fakecluster.runtime.controller import Controller, itself
from schedcore.errors import InputError
from schedcore.model.objects import name_of, uid_of
from schedcore.model.resources import NODES, PODS
from tests.support.objects import config_map, deployment, idle_pod, manifest, pod


def service(name, **spec):
    return manifest("v1", "Service", name, spec={"ports": [{"port": 80}]} | spec)


def outcome(disturb=lambda cluster: None):
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.add_nodes(5)
        disturb(cluster)
        cluster.apply([deployment("web", 3), pod() | {"metadata": {"generateName": "own-"}}, service("web")])
        cluster.settle()
        pods = [(name_of(each), uid_of(each), each["spec"]["nodeName"]) for each in cluster.list("pods", "default")]
        return pods, cluster.get("service", "web")["spec"]["clusterIP"]


class Newcomer(Controller):
    def watches(self):
        return [itself(NODES)]

    async def reconcile(self, key):
        self.rng.random()
        await self.api.create(PODS, idle_pod() | {"metadata": {"generateName": "new-", "namespace": "kube-system"}})


def test_a_new_controller_shifts_no_name_and_no_placement(monkeypatch):
    before, switches = outcome(), components.switches
    monkeypatch.setattr(components, "switches", lambda config: {"newcomer": [Newcomer]} | switches(config))
    seen = []
    assert outcome(lambda cluster: seen.extend(cluster.list("pods", "kube-system"))) == before
    assert seen


def refused_apply(cluster):
    with suppress(InputError):
        cluster.apply([pod("fine"), service("fine"), pod("Not valid")])


@pytest.mark.parametrize(
    "disturb", [lambda cluster: cluster.explain(pod()), lambda cluster: cluster.apply(config_map()), refused_apply]
)
def test_other_calls_shift_nothing(disturb):
    assert outcome(disturb) == outcome()


def test_apply_writes_nothing_when_a_later_object_clashes_with_what_an_earlier_one_drew():
    with FakeCluster() as cluster:
        (first,) = cluster.apply([service("a")])
    with FakeCluster() as cluster:
        with pytest.raises(InputError, match="already allocated"):
            cluster.apply([service("a"), service("b", clusterIP=first["spec"]["clusterIP"])])
        assert list(map(name_of, cluster.list("services", "default"))) == ["kubernetes"]


def test_concurrent_advances_add_up():
    with FakeCluster(frozen_clock=True) as cluster, ThreadPoolExecutor(4) as threads:
        cluster.add_nodes(1)
        cluster.apply(pod())
        cluster.settle()
        cluster.kubelet.pod("web").crash_loop()
        start = cluster.clock.now()
        list(threads.map(cluster.clock.advance, ["10m"] * 8))
        assert cluster.clock.now() - start == timedelta(minutes=80)
