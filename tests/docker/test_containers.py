"""FakeClusterContainer, and an extender that is given as an image."""

import os
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from kubernetes import config
from kubernetes.client import CoreV1Api

from schedcore.errors import InputError
from tests.support.commands import ROOT, run
from tests.support.objects import pod
from tests.support.rest import eventually

pytestmark = pytest.mark.docker


def docker(*arguments):
    return subprocess.run(["docker", *map(str, arguments)], capture_output=True, text=True, check=True).stdout


def leftovers():
    label = "--filter=label=org.testcontainers=true"
    return docker("ps", "--all", "--quiet", label) + docker("network", "ls", "--quiet", label)


def test_the_example_reaches_the_fake_from_another_container(monkeypatch):
    monkeypatch.setenv("IMAGE_UNDER_TEST", os.environ["FAKECLUSTER_BASE_IMAGE"])
    runpy.run_path(ROOT / "examples/container/in_containers.py")
    assert leftovers() == ""


def test_this_machine_reaches_it_too():
    from fakecluster.testing import FakeClusterContainer

    with FakeClusterContainer(nodes=1) as cluster, config.new_client_from_config(cluster.kubeconfig) as client:
        path, core = Path(cluster.kubeconfig), CoreV1Api(client)
        core.create_namespaced_pod("default", pod())
        assert eventually(lambda: core.read_namespaced_pod("web", "default").spec.node_name) == "node-1"
        client.rest_client.pool_manager.clear()
    assert not path.exists()


def test_a_container_that_does_not_start_says_why():
    from fakecluster.testing import FakeClusterContainer

    with pytest.raises(InputError, match="no-such-controller"), FakeClusterContainer(controllers="no-such-controller"):
        pass
    assert leftovers() == ""


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    shutil.copy(ROOT / "examples/extender/plain_extender.py", folder)
    (folder / "Dockerfile").write_text(
        f"FROM {os.environ['FAKECLUSTER_BASE_IMAGE']}\nCOPY plain_extender.py /\nUSER 65532\nEXPOSE 8897\n"
        'CMD python /plain_extender.py "$KUBECONFIG" 8897\n'
    )
    return docker("build", "--quiet", folder).strip()


@pytest.mark.parametrize("arguments", [[], ["--extender-args=python /plain_extender.py {kubeconfig} {port}"]])
def test_an_extender_in_an_image(image, arguments):
    names = "network-ip/by-name", "pvc-sizing/fits", "network-ip/address-in-use"
    result = run("conformance", "run", *names, "--extender-image", image, *arguments, "--timeout=30")
    verdicts = r"core: 2 of \d+ run, passed; hardened: 1 of \d+ run, failed\n2 passed, 1 failed"
    assert re.search(verdicts, result.stdout), result.stdout + result.stderr
    assert '"POST /k8s/predicates HTTP/1.1" 200' in result.stdout
    assert leftovers() == ""


def test_an_image_that_exits_or_is_missing(image):
    result = run("conformance", "run", "network-ip/by-id", "--extender-image", image, "--extender-args=ls /nowhere")
    assert result.returncode == 1
    assert "it exited with code 2" in result.stdout
    assert "cannot access '/nowhere'" in result.stdout
    result = run("conformance", "run", "network-ip/by-id", "--extender-image", "Not An Image")
    assert (result.returncode, result.stdout) == (2, "")
    assert "cannot get the image Not An Image" in result.stderr
