"""The factory gives what was asked for, also when it forks a cluster that it set up before."""

import inspect
import os
import socket
from pathlib import Path

import pytest
import yaml

from fakecluster import FakeCluster
from fakecluster.testing.factory import ClusterFactory
from schedcore.errors import InputError
from tests.support.objects import config_map, pod


def profile(name):
    header = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
    return header | {"profiles": [{"schedulerName": name}]}


def rewrite(path, obj):
    """The file's time stays, as it does within one tick of a file system's clock."""
    path.write_text(yaml.safe_dump(obj))
    os.utime(path, (1, 1))


def test_it_takes_every_option_of_a_cluster():
    ours, theirs = (inspect.signature(each).parameters for each in (ClusterFactory.__call__, FakeCluster))
    assert {name: ours[name].default for name in theirs} == {name: each.default for name, each in theirs.items()}


@pytest.mark.parametrize("set_up", [{}, {"nodes": 1}, {"manifests": config_map()}])
def test_no_option_is_dropped(fake_cluster_factory, set_up):
    for _ in range(2):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        options = {"seed": 5, "frozen_clock": True, "controllers": "none", "port": port}
        with fake_cluster_factory(**set_up, **options) as cluster:
            assert f"127.0.0.1:{port}" in Path(cluster.kubeconfig).read_text()
            assert (cluster.seed, cluster.clock.now(), cluster.list("sa")) == (5, cluster.clock.now(), [])
    with pytest.raises(InputError, match=r"not on 192\.0\.2\.1"):
        fake_cluster_factory(**set_up, host="192.0.2.1")
    with pytest.raises(TypeError, match="prot"):
        fake_cluster_factory(**set_up, prot=1)


@pytest.mark.parametrize("form", [str, Path, lambda file: file.parent, lambda file: [pod(), [file]]])
def test_a_changed_manifest_is_read_again(fake_cluster_factory, tmp_path, form):
    file = tmp_path / "settings.yaml"
    for name in ("old", "new"):
        rewrite(file, config_map(name))
        with fake_cluster_factory(manifests=form(file)) as cluster:
            assert {each["metadata"]["name"] for each in cluster.list("cm")} & {"old", "new"} == {name}
    file.unlink()
    with pytest.raises(InputError):
        fake_cluster_factory(manifests=form(file))


def test_a_new_file_in_a_folder_is_read(fake_cluster_factory, tmp_path):
    for name in ("first", "second"):
        rewrite(tmp_path / f"{name}.yaml", config_map(name))
        with fake_cluster_factory(manifests=tmp_path) as cluster:
            assert cluster.get("cm", name)


def test_a_changed_scheduler_config_is_read_again(fake_cluster_factory, tmp_path):
    for name, is_scheduled in (("default-scheduler", True), ("another-scheduler", False)):
        rewrite(tmp_path / "config.yaml", profile(name))
        with fake_cluster_factory(nodes=1, manifests=pod(), scheduler_config=tmp_path / "config.yaml") as cluster:
            assert ("nodeName" in cluster.get("pod", "web")["spec"]) == is_scheduled
