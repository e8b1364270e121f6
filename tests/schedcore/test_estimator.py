import asyncio

import grpc
import pytest

from fakecluster import FakeCluster
from schedcore.estimator.client import Estimators
from schedcore.estimator.server import serve_estimator
from schedcore.estimator.sources import REQUIRED, follow
from schedcore.estimator.unschedulable import EstimateError, Estimator
from schedcore.estimator.wire import Assumed, Component, Demand, Question, SetDemand, Workload
from schedcore.kube.informer import Informers
from schedcore.model.objects import key_of
from schedcore.model.resources import PODS
from tests.schedcore.members import estimator_of
from tests.support.objects import deployment, node, pod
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
        (Question("east", WEB._replace(name="é"), 0), 'UNKNOWN: deployments.apps "default/é" not found'),
        (Question("north", WEB, 0), "cluster north does not exist in estimator cache"),
    ],
)
async def test_errors(fake_cluster, question, message):
    async with (
        connect(fake_cluster) as api,
        follow(api) as cache,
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
        async with connect(cluster) as api, Informers(api, REQUIRED) as cache:
            conditions = [first["status"]["conditions"][0] | change]
            await api.patch(PODS, key_of(first), {"status": {"conditions": conditions}}, "status")
            await cache.catch_up()
            estimator = Estimator(cache, "east", cluster.clock.now().timestamp)
            assert estimator.unschedulable_replicas(Question("east", WEB, threshold)) == count


def field(number, *parts):
    """A length-delimited field of under 16,384 bytes."""
    payload = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    high, low = divmod(len(payload), 128)
    return bytes([number << 3 | 2, *((low | 128, high) if high else (low,))]) + payload


AFFINITY = field(1, field(1, field(1, "zone"), field(2, "In"), field(3, "a"), field(3, "b")))
TOLERATION = field(1, "gpu") + field(2, "Exists") + field(4, "NoSchedule")
LABEL = field(2, field(1, "disk"), field(2, "ssd"))
REQUIREMENTS = {
    "nodeClaim": {
        "nodeSelector": {"disk": "ssd"},
        "hardNodeAffinity": {
            "nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a", "b"]}]}]
        },
        "tolerations": [{"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}],
    },
    "resourceRequest": {"cpu": "500m"},
}


def cpu(number, amount="500m"):
    return field(number, field(1, "cpu"), field(2, field(1, amount)))


def demand(claim, *requests):
    return field(1, "east") + field(2, field(1, *claim), *requests)


OLD_CLAIM, NEW_CLAIM = (field(1, AFFINITY), LABEL, field(3, TOLERATION)), (field(4, AFFINITY), field(5, TOLERATION))


def test_a_demand_is_written_under_the_old_and_the_new_numbers():
    assert Demand("east", REQUIREMENTS).encode() == demand(OLD_CLAIM + NEW_CLAIM, cpu(2), cpu(5))


@pytest.mark.parametrize(
    "request_bytes",
    [
        pytest.param(demand(OLD_CLAIM, cpu(2)), id="1.17"),
        pytest.param(demand((LABEL, *NEW_CLAIM), cpu(5)), id="1.19"),
        pytest.param(
            demand((field(1), LABEL, field(3, field(1, "x")), *NEW_CLAIM), cpu(2, "9"), cpu(5)), id="the new wins"
        ),
    ],
)
async def test_a_demand_is_read_under_either(request_bytes):
    asked = []
    async with serve_estimator(int, available=lambda demand: asked.append(demand) or 300) as port:
        with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
            method = channel.unary_unary(METHOD.replace("GetUnschedulableReplicas", "MaxAvailableReplicas"))
            assert await asyncio.to_thread(method, request_bytes) == b"\x08\xac\x02"
    assert asked == [Demand("east", REQUIREMENTS)]


async def test_sets_and_assumed_workloads_on_the_wire():
    component = field(1, "worker") + field(2, field(1, LABEL, *NEW_CLAIM), field(3, "high"), cpu(4)) + b"\x18\x02"
    assumed = field(1, "other") + field(2, component)
    calls = {
        "MaxAvailableReplicas": field(1, "east") + field(3, assumed),
        "MaxAvailableComponentSets": field(1, "east") + field(2, component) + field(3, "default") + field(4, assumed),
    }
    asked, named = [], [("object", "kind=Deployment, name=default/web")]

    def answer(demand):
        asked.append(demand)
        return 3

    async with serve_estimator(int, available=answer, sets=answer) as port:
        with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
            for name, request_bytes in calls.items():
                method = channel.unary_unary(METHOD.replace("GetUnschedulableReplicas", name))
                assert await asyncio.to_thread(method, request_bytes, metadata=named) == b"\x08\x03"
    components, web = (Component(REQUIREMENTS | {"priorityClassName": "high"}, 2),), WEB._replace(api_version="")
    coming = (Assumed("other", components),)
    assert asked == [Demand("east", {}, coming, web), SetDemand("east", components, "default", coming, web)]


CORDON = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}


@pytest.mark.parametrize(
    ("requirements", "count"),
    [
        ({}, 9 + 4),
        ({"resourceRequest": {"cpu": "1", "memory": "0"}}, 2 + 0),
        ({"resourceRequest": {"example.com/gpu": "1"}}, 0),
        ({"nodeClaim": {"nodeSelector": {"disk": "ssd"}}}, 9),
        ({"nodeClaim": {"tolerations": [{"key": "gpu", "operator": "Exists"}]}}, 9 + 4 + 20),
        ({"nodeClaim": {"tolerations": [CORDON]}}, 9 + 4 + 40),
        ({"nodeClaim": {"hardNodeAffinity": {"nodeSelectorTerms": []}}}, 0),
    ],
)
def test_how_many_more_fit(requirements, count):
    estimator = estimator_of(
        node("plain", cpu=4, pods=10, labels={"disk": "ssd"}),
        pod("first", requests={"cpu": "1500m"}, nodeName="plain"),
        node("overfull", cpu=1, pods=5),
        pod("second", requests={"cpu": "3"}, nodeName="overfull"),
        node("tainted", pods=20) | {"spec": {"taints": [{"key": "gpu", "effect": "NoExecute"}]}},
        node("cordoned", pods=40) | {"spec": {"unschedulable": True}},
    )
    assert estimator.available_replicas(Demand("east", requirements)) == count


async def test_a_malformed_quantity(fake_cluster):
    async with connect(fake_cluster) as api, follow(api) as cache:
        with pytest.raises(EstimateError, match=r"resourceRequest: .*lots"):
            Estimator(cache, "east").available_replicas(Demand("east", {"resourceRequest": {"cpu": "lots"}}))
