import pytest
from counter import increment
from kubernetes.client import ApiException

VISITS = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "visits"}, "data": {"count": "0"}}
pytestmark = pytest.mark.fake_cluster(manifests=VISITS)


def test_conflicts_are_retried(fake_cluster):
    fake_cluster.faults.fail(409, verb="update", resource="configmaps", times=2)
    increment("visits")
    assert fake_cluster.get("cm", "visits")["data"] == {"count": "1"}
    assert [request.code for request in fake_cluster.requests.matching("update")] == [409, 409, 200]


def test_a_refusal_is_not(fake_cluster):
    fault = fake_cluster.faults.fail(403, verb="update", resource="configmaps", times=None)
    with pytest.raises(ApiException):
        increment("visits")
    assert fault.hits == 1
