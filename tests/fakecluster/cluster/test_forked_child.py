"""A cluster belongs to the process that made it."""

import subprocess
import sys

import pytest

PROGRAM = """
import os, sys, pytest
from kubernetes import client, config
from fakecluster import FakeCluster, FakeFleet, builders

def use_in_child():
    uses = [
        lambda: cluster.apply(builders.namespace("lost")), lambda: cluster.get("ns", "default"), cluster.add_nodes,
        lambda: cluster.list("pods"), cluster.settle, cluster.fork, lambda: cluster.explain("web"), cluster.as_default,
        lambda: cluster.save("lost.json"), lambda: cluster.load([]), lambda: cluster.clock.advance(1),
        cluster.clock.now, cluster.api_client, lambda: cluster.kubeconfig, lambda: cluster.faults,
        lambda: cluster.requests, lambda: cluster.wait_for("ns", "default"),
        faults.fail, faults.drop, faults.outage, faults.cut_watches, faults.compact, faults.clear,
        clock.now, requests.matching, requests.clear, lambda: len(requests), lambda: requests[0],
        fleet.settle, fleet.deschedule, lambda: fleet.add_member("west"), lambda: fleet.remove_member("east"),
        lambda: fleet.propagate("web"), lambda: fleet.estimators["east"].address, fleet.members["east"].add_nodes,
    ]
    for use in uses:
        with pytest.raises(RuntimeError, match="cannot be used in a forked child"):
            use()
    with FakeCluster() as own, own.as_default():
        assert len(client.CoreV1Api().list_namespace().items) == 4
    client.CoreV1Api(config.new_client_from_config(kubeconfig)).create_namespace(builders.namespace("by-child"))

with FakeCluster() as cluster, FakeFleet() as fleet, cluster.as_default():
    fleet.add_member("east")
    kubeconfig, api = cluster.kubeconfig, client.CoreV1Api(cluster.api_client())
    watch = api.list_namespace(watch=True, _preload_content=False, _request_timeout=60)
    api.list_namespace()
    faults, clock, requests = cluster.faults, cluster.clock, cluster.requests
    if not (child := os.fork()):
        use_in_child()
        sys.exit()  # It leaves the blocks, and runs the exit handlers and finalizers that it inherited.
    assert os.waitpid(child, 0)[1] == 0
    assert any(b"by-child" in line for line in watch)
    for each in (api, client.CoreV1Api(), client.CoreV1Api(config.new_client_from_config(kubeconfig))):
        assert each.read_namespace("by-child", _request_timeout=60)
    assert client.CoreV1Api(fleet.members["east"].api_client()).list_namespace(_request_timeout=60).items
"""


@pytest.mark.slow
def test_a_child_gets_a_clear_error_and_harms_nothing(tmp_path):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PROGRAM]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
    assert (result.returncode, result.stderr) == (0, "")
