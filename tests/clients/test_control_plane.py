"""Kubernetes' own scheduler and controller manager, with their default settings, in place of ours."""

from contextlib import contextmanager

import pytest

from fakecluster.real.workspace import Workspace
from tests.support.binaries import require_real
from tests.support.objects import config_map, deployment, manifest, namespace, pod
from tests.support.rest import eventually

pytestmark = pytest.mark.real


@contextmanager
def attached(name, cluster, *flags):
    with Workspace() as workspace:
        workspace.spawn(name, [require_real()[name], f"--kubeconfig={cluster.kubeconfig}", "--secure-port=0", *flags])
        try:
            yield
        except AssertionError as error:
            error.add_note(workspace.log_tail(name))
            raise


def test_kube_scheduler(serve):
    with serve("--controllers=all,-scheduler") as cluster, attached("kube-scheduler", cluster):
        cluster.create(deployment(replicas=4, requests={"cpu": 3}))
        eventually(lambda: cluster.get(deployment())["status"]["readyReplicas"] == 3)
        assert len({each["spec"].get("nodeName") for each in cluster.list(pod())}) == 4
        event = manifest("v1", "Event", "")
        eventually(lambda: "3 Insufficient cpu" in str(cluster.list(event, fieldSelector="reason=FailedScheduling")))


def test_kube_controller_manager(serve):
    plugins = "--flex-volume-plugin-dir=plugins"
    with serve("--controllers=scheduler,kubelet") as cluster, attached("kube-controller-manager", cluster, plugins):
        cluster.create(deployment(), namespace("shop"), config_map(namespace="shop"))
        eventually(lambda: cluster.get(deployment())["status"]["readyReplicas"] == 3)
        cluster.patch(
            deployment(), {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "newer"}]}}}}
        )
        eventually(lambda: [each["spec"]["containers"][0]["image"] for each in cluster.list(pod())] == ["newer"] * 3)
        cluster.delete(deployment())
        cluster.delete(namespace("shop"))
        eventually(lambda: not cluster.list(pod()) and not cluster.list(manifest("apps/v1", "ReplicaSet", "")))
        eventually(lambda: not cluster.exists(namespace("shop")))
