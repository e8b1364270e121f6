import ssl

import urllib3

from fakecluster import FakeCluster
from tests.support.objects import config_map, manifest
from tests.support.rest import eventually

NAME = "kube-root-ca.crt"


def test_each_namespace_has_the_authority_of_the_server(kube):
    published = config_map(NAME, namespace="shop")
    kube.create(manifest("v1", "Namespace", "shop"))
    data = eventually(lambda: kube.get(published)["data"])
    assert list(data) == ["ca.crt"]
    with urllib3.PoolManager(ssl_context=ssl.create_default_context(cadata=data["ca.crt"])) as trusting:
        assert trusting.request("GET", f"{kube.server}/version", headers={"Authorization": kube.authorization}).json()

    kube.patch(published, {"metadata": {"annotations": None, "labels": {"kept": "yes"}}, "data": {"more": "x"}})
    eventually(lambda: kube.get(published)["data"] == data)
    metadata = kube.get(published)["metadata"]
    assert metadata["labels"] == {"kept": "yes"}
    assert metadata["annotations"]["kubernetes.io/description"].startswith("Contains a CA bundle")
    kube.delete(published)
    eventually(lambda: kube.get(published)["data"] == data)


def test_the_authority_of_a_loaded_cluster_is_replaced():
    with FakeCluster(frozen_clock=True) as cluster:
        own = cluster.get("configmap", NAME)["data"]
        cluster.load(config_map(NAME, {"ca.crt": "of another cluster"}, uid="1"))
        assert cluster.get("configmap", NAME)["data"] == own
