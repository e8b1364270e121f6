"""The Python API, and the engine behind `settle` and the clock."""

import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from kubernetes import client, watch

from fakecluster import FakeCluster
from fakecluster.controllers.replicaset.controller import ReplicaSetController
from fakecluster.kubelet import NodeRegistration
from schedcore.errors import InputError
from tests.support.extender import BY_NAMES
from tests.support.objects import config_map, container, deployment, namespace, node, pod
from tests.support.scheduling import extended
from tests.support.workloads import job, workload


@pytest.mark.slow
def test_the_official_client(fake_cluster):
    core = client.CoreV1Api(fake_cluster.api_client())
    fake_cluster.add_nodes(1)
    core.create_namespaced_pod("default", pod(containers=[container("a"), container("b")]))
    fake_cluster.settle()
    patched = core.patch_namespaced_pod("web", "default", {"spec": {"containers": [{"name": "b", "image": "new"}]}})
    assert ([each.image for each in patched.spec.containers], patched.status.phase) == (["pause", "new"], "Running")
    (event,) = watch.Watch().stream(core.list_node, timeout_seconds=1)
    assert (event["type"], event["object"].metadata.name) == ("ADDED", "node-1")


def test_apply_takes_every_form(fake_cluster, tmp_path):
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {}}}".format
    (tmp_path / "one.yaml").write_text(text("in-folder"))
    (tmp_path / "other.txt").write_text(text("by-path"))
    model = client.V1ConfigMap(metadata=client.V1ObjectMeta(name="model"), binary_data={"a": "YQ=="})
    fake_cluster.apply([tmp_path, str(tmp_path / "other.txt"), text("text"), config_map("dict"), model])
    names = [each["metadata"]["name"] for each in fake_cluster.list("ConfigMap", "default")]
    assert names == ["by-path", "dict", "in-folder", "kube-root-ca.crt", "model", "text"]
    assert fake_cluster.get("cm", "model")["binaryData"] == {"a": "YQ=="}


def test_apply_merges_into_what_exists(fake_cluster):
    fake_cluster.apply(config_map(data={"a": "1"}))
    assert fake_cluster.apply(config_map(data={"b": "2"}))[0]["data"] == {"a": "1", "b": "2"}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (
            "kind: Pod\nspec:\n  contianers: []",
            'm.yaml:9: Pod has no field "spec.contianers"; did you mean "containers"',
        ),
        ("kind: Pod\nspec:\n  containers:\n  - name: A\n    image: i", 'm.yaml:10: Pod "x" is invalid'),
        ("kind: Node\nstatus:\n  capacity: {memory: 1GB}", "m.yaml:9: Node status.capacity.memory: '1GB' is not a"),
        ("kind: Pdo", 'm.yaml:5: no matches for kind "Pdo"'),
    ],
)
def test_a_bad_file_changes_nothing(fake_cluster, tmp_path, second, message):
    head = "apiVersion: v1\nmetadata: {name: x}\n"
    (tmp_path / "m.yaml").write_text(f"{head}kind: ConfigMap\n---\n{head}{second}")
    before = fake_cluster.list("configmaps")
    with pytest.raises(InputError, match=message):
        fake_cluster.apply(tmp_path / "m.yaml")
    assert fake_cluster.list("configmaps") == before


@pytest.mark.fake_cluster(controllers="none")
def test_reading(fake_cluster):
    fake_cluster.apply([namespace("shop"), config_map(namespace="shop", labels={"a": "b"}), config_map()])
    assert [len(fake_cluster.list("cm", *where)) for where in ((), ("shop",), ("kube-system",))] == [2, 1, 0]
    assert fake_cluster.list("cm", labels="a=b") == [fake_cluster.get("ConfigMap", "settings", "shop")]
    with pytest.raises(LookupError, match="Pod default/web not found"):
        fake_cluster.get("pod", "web")
    with pytest.raises(LookupError, match='no kind "Pdo"'):
        fake_cluster.list("Pdo")


def test_it_is_thread_safe(fake_cluster):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(fake_cluster.add_nodes, [3] * 16))
    assert {each["metadata"]["name"] for each in fake_cluster.list("nodes")} == {f"node-{i + 1}" for i in range(48)}


def test_controllers_can_be_switched_off():
    with FakeCluster(controllers="all,-kubelet") as cluster:
        cluster.add_nodes()
        cluster.apply(pod())
        cluster.settle()
        placed = cluster.get("pod", "web")
    assert (placed["spec"]["nodeName"], placed["status"]["phase"]) == ("node-1", "Pending")
    with pytest.raises(InputError, match="unknown controller '-kublet'"):
        FakeCluster(controllers="all,-kublet")


EXTENDER = "extenders:\n- urlPrefix: http://127.0.0.1:1\n  "


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EXTENDER + "enableHTTPS: true", "<text>:2: extenders[0]: fakecluster calls extenders over plain HTTP only"),
        (EXTENDER + "prioritizeVerb: score", "must have a positive weight"),
        (EXTENDER + "httpTimeout: soon", "'soon' is not a duration"),
    ],
)
def test_a_scheduler_configuration_that_cannot_be_honoured_is_refused(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        FakeCluster(scheduler_config=text)


def test_a_seed_and_a_frozen_clock_repeat_a_run():
    def objects(seed):
        with FakeCluster(seed=seed, frozen_clock=True) as cluster:
            cluster.add_nodes(3)
            cluster.apply(
                [deployment(replicas=7), workload("StatefulSet", "db"), workload("DaemonSet", "agent"), job()]
            )
            cluster.kubelet.node_down("node-2")
            cluster.apply(deployment(replicas=5, requests={"cpu": 1}))
            cluster.clock.advance("1h")
            return [cluster.list(kind) for kind in ("po", "no", "ev", "deploy", "rs", "sts", "ds", "jobs", "sa", "svc")]

    assert objects(1) == objects(1) != objects(2)


def test_advancing_fires_timers_at_their_own_time(extender):
    extender.replies["filter"] = {"FailedNodes": {"a": "not yet"}}
    with FakeCluster(scheduler_config=extender.scheduler_config(), frozen_clock=True) as cluster:
        start = cluster.clock.now()
        roomy = node("a")
        roomy["status"]["allocatable"][BY_NAMES] = 1
        cluster.apply([roomy, extended(BY_NAMES)])
        cluster.settle()
        extender.replies["filter"] = {"FailedNodes": {"a": "still not"}}
        cluster.clock.advance(299)
        assert "1 not yet" in cluster.get("pod", "web")["status"]["conditions"][0]["message"]
        cluster.clock.advance(timedelta(minutes=2))
        (event,) = (each for each in cluster.list("events") if "still not" in each["message"])
        assert (event["lastTimestamp"], cluster.clock.now() - start) == ("2026-01-01T00:05:00Z", timedelta(seconds=419))
        with pytest.raises(ValueError, match="not a length of time"):
            cluster.clock.advance(-1)


def test_settle_names_a_controller_that_keeps_going(fake_cluster, monkeypatch):
    async def again(self, key):
        return 0

    monkeypatch.setattr(NodeRegistration, "reconcile", again)
    fake_cluster.add_nodes()
    with pytest.raises(TimeoutError, match=r"still working: .*NodeRegistration on node-1"):
        fake_cluster.settle(timeout=0.2)


async def test_a_controller_that_throws_fails_the_test(fake_cluster, monkeypatch):
    async def broken(self, key):
        raise ZeroDivisionError

    monkeypatch.setattr(NodeRegistration, "reconcile", broken)
    fake_cluster.add_nodes()
    with pytest.raises(ZeroDivisionError, match="Raised in NodeRegistration, reconciling node-1"):
        await fake_cluster.asettle()


def test_closing_frees_the_port_and_the_file_even_with_a_watch_open():
    with FakeCluster() as cluster:
        api = cluster.api_client()
        kubeconfig, port = Path(cluster.kubeconfig), urlsplit(api.configuration.host).port
        stream = watch.Watch().stream(client.CoreV1Api(api).list_namespace)
        next(stream)
    stream.close()
    assert not kubeconfig.parent.exists()
    socket.create_server(("127.0.0.1", port)).close()
    cluster.close()
    with pytest.raises(RuntimeError, match="the cluster is closed"):
        cluster.list("pods")


def test_the_plugin_imports_nothing_heavy():
    program = "import sys, fakecluster.testing.plugin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "pytest" in loaded
    assert not {"aiohttp", "grpc", "kubernetes", "msgspec", "trustme", "yaml"} & set(loaded)


@pytest.mark.slow
def test_a_replica_set_does_not_recount_for_every_pod(fake_cluster, monkeypatch):
    steps, reconcile = [], ReplicaSetController.reconcile
    monkeypatch.setattr(ReplicaSetController, "reconcile", lambda self, key: steps.append(key) or reconcile(self, key))
    fake_cluster.add_nodes(3)
    fake_cluster.apply(deployment(replicas=300))
    fake_cluster.settle()
    assert fake_cluster.get("deployment", "web")["status"]["readyReplicas"] == 300
    assert len(steps) < 30


def test_each_controller_writes_under_the_name_of_the_real_program(fake_cluster):
    fake_cluster.add_nodes(cpu=1)
    fake_cluster.apply(deployment(replicas=2, requests={"cpu": 1}))
    fake_cluster.settle()
    managers = {entry["manager"] for each in fake_cluster.list("pods") for entry in each["metadata"]["managedFields"]}
    assert managers == {"kube-controller-manager", "kube-scheduler", "kubelet"}
