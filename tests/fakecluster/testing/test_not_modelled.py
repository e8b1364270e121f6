"""NotModelledWarning reaches whoever caused it."""

import warnings

import pytest

from fakecluster import FakeCluster, NotModelledWarning
from tests.support.objects import config_map, manifest
from tests.support.rest import Rest

SCALER = manifest(
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    "web",
    spec={"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
)


@pytest.mark.parametrize("source", [SCALER, [config_map(), SCALER]], ids=["one object", "several"])
def test_a_method_warns_once_at_the_line_that_called_it(frozen, source):
    with pytest.warns(NotModelledWarning, match="does not model .*HorizontalPodAutoscalers") as caught:
        frozen.apply(source)
    assert [each.filename for each in caught] == [__file__]


def test_a_client_warns_before_it_is_answered(fake):
    with pytest.warns(NotModelledWarning, match="HorizontalPodAutoscalers"):
        fake.create(SCALER)


def test_what_a_real_server_also_warns_of_is_only_a_header(fake):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert fake.post(config_map() | {"misspelt": 1}).warnings
    assert not caught


def test_an_error_filter_raises_from_the_method_or_else_from_close():
    with warnings.catch_warnings(action="error"):
        cluster = FakeCluster()
        with Rest(cluster.kubeconfig) as client:
            assert client.post(SCALER, dryRun="All").code == 201
        with pytest.raises(NotModelledWarning):
            cluster.apply(SCALER)
        with pytest.raises(NotModelledWarning):
            cluster.close()
        cluster.close()


SUITE = f"""
    import subprocess, sys
    import pytest
    from kubernetes import client, config

    SCALER = {SCALER!r}
    CREATE = '''
    from kubernetes import client, config
    config.load_kube_config()
    client.AutoscalingV2Api().create_namespaced_horizontal_pod_autoscaler("default", %r)
    ''' % SCALER

    def test_client(fake_cluster):
        exec(CREATE)

    def test_innocent(fake_cluster):
        fake_cluster.list("pods")

    def test_subprocess(fake_cluster):
        subprocess.run([sys.executable, "-c", CREATE], check=True)

    @pytest.mark.parametrize("turn", range(2))
    @pytest.mark.fake_cluster(manifests=[SCALER])
    def test_manifests(fake_cluster, turn): ...
"""


@pytest.mark.slow
def test_the_summary_names_each_test_that_caused_one(project):
    output = project(SUITE)
    assert "5 passed, 4 warnings" in output
    for name in ("test_client", "test_subprocess", "test_manifests[0]", "test_manifests[1]"):
        assert f"test_it.py::{name}\n" in output
    assert "test_innocent" not in output


@pytest.mark.slow
def test_an_error_filter_fails_each_test_that_caused_one(project):
    output = project(SUITE, "-W", "error::fakecluster.NotModelledWarning", "-rf")
    assert "2 failed, 1 passed, 2 errors" in output
    assert "FAILED test_it.py::test_client" in output
    assert "FAILED test_it.py::test_subprocess" in output
