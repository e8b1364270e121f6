"""The stable address, as the tests of this very process see it."""

import pytest
import urllib3
from kubernetes import client

from fakecluster import FakeCluster
from tests.support.objects import config_map


def names(api):
    return [
        each.metadata.name
        for each in api.list_namespaced_config_map("default", field_selector="metadata.name!=kube-root-ca.crt").items
    ]


def test_default_clients_follow_the_default_and_others_stay(fake_cluster):
    fake_cluster.apply(config_map("outer"))
    with client.ApiClient() as default, FakeCluster() as inner:
        following, staying = client.CoreV1Api(default), client.CoreV1Api(fake_cluster.api_client())
        with inner.as_default():
            assert ("outer" in names(following), "outer" in names(staying)) == (False, True)
            inner.close()
            with pytest.raises(client.ApiException, match="no test cluster is the default"):
                names(following)
        assert "outer" in names(following)


def test_a_cluster_of_the_factory_is_the_default_inside_with(fake_cluster_factory):
    with client.ApiClient() as default:
        api, cluster = client.CoreV1Api(default), fake_cluster_factory(manifests=config_map("entered"))
        with pytest.raises(client.ApiException, match="no test cluster is the default"):
            names(api)
        with cluster:
            assert "entered" in names(api)
            with FakeCluster() as chosen, chosen.as_default(), fake_cluster_factory(manifests=config_map("entered")):
                assert "entered" not in names(api)


@pytest.mark.parametrize("ending", ["leave", "close"])
def test_a_watch_ends_with_its_clusters_turn(fake_cluster_factory, ending):
    with client.ApiClient() as default, FakeCluster() as cluster:
        with cluster.as_default():
            watch = client.CoreV1Api(default).list_namespace(watch=True, _preload_content=False, _request_timeout=60)
            if ending == "close":
                cluster.close()
                with pytest.raises(urllib3.exceptions.ProtocolError):
                    watch.read()
                return
        with pytest.raises(urllib3.exceptions.ProtocolError):
            watch.read()


def test_only_the_stable_token_is_exchanged(fake_cluster):
    default = client.Configuration.get_default_copy()
    own = fake_cluster.api_client().configuration.api_key["BearerToken"]
    with urllib3.PoolManager(ca_certs=default.ssl_ca_cert) as pool:
        statuses = [
            pool.request("GET", f"{default.host}/api/v1/pods", headers=headers).status
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": own})
        ]
    assert statuses == [403, 401, 200]


def test_faults_and_the_log_see_these_requests(fake_cluster):
    fake_cluster.faults.lose_reply(verb="create")
    with client.ApiClient() as default, pytest.raises(urllib3.exceptions.ProtocolError):
        client.CoreV1Api(default).create_namespaced_config_map("default", config_map("lost"))
    assert fake_cluster.get("cm", "lost")
    assert [request.verb for request in fake_cluster.requests] == ["create"]
