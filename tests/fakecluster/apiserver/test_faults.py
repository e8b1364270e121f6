"""Injected faults, and the request log."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from urllib3.exceptions import HTTPError

from fakecluster import FakeCluster
from tests.support.objects import config_map, deployment, idle_pod
from tests.support.rest import MERGE, Rest, collection, eventually, url

MAPS = collection(config_map())


@pytest.fixture
def cluster():
    with FakeCluster(controllers="all,-root-ca", frozen_clock=True) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Rest(cluster.kubeconfig) as client:
        yield client


@pytest.mark.parametrize(("code", "reason"), [(409, "Conflict"), (429, "TooManyRequests"), (500, "InternalError")])
def test_a_failure_hits_once_and_writes_nothing(cluster, client, code, reason):
    fault = cluster.faults.fail(code, verb="create", resource="cm")
    assert client.post(idle_pod()).code == 201
    assert client.post(config_map()).refusal() == (code, reason)
    assert (client.post(config_map()).code, fault.hits) == (201, 1)


def test_aiming_by_name_and_count(cluster, client):
    client.create(config_map("a"), config_map("b"))
    cluster.faults.fail(503, verb=["get", "patch"], name="a", after=1, times=2)
    assert [client.call("GET", url(config_map(name))).code for name in "abaaa"] == [200, 200, 503, 503, 200]


def test_a_subresource_is_a_target_of_its_own(cluster, client):
    obj = client.create(idle_pod())
    with cluster.faults.fail(resource="pods/status", times=None):
        assert [client.call("PATCH", url(obj, route), {}, MERGE).code for route in ("", "status", "status")] == [
            200,
            500,
            500,
        ]
    assert client.call("PATCH", url(obj, "status"), {}, MERGE).code == 200


@pytest.mark.parametrize(("fault", "is_written"), [("drop", False), ("lose_reply", True)])
def test_a_broken_connection(cluster, client, fault, is_written):
    getattr(cluster.faults, fault)(verb="create")
    with pytest.raises(HTTPError):
        client.post(config_map())
    assert (cluster.requests[-1].code, client.exists(config_map())) == (None, is_written)


def test_a_delay_runs_on_the_clock_of_the_cluster(cluster, client):
    fault = cluster.faults.delay("1h", verb="create")
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(client.post, config_map())
        eventually(lambda: fault.hits)
        cluster.clock.advance("59m")
        assert not client.exists(config_map())
        cluster.clock.advance("1m")
        assert answer.result().body["metadata"]["creationTimestamp"] == "2026-01-01T01:00:00Z"


def test_cutting_watches(cluster, client):
    with client.watch(MAPS) as cut, client.watch(collection(idle_pod())) as spared:
        assert cluster.faults.cut_watches("configmaps") == 1
        client.create(config_map(), idle_pod())
        assert (list(cut), next(spared)["type"]) == ([], "ADDED")


def test_compaction_expires_watches_and_pages(cluster, client):
    client.create(config_map("a"), config_map("b"))
    page = client.ok("GET", MAPS, limit=1)["metadata"]
    cluster.faults.compact()
    with client.watch(MAPS, resourceVersion=page["resourceVersion"]) as events:
        assert [(event["type"], event["object"]["code"]) for event in events] == [("ERROR", 410)]
    assert client.call("GET", MAPS, limit=1, **{"continue": page["continue"]}).refusal() == (410, "Expired")
    with client.watch(MAPS, resourceVersion=client.ok("GET", MAPS)["metadata"]["resourceVersion"]) as events:
        client.create(config_map("c"))
        assert next(events)["object"]["metadata"]["name"] == "c"


def test_an_outage_spares_the_cluster_itself(cluster, client):
    with client.watch(MAPS) as events, cluster.faults.outage(503):
        assert (list(events), client.call("GET", "/version").code) == ([], 503)
        cluster.apply(deployment())
        cluster.settle()
    assert len(client.list(idle_pod())) == 3


def test_clearing(cluster, client):
    cluster.faults.outage()
    cluster.faults.clear()
    assert client.post(config_map()).code == 201


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"verb": "post"}, ValueError, "unknown verb 'post'"),
        ({"resource": "podz"}, LookupError, 'no resource "podz"'),
        ({"resource": "pods/statuz"}, LookupError, 'no resource "pods/statuz"'),
        ({"count": 2}, TypeError, "no option 'count'"),
        ({"times": 0}, ValueError, "times must be at least 1"),
        ({"code": 200}, ValueError, "200 is no failure"),
    ],
)
def test_a_fault_that_could_never_hit_is_refused(cluster, options, error, cause):
    with pytest.raises(error, match=cause):
        cluster.faults.fail(**options)


def test_the_log_holds_what_clients_asked(cluster, client):
    client.create(deployment())
    client.call("PATCH", url(deployment(), "scale"), {"spec": {"replicas": -1}}, MERGE, fieldManager="me")
    cluster.settle()
    assert [(each.verb, each.resource, each.namespace, each.name, each.code) for each in cluster.requests] == [
        ("create", "deployments.apps", "default", "web", 201),
        ("patch", "deployments.apps/scale", "default", "web", 422),
    ]
    (scaling,) = cluster.requests.matching(resource="deploy/scale")
    assert (scaling.body, scaling.query) == ({"spec": {"replicas": -1}}, {"fieldManager": "me"})
    cluster.requests.clear()
    assert not cluster.requests
