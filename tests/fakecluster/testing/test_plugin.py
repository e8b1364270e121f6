"""The fixtures, as a project outside uses them."""

import shutil

import pytest

from tests.support.commands import ROOT
from tests.support.objects import config_map, pod


@pytest.mark.slow
def test_markers_outweigh_the_ini_file_and_forks_share_nothing(project, tmp_path):
    (tmp_path / "pytest.ini").write_text(
        "[pytest]\nfake_cluster_nodes = 2\nfake_cluster_manifests = web.yaml\nfake_cluster_seed = 7"
    )
    shutil.copy(ROOT / "examples/first_test/deploy/web.yaml", tmp_path)
    output = project("""
        import pytest

        uids = set()

        @pytest.mark.parametrize("turn", range(2))
        def test_ini(fake_cluster, turn):
            assert (len(fake_cluster.list("nodes")), len(fake_cluster.list("pods")), fake_cluster.seed) == (2, 5, 7)
            uids.add(fake_cluster.get("deploy", "web")["metadata"]["uid"])
            assert len(uids) == 1
            fake_cluster.add_nodes(1)

        @pytest.mark.fake_cluster(nodes={"count": 1, "cpu": 9}, controllers="none")
        def test_marker(fake_cluster):
            assert fake_cluster.get("node", "node-1")["status"]["capacity"]["cpu"] == "9"
            assert (len(fake_cluster.list("deploy")), fake_cluster.list("pods")) == (1, [])

        @pytest.mark.fake_cluster(node=1)
        def test_misspelt(fake_cluster): ...

        @pytest.mark.fake_cluster(manifests="gone.yaml")
        def test_missing(fake_cluster): ...
    """)
    assert "3 passed, 2 errors" in output
    assert "takes only these keywords" in output
    assert "gone.yaml: cannot read it" in output


@pytest.mark.slow
def test_the_report_of_a_failure(project):
    output = project("""
        from kubernetes.client import CoreV1Api
        from fakecluster import builders

        def test_it(fake_cluster):
            fake_cluster.add_nodes(1)
            fake_cluster.settle()
            CoreV1Api(fake_cluster.api_client()).create_namespaced_pod("default", builders.pod(requests={"cpu": "9"}))
            fake_cluster.settle()
            fake_cluster.wait_for("pod", "web", {"status": {"phase": "Running"}}, timeout=0)
    """)
    for part in (
        "-  phase: Running",
        "+  phase: Pending",
        "default/web: 0/1 nodes are available: 1 Insufficient cpu",
        "Warning FailedScheduling Pod/web",
        "POST /api/v1/namespaces/default/pods: 201",
        "Seed: 0",
    ):
        assert part in output


def test_waiting(fake_cluster):
    fake_cluster.apply([pod(), config_map(finalizers=["example.com/keep"])])
    assert fake_cluster.wait_for("pod", "web", {"spec": {"nodeName": None, "containers": [{"name": "app"}]}})["kind"]
    fake_cluster.wait_until_gone("pod", "other")
    with pytest.raises(AssertionError, match="it does not exist"):
        fake_cluster.wait_for("pod", "other", timeout=0)
    with pytest.raises(AssertionError, match=r"\+\(no object\)"):
        fake_cluster.wait_for("pod", "other", {"spec": {"nodeName": "a"}}, timeout=0)
    with pytest.raises(AssertionError, match=r"\+.*name: app"):
        fake_cluster.wait_for("pod", "web", {"spec": {"containers": []}}, timeout=0)
    with pytest.raises(AssertionError, match=r"example\.com/keep"):
        fake_cluster.wait_until_gone("cm", "settings", timeout=0)


def test_a_run_without_our_fixtures_imports_nothing_heavy(project):
    assert "1 passed" in project("""
        import sys

        def test_it():
            assert "fakecluster.testing.plugin" in sys.modules
            assert not {"aiohttp", "grpc", "kubernetes", "msgspec", "re2", "trustme", "yaml"} & set(sys.modules)
    """)


@pytest.mark.slow
def test_a_thousand_clusters_leave_nothing_behind(project):
    output = project("""
        import gc, threading, psutil, pytest
        from fakecluster import builders

        readings = []

        @pytest.mark.fake_cluster(nodes=1)
        @pytest.mark.parametrize("turn", range(1000))
        def test_it(fake_cluster, turn):
            fake_cluster.apply(builders.pod(f"web-{turn}"))
            fake_cluster.settle()
            assert [pod["metadata"]["name"] for pod in fake_cluster.list("pods")] == [f"web-{turn}"]
            if turn in (100, 999):
                gc.collect()
                homes = (str(type(each).__module__) for each in gc.get_objects())
                ours = sum(home.startswith(("fakecluster", "schedcore")) for home in homes)
                process = psutil.Process()
                readings.append((threading.active_count(), process.num_fds(), ours, process.memory_info().rss))

        def test_the_readings():
            early, late = readings
            assert late[:3] == early[:3]
            assert late[3] - early[3] < 20 * 2**20  # pytest keeps three reports for each test.
    """)
    assert "1001 passed" in output, output


@pytest.mark.real
def test_the_same_tests_on_the_real_control_plane(project, tmp_path):
    for name in ("operator", "scheduler", "retries"):
        shutil.copytree(ROOT / "examples" / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    text = """
        import pytest

        def test_it_is_real(fake_cluster):
            fake_cluster.wait_for("cm", "kube-root-ca.crt")

        def test_fleet(fake_fleet): ...

        @pytest.mark.fake_cluster(frozen_clock=True)
        def test_frozen(fake_cluster): ...
    """
    output = project(text, "--cluster-target", "local")
    assert "3 passed, 8 skipped" in output, output
    for what in ("faults", "fake_fleet", "the option frozen_clock"):
        assert f"only the fake cluster has {what}" in output
