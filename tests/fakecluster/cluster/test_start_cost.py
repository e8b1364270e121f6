"""What a new cluster and a fork put off or share, counted; and that nobody can tell."""

import os
import subprocess
import sys

import pytest
from kubernetes.client import CoreV1Api

from fakecluster import FakeCluster, builders
from fakecluster.apiserver.registry import catalog
from fakecluster.cluster import components, instance, listener
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.credentials import certificates
from fakecluster.runtime.manager import Manager
from fakecluster.scheduler.config import SchedulerConfig
from schedcore.inventory import crds

WORKLOADS = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: once, image: once}]}}}
"""


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


def started(cluster):
    return {queue.name for queue in cluster._manager._own}


def history(cluster):
    """Every write that some work leads to, in order and byte for byte."""
    with cluster:
        changes = []
        cluster._instance.server.store.listen_all(lambda change, old, new: changes.append(change))
        cluster.apply(builders.namespace("other"))
        cluster.add_nodes(2)
        cluster.apply(WORKLOADS)
        cluster.settle()
        cluster.delete("node", "node-1")
        cluster.delete("namespace", "other")
        cluster.clock.advance("10m")
        return changes


def test_a_cluster_starts_only_the_controllers_that_its_writes_concern():
    FakeCluster().close()
    with FakeCluster() as cluster:
        assert len(cluster.list("serviceaccounts")) == 4
        cluster.settle()
        assert started(cluster) == set()
        cluster.apply({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "lock"}})
        assert "GarbageCollector" in started(cluster)
        assert not {"Scheduler", "DeploymentController"} & started(cluster)


@pytest.mark.parametrize("choice", ["all", "all,-service-account,-root-ca,-endpoints,-clusterrole-aggregation"])
async def test_no_controller_has_work_in_a_new_cluster(choice):
    manager = Manager(Timeline(frozen=True))
    async with instance.run_instance(manager, factories := components.select(choice, SchedulerConfig())) as new:
        store = new.server.store
        queues = [manager.start(factory(new.context)) for factory in factories]
        await manager.settle()
        assert store.revision == store.initial_revision
        assert [queue.name for queue in queues if queue.timers] == []
        await manager.stop()


def test_controllers_that_start_late_do_just_what_they_would_have_done(monkeypatch):
    monkeypatch.setattr(instance, "_IDLE_WHEN_NEW", {})
    first, second = FakeCluster(frozen_clock=True), FakeCluster(frozen_clock=True)
    assert len(started(first)) > 40
    assert started(second) == set()
    assert history(first) == history(second)


def test_so_do_those_of_a_fork():
    with FakeCluster(frozen_clock=True) as parent:
        parent.add_nodes(1)
        parent.apply(builders.pod("early"))
        template = parent._template()
    first, second = template.start(), template.start()
    assert len(started(second)) < 5 < 40 < len(started(first))
    assert history(first) == history(second)


def test_new_clusters_have_their_own_objects_uids_and_time():
    def account(cluster):
        return cluster.get("serviceaccount", "default")["metadata"]

    with FakeCluster(frozen_clock=True) as first, FakeCluster(frozen_clock=True) as twin, FakeCluster(seed=1) as other:
        assert account(first) == account(twin)
        assert account(first)["uid"] != account(other)["uid"]
        assert account(first)["creationTimestamp"] == "2026-01-01T00:00:00Z" != account(other)["creationTimestamp"]
        first.patch("serviceaccount", "default", {"metadata": {"labels": {"changed": "yes"}}})
        assert "labels" not in account(twin)
        assert first._token != twin._token


def test_a_fork_shares_the_resources_of_its_parents_definitions(monkeypatch):
    with FakeCluster() as parent:
        parent.apply(crds.PATH)
        parent.settle()
        served = calls_of(monkeypatch, catalog, "defined_by")
        with parent.fork() as fork:
            name = fork.list("crds")[0]["metadata"]["name"]
            assert (fork.list(name), served) == ([], [])
            fork.delete("crd", name)
            fork.settle()
            with pytest.raises(LookupError):
                fork.list(name)
        assert parent.list(name) == []


def test_the_client_of_a_later_cluster_resumes_the_tls_session():
    for _ in range(2):
        with FakeCluster() as cluster:
            response = CoreV1Api(cluster.api_client()).list_node(_preload_content=False)
            is_resumed = response.connection.sock.session_reused
            response.read()
    assert is_resumed


@pytest.mark.slow
@pytest.mark.parametrize("authorities", [None, "ours.pem"])
def test_the_command_imports_and_reads_only_what_a_cluster_needs(tmp_path, authorities):
    program = """
import atexit, os, sys
from fakecluster.cli import main

@atexit.register
def report():
    print(os.environ.get("SSL_CERT_FILE"), {"grpc", "jwt", "kubernetes", "pytest", "re2"} & set(sys.modules))
    print(sys.modules["aiohttp.connector"]._SSL_CONTEXT_VERIFIED.cert_store_stats()["x509"])

main(["run", "true"])
"""
    (tmp_path / "ours.pem").write_bytes(certificates().authority_pem)
    variables = {name: value for name, value in (os.environ | {"SSL_CERT_FILE": authorities}).items() if value}
    output = subprocess.check_output([sys.executable, "-c", program], env=variables, cwd=tmp_path, text=True)
    assert output == f"{authorities} set()\n0\n"


def test_a_cluster_listens_once_somebody_asks_for_its_address(monkeypatch):
    listeners = calls_of(monkeypatch, listener, "serve")
    with FakeCluster() as cluster:
        cluster.add_nodes(1)
        assert listeners == []
        assert len(CoreV1Api(cluster.api_client()).list_node().items) == 1
        assert cluster.kubeconfig
        assert len(listeners) == 1
