"""The stable address, as the tests of this very process see it."""

import multiprocessing
import sys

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


def connection_of(api_client):
    """The local end of the connection that serves this client's next request."""
    response = client.CoreV1Api(api_client).list_namespace(_preload_content=False)
    local = response.connection.sock.getsockname()
    response.read()
    return local


def test_new_clients_of_new_clusters_need_no_new_connection_and_no_listener(fake_cluster_factory):
    connections = set()
    for name in ("first", "second", "third"):
        with fake_cluster_factory() as cluster, cluster.as_default(), client.ApiClient() as default:
            cluster.apply(config_map(name))
            assert names(client.CoreV1Api(default)) == [name]
            connections.add(connection_of(default))
            assert cluster._instance.listener._access is None
    assert len(connections) == 1


def test_a_shared_connection_carries_no_credential(fake_cluster):
    stranger = client.Configuration.get_default_copy()
    stranger.api_key = dict.fromkeys(stranger.api_key, "Bearer wrong")
    assert names(client.CoreV1Api()) == []
    with pytest.raises(client.ApiException, match="Unauthorized"):
        names(client.CoreV1Api(client.ApiClient(stranger)))


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_child_opens_connections_of_its_own(fake_cluster):
    parents = connection_of(client.ApiClient())
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(connection_of(client.ApiClient()) == parents)
    )
    child.start()
    child.join()
    assert (child.exitcode, connection_of(client.ApiClient())) == (0, parents)


def test_a_change_to_the_default_configuration_ends_with_its_cluster(fake_cluster_factory):
    with fake_cluster_factory() as cluster, cluster.as_default():
        client.Configuration.get_default().api_key.clear()
    with fake_cluster_factory() as cluster, cluster.as_default():
        assert names(client.CoreV1Api()) == []
