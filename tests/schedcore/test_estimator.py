import asyncio

import grpc
import pytest

from fakecluster import FakeCluster
from schedcore.estimator.client import Estimators
from schedcore.estimator.server import serve_estimator
from schedcore.estimator.unschedulable import FOLLOWED, EstimateError, Estimator
from schedcore.estimator.wire import Question, Workload
from schedcore.kube.cache import Cache
from schedcore.model.objects import key_of
from schedcore.model.resources import PODS
from tests.support.objects import deployment
from tests.support.services import connect

WEB = Workload("apps/v1", "Deployment", "default", "web")
METHOD = "/github.com.karmada_io.karmada.pkg.estimator.service.Estimator/GetUnschedulableReplicas"
# Written from the field numbers: cluster, a reference of four strings, and 300 s as a varint of nanoseconds.
REQUEST = b"\x0a\x04east\x12\x23\x0a\x07apps/v1\x12\x0aDeployment\x1a\x07default\x22\x03web\x18\x80\xf0\x92\xcb\xdd\x08"


def test_the_request_on_the_wire():
    assert Question("east", WEB, 300).encode() == REQUEST


@pytest.mark.parametrize(("count", "reply"), [(3, b"\x08\x03"), (0, b"")])
async def test_the_server_on_the_wire(count, reply):
    asked = []
    async with serve_estimator(lambda question: asked.append(question) or count) as port:
        with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
            assert await asyncio.to_thread(channel.unary_unary(METHOD), REQUEST) == reply
    assert asked == [Question("east", WEB, 300)]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (Question("west", WEB, 0), "UNKNOWN: cluster name does not match, got: west, desire: east"),
        (Question("east", None, 0), "UNKNOWN: resource is nil"),
        (Question("east", WEB._replace(kind="Job"), 0), "UNKNOWN: kind(Job) of workload(default/web) is not supported"),
        (Question("east", WEB._replace(name="é"), 0), 'UNKNOWN: deployments.apps "é" not found'),
        (Question("north", WEB, 0), "cluster north does not exist in estimator cache"),
    ],
)
async def test_errors(fake_cluster, question, message):
    async with (
        connect(fake_cluster) as api,
        Cache(api, FOLLOWED) as cache,
        serve_estimator(Estimator(cache, "east").unschedulable_replicas) as port,
    ):
        addresses = dict.fromkeys(("east", "west"), f"127.0.0.1:{port}")
        with Estimators(addresses, timeout=30) as estimators, pytest.raises(EstimateError) as raised:
            await estimators.ask(question)
    assert str(raised.value) == message


@pytest.mark.parametrize(
    ("change", "threshold", "count"),
    [
        ({}, 59, 2),
        ({}, 60, 0),
        ({"lastTransitionTime": "2026-01-01T00:01:00Z"}, -1, 1),
        ({"lastTransitionTime": None}, 0, 1),
        ({"reason": "SchedulerError"}, 0, 1),
        ({"status": "Unknown"}, 0, 1),
    ],
)
async def test_which_pods_count(change, threshold, count):
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.apply(deployment(replicas=2))
        cluster.clock.advance("1m")
        first = cluster.list("pods")[0]
        async with connect(cluster) as api, Cache(api, FOLLOWED) as cache:
            conditions = [first["status"]["conditions"][0] | change]
            await api.patch(PODS, key_of(first), {"status": {"conditions": conditions}}, "status")
            await cache.catch_up()
            estimator = Estimator(cache, "east", cluster.clock.now().timestamp)
            assert estimator.unschedulable_replicas(Question("east", WEB, threshold)) == count
