"""Tests as users write them, and a plugin that prints the median time of each, with its set-up and teardown."""

import json
import statistics
import time
from collections import defaultdict

import pytest
from kubernetes import client, config

_SECONDS = defaultdict(list)
pytestmark = pytest.mark.parametrize("round_", range(200))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    started = time.perf_counter()
    result = yield
    _SECONDS[item.originalname].append(time.perf_counter() - started)
    return result


def pytest_unconfigure():
    print(json.dumps({name: statistics.median(times) for name, times in _SECONDS.items()}))


def test_empty(round_):
    pass


def test_new_client(fake_cluster, round_):
    assert client.CoreV1Api().list_namespaced_pod("default").items == []


def test_write(fake_cluster, round_):
    assert client.CoreV1Api().create_namespaced_config_map("default", {"metadata": {"name": "settings"}}).metadata.uid


def test_kubeconfig(fake_cluster, round_):
    config.load_kube_config()
    assert client.CoreV1Api().list_namespaced_pod("default").items == []


def test_own_port(fake_cluster, round_):
    assert client.CoreV1Api(fake_cluster.api_client()).list_namespaced_pod("default").items == []
