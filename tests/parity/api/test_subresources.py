"""Scale, binding, eviction and log"""

import pytest

from tests.parity.api.harness.cases import cases, edited
from tests.support.objects import container, deployment, idle_pod, manifest, pod
from tests.support.rest import JSON_PATCH, MERGE, STRATEGIC, url


def scale(replicas, **metadata):
    return manifest("autoscaling/v1", "Scale", "web", metadata, spec={"replicas": replicas})


@cases(
    "changes",
    {
        "Deployment": {"spec.selector.matchExpressions": [{"key": "a", "operator": "NotIn", "values": ["z", "y"]}]},
        "ReplicaSet": {"kind": "ReplicaSet"},
        "StatefulSet": {"kind": "StatefulSet"},
        "ReplicationController": {"apiVersion": "v1", "kind": "ReplicationController", "spec.selector": {"app": "web"}},
    },
)
def test_scale(api, changes):
    obj = api.create(edited(deployment(), changes))
    assert "app=web" in api.ok("GET", url(obj, "scale"))["status"]["selector"]
    assert api.ok("PUT", url(obj, "scale"), scale(0))["spec"] == {}
    scaled = api.get(obj)
    assert (scaled["spec"]["replicas"], scaled["metadata"]["generation"]) == (0, 2)


@pytest.mark.parametrize("form", [MERGE, STRATEGIC, JSON_PATCH])
def test_patching_a_scale(api, form):
    patch = (
        [{"op": "replace", "path": "/spec/replicas", "value": 5}] if form == JSON_PATCH else {"spec": {"replicas": 5}}
    )
    assert api.patch(api.create(deployment()), patch, "scale", form)["spec"] == {"replicas": 5}


def test_refused_scales(api):
    assert api.call("GET", url(deployment(), "scale")).code == 404
    obj = api.create(deployment())
    api.rejects(api.call("PUT", url(obj, "scale"), scale(-1)), "spec.replicas")
    api.ok("PUT", url(obj, "scale"), scale(4))
    assert api.call("PUT", url(obj, "scale"), scale(5, resourceVersion=obj["metadata"]["resourceVersion"])).code == 409
    assert api.ok("PUT", url(obj, "scale"), scale(6), dryRun="All")["spec"] == {"replicas": 6}
    assert api.get(obj)["spec"]["replicas"] == 4


def binding(**target):
    return manifest("v1", "Binding", "web", target=target)


def test_the_older_route_of_binding(api):
    obj = api.create(idle_pod())
    assert api.call("POST", "/api/v1/namespaces/default/bindings", binding(name="a")).code == 201
    assert api.get(obj)["spec"]["nodeName"] == "a"


def test_binding_a_nominated_pod(api):
    obj = api.create(idle_pod())
    waiting = {
        "nominatedNodeName": "b",
        "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}],
    }
    api.patch(obj, {"status": waiting}, "status")
    api.ok("POST", url(obj, "binding"), binding(name="a"))
    assert [each["status"] for each in api.get(obj)["status"]["conditions"]] == ["True"]


@cases(
    ("obj", "body", "code"),
    {
        "no pod": (idle_pod("other"), binding(name="a"), 404),
        "gated": (idle_pod(schedulingGates=[{"name": "wait"}]), binding(name="a"), 409),
        "no target": (idle_pod(), binding(), 500),
        "not a node": (idle_pod(), binding(kind="Pod", name="a"), 500),
        "another name": (idle_pod(), edited(binding(name="a"), {"metadata.name": "other"}), 400),
    },
)
def test_refused_bindings(api, obj, body, code):
    api.create(obj)
    assert api.call("POST", url(idle_pod(), "binding"), body).code == code


def running(api, name="web", ready="True", phase="Running"):
    obj = api.create(pod(name, nodeName="a", metadata={"labels": {"app": "web"}}))
    return api.patch(obj, {"status": {"phase": phase, "conditions": [{"type": "Ready", "status": ready}]}}, "status")


def budget(api, name="web", allowed=0, healthy=2, observed=1, **spec):
    spec = {"minAvailable": 2, "selector": {"matchLabels": {"app": "web"}}, **spec}
    obj = api.create(manifest("policy/v1", "PodDisruptionBudget", name, spec=spec))
    status = {
        "observedGeneration": observed,
        "disruptionsAllowed": allowed,
        "currentHealthy": healthy,
        "desiredHealthy": 2,
    }
    return api.patch(obj, {"status": status}, "status")


def evict(api, name="web", api_version="policy/v1", **options):
    return api.call("POST", url(pod(name), "eviction"), manifest(api_version, "Eviction", name, deleteOptions=options))


@pytest.mark.parametrize("api_version", ["policy/v1", "policy/v1beta1"])
def test_eviction_without_a_budget(api, api_version):
    obj = running(api)
    assert evict(api, api_version=api_version, gracePeriodSeconds=9).code == 201
    evicted = api.get(obj)
    assert evicted["metadata"]["deletionGracePeriodSeconds"] == 9
    assert evicted["status"]["conditions"][-1]["reason"] == "EvictionByEvictionAPI"


def test_eviction_spends_the_budget(api):
    running(api, "a"), running(api, "b")
    limit = budget(api, allowed=1, healthy=3)
    assert [evict(api, "a").code, evict(api, "b").code, evict(api, "a").code] == [201, 429, 201]
    assert api.get(limit)["status"]["disruptedPods"].keys() == {"a"}


@cases(
    ("state", "limit", "code"),
    {
        "nothing to spend": ({}, {}, 429),
        "not yet observed": ({}, {"allowed": 1, "observed": 0}, 429),
        "pending": ({"phase": "Pending"}, {}, 201),
        "finished": ({"phase": "Succeeded"}, {}, 201),
        "unready under a healthy budget": ({"ready": "False"}, {}, 201),
        "unready under a broken budget": ({"ready": "False"}, {"healthy": 1}, 429),
        "unready and always allowed": (
            {"ready": "False"},
            {"healthy": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"},
            201,
        ),
        "another's budget": ({}, {"selector": {"matchLabels": {"app": "db"}}}, 201),
        "a budget for all": ({}, {"selector": {}}, 429),
        "a budget for none": ({}, {"selector": None}, 201),
    },
)
def test_eviction_under_a_budget(api, state, limit, code):
    running(api, **state)
    limit = budget(api, **limit)
    assert evict(api).code == code
    assert api.get(limit) == limit


def test_eviction_under_two_budgets(api):
    running(api)
    budget(api, "a", allowed=1), budget(api, "b", allowed=1)
    assert evict(api).code == 500


def test_a_dry_eviction(api):
    obj, limit = running(api), budget(api, allowed=1)
    assert evict(api, dryRun=["All"]).code == 201
    assert (api.get(obj), api.get(limit)) == (obj, limit)


def test_refused_evictions(api):
    assert evict(api).code == 404
    running(api)
    assert evict(api, preconditions={"uid": "other"}).code == 409
    assert api.call("POST", url(pod(), "eviction"), manifest("policy/v1", "Eviction", "other")).code == 400


def test_the_log_of_a_pod_that_is_not_placed(api):
    obj = api.create(idle_pod(containers=[container("a"), container("b")]))
    assert api.call("GET", url(obj, "log"), container="a").code == 204
    assert [api.call("GET", url(obj, "log"), container=name).code for name in ("", "c")] == [400, 400]
    api.rejects(api.call("GET", url(obj, "log"), container="a", tailLines=-1), "tailLines")
