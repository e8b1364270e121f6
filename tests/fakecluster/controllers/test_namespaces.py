from tests.support.objects import manifest, namespace
from tests.support.rest import eventually


def test_a_namespace_keeps_a_default_account(kube):
    account = manifest("v1", "ServiceAccount", "default", {"namespace": "shop"})
    kube.create(namespace("shop"))
    first = eventually(lambda: kube.get(account))
    kube.delete(account)
    assert eventually(lambda: kube.get(account))["metadata"]["uid"] != first["metadata"]["uid"]
