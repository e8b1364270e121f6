"""How clients and programs are led to a cluster."""

import os

import pytest
from kubernetes import client, config

from fakecluster import FakeCluster
from fakecluster.cluster import environment
from tests.support.decoy import Decoy
from tests.support.objects import config_map


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY"])
def test_loopback_goes_through_no_proxy(monkeypatch, variable):
    with Decoy() as proxy, FakeCluster() as cluster:
        monkeypatch.setenv(variable, proxy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "example.com")
        assert client.CoreV1Api(cluster.api_client()).list_namespace().items
        with cluster.as_default(), client.ApiClient() as bare, config.new_client_from_config() as loaded:
            assert client.CoreV1Api(bare).list_namespace().items
            assert client.CoreV1Api(loaded).list_namespace().items
        assert (proxy.connections, os.environ["NO_PROXY"]) == (0, "example.com")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ["127.0.0.1", "127.0.0.1"]),
        ({"NO_PROXY": "a,b"}, ["a,b,127.0.0.1", "a,b,127.0.0.1"]),
        ({"no_proxy": "a", "NO_PROXY": "b"}, ["a,127.0.0.1", "b,127.0.0.1"]),
        ({"no_proxy": "*"}, ["*", None]),
    ],
)
def test_the_hosts_that_bypass_a_proxy_are_kept(given, expected):
    variables = environment.environment("kubeconfig", given | {"HTTPS_PROXY": "http://127.0.0.1:1"})
    assert [variables.get("no_proxy"), variables.get("NO_PROXY")] == expected


def test_outside_pytest_a_client_stays_with_the_cluster_of_its_block(monkeypatch):
    monkeypatch.delitem(environment.ROUTERS, os.getpid())
    before = dict(os.environ), config.KUBE_CONFIG_DEFAULT_LOCATION, client.Configuration._default
    with FakeCluster() as outer, FakeCluster() as inner:
        with outer.as_default():
            with inner.as_default():
                assert os.environ["KUBECONFIG"] == inner.kubeconfig
                of_inner = client.ApiClient()
            of_outer = config.new_client_from_config()
        for name, cluster, api in (("inner", inner, of_inner), ("outer", outer, of_outer)):
            with api:
                client.CoreV1Api(api).create_namespaced_config_map("default", config_map(name))
            assert cluster.get("cm", name)
    assert (dict(os.environ), config.KUBE_CONFIG_DEFAULT_LOCATION, client.Configuration._default) == before
