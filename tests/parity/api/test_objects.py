"""Create, read and update"""

import re

import pytest

from tests.support.objects import claim, config_map, container, deployment, idle_pod, manifest, namespace, node, pod
from tests.support.rest import collection, url


def test_create_sets_what_the_server_owns(api):
    answer = api.post(config_map(uid="mine", creationTimestamp="2001-01-01T00:00:00Z"))
    metadata = answer.body["metadata"]
    assert (answer.code, answer.body["kind"], answer.body["apiVersion"]) == (201, "ConfigMap", "v1")
    assert re.fullmatch("[0-9a-f-]{36}", metadata["uid"])
    assert not metadata["creationTimestamp"].startswith("2001")
    assert metadata["namespace"] == "default"
    assert api.get(config_map()) == answer.body


def test_generate_name(api):
    obj = config_map("", generateName="x" * 70)
    names = {api.create(obj)["metadata"]["name"] for _ in range(3)}
    assert len(names) == 3
    assert all(re.fullmatch("x{58}[a-z0-9]{5}", name) for name in names)


def test_a_name_is_taken_once(api):
    api.create(config_map())
    answer = api.post(config_map())
    assert answer.refusal() == (409, "AlreadyExists")
    assert answer.body["message"] == 'configmaps "settings" already exists'


def test_not_found(api):
    assert api.call("GET", url(deployment())).body == {
        "kind": "Status",
        "apiVersion": "v1",
        "metadata": {},
        "status": "Failure",
        "message": 'deployments.apps "web" not found',
        "reason": "NotFound",
        "details": {"name": "web", "group": "apps", "kind": "deployments"},
        "code": 404,
    }


def test_the_namespace_must_exist(api):
    assert api.post(config_map(namespace="nowhere")).body["message"] == 'namespaces "nowhere" not found'


@pytest.mark.parametrize(
    ("obj", "fields"),
    [
        (config_map("Not_A_Name"), ["metadata.name"]),
        (config_map(""), ["metadata.name"]),
        (config_map(labels={"a": "not a value"}), ["metadata.labels"]),
        (namespace("dots.in.it"), ["metadata.name"]),
        (pod(containers=[]), ["spec.containers"]),
        (pod(containers=[{"name": "app"}]), ["spec.containers[0].image"]),
        (pod(containers=[container(), container()]), ["spec.containers[1].name"]),
        (pod(restartPolicy="Sometimes"), ["spec.restartPolicy"]),
        (
            pod(containers=[container(resources={"requests": {"cpu": 2}, "limits": {"cpu": 1}})]),
            ["spec.containers[0].resources.requests"],
        ),
        (deployment(replicas=-1), ["spec.replicas"]),
        (deployment(selector={"matchLabels": {"app": "other"}}), ["spec.template.metadata.labels"]),
        (deployment(strategy={"rollingUpdate": {"maxSurge": "many"}}), ["spec.strategy.rollingUpdate.maxSurge"]),
        (claim(size="0"), ["spec.resources[storage]"]),
        (claim(accessModes=[]), ["spec.accessModes"]),
    ],
)
def test_invalid_objects_name_their_fields(api, obj, fields):
    answer = api.post(obj)
    assert (answer.refusal(), answer.fields()) == ((422, "Invalid"), fields)


@pytest.mark.parametrize(
    "obj", [config_map(data={"a": 1}), deployment(replicas="3"), deployment(replicas=2**31), claim(size="1GB")]
)
def test_values_of_the_wrong_type(api, obj):
    assert api.post(obj).refusal() == (400, "BadRequest")


def test_unknown_fields(api):
    obj = config_map() | {"dtaa": {}}
    strict = api.post(obj, fieldValidation="Strict")
    assert strict.code == 400
    assert strict.body["message"].endswith('strict decoding error: unknown field "dtaa"')
    assert api.post(obj, fieldValidation="Ignore", dryRun="All").warnings == []
    lenient = api.post(obj)
    assert lenient.warnings == ['299 - "unknown field \\"dtaa\\""']
    assert "dtaa" not in lenient.body


def test_pod_defaults(api):
    limited = container(resources={"limits": {"cpu": "0.5", "memory": "1024Mi"}}, ports=[{"containerPort": 80}])
    stored = api.create(idle_pod(containers=[limited]))
    spec = {field: value for field, value in stored["spec"].items() if not field.startswith("serviceAccount")}
    amounts = {"cpu": "500m", "memory": "1Gi"}
    tolerate = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    assert spec == {
        "containers": [
            {
                "name": "app",
                "image": "pause",
                "ports": [{"containerPort": 80, "protocol": "TCP"}],
                "resources": {"limits": amounts, "requests": amounts},
                "imagePullPolicy": "Always",
                "terminationMessagePath": "/dev/termination-log",
                "terminationMessagePolicy": "File",
            }
        ],
        "automountServiceAccountToken": False,
        "dnsPolicy": "ClusterFirst",
        "enableServiceLinks": True,
        "preemptionPolicy": "PreemptLowerPriority",
        "priority": 0,
        "restartPolicy": "Always",
        "schedulerName": "nobody",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
        "tolerations": [{"key": f"node.kubernetes.io/{key}", **tolerate} for key in ("not-ready", "unreachable")],
    }
    assert stored["status"] == {"phase": "Pending", "qosClass": "Guaranteed"}


def test_quantities_are_stored_in_canonical_form(api):
    spellings = {
        "1.5Gi": "1536Mi",
        "1024Ki": "1Mi",
        "1000Ki": "1000Ki",
        "0.5Ki": "512",
        "1000": "1k",
        "1500m": "1500m",
        "2000m": "2",
        "0.1": "100m",
        "1e3": "1e3",
        "1.5e3": "1500",
        "0Gi": "0",
        "1.1G": "1100M",
    }
    for given, stored in spellings.items():
        answer = api.post(idle_pod(requests={"cpu": given}), dryRun="All")
        assert answer.body["spec"]["containers"][0]["resources"]["requests"]["cpu"] == stored, given


def test_priority_comes_from_the_class(api):
    assert api.post(idle_pod(priorityClassName="high")).refusal() == (403, "Forbidden")
    api.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000))
    assert api.eventually(lambda: api.post(idle_pod(priorityClassName="high")).body["spec"]["priority"]) == 1000


def test_a_new_node_is_not_ready(api):
    assert api.create(node("a"))["spec"]["taints"] == [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]


def test_a_stale_update_conflicts(api):
    first = api.create(config_map())
    api.ok("PUT", url(first), first | {"data": {"a": "2"}})
    answer = api.call("PUT", url(first), first | {"data": {"a": "3"}})
    assert answer.refusal() == (409, "Conflict")
    assert answer.body["message"] == (
        'Operation cannot be fulfilled on configmaps "settings": the object has been modified; '
        "please apply your changes to the latest version and try again"
    )
    assert api.ok("PUT", url(first), config_map(data={"a": "4"}))["data"] == {"a": "4"}


def test_a_write_that_changes_nothing_keeps_the_revision(api):
    stored = api.create(config_map())
    assert api.ok("PUT", url(stored), stored) == stored
    assert api.patch(stored, {"data": {"a": "1"}}) == stored


def test_the_url_and_the_body_must_agree(api):
    api.create(config_map())
    assert api.call("PUT", url(config_map()), config_map("other")).code == 400
    assert api.call("POST", collection(config_map()), config_map("x", namespace="kube-system")).code == 400


def test_status_has_a_route_of_its_own(api):
    obj = api.create(idle_pod() | {"status": {"phase": "Running"}})
    assert obj["status"]["phase"] == "Pending"
    assert "message" not in api.patch(obj, {"status": {"message": "no"}})["status"]
    both = api.patch(obj, {"status": {"message": "yes"}, "spec": {"activeDeadlineSeconds": 5}}, "status")
    assert both["status"]["message"] == "yes"
    assert "activeDeadlineSeconds" not in both["spec"]


def test_generation_counts_changes_of_spec(api):
    obj = api.create(deployment(replicas=0, paused=True))
    assert api.patch(obj, {"metadata": {"labels": {"a": "b"}}})["metadata"]["generation"] == 1
    assert api.patch(obj, {"spec": {"revisionHistoryLimit": 1}})["metadata"]["generation"] == 2


def test_immutable_fields(api):
    obj = api.create(idle_pod())
    moved = api.call("PUT", url(obj), obj | {"spec": obj["spec"] | {"nodeName": "a"}})
    assert (moved.refusal(), moved.fields()) == ((422, "Invalid"), ["spec"])
    obj["spec"]["containers"][0]["image"] = "pause:2"
    assert api.call("PUT", url(obj), obj).code == 200


def test_dry_run_writes_nothing(api):
    assert api.post(config_map(), dryRun="All").code == 201
    assert not api.exists(config_map())
    api.delete(api.create(config_map()), dryRun=["All"])
    assert api.exists(config_map())


def test_delete(api):
    obj = api.create(config_map())
    assert api.call("DELETE", url(obj), {"preconditions": {"uid": "other"}}).refusal() == (409, "Conflict")
    assert api.delete(obj)["details"] == {"name": "settings", "kind": "configmaps", "uid": obj["metadata"]["uid"]}
    assert api.call("DELETE", url(obj)).code == 404


def test_finalizers_hold_an_object(api):
    obj = api.create(config_map(finalizers=["example.com/hold"]))
    assert api.delete(obj)["metadata"]["deletionTimestamp"]
    more = api.get(obj)
    more["metadata"]["finalizers"].append("example.com/more")
    assert set(api.call("PUT", url(obj), more).fields()) == {"metadata.finalizers"}
    api.patch(obj, {"metadata": {"finalizers": None}})
    assert not api.exists(obj)


def test_only_a_placed_pod_gets_a_grace_period(api):
    api.delete(api.create(idle_pod("unplaced")))
    assert not api.exists(pod("unplaced"))
    placed = api.create(pod(nodeName="no-kubelet"))
    assert api.delete(placed)["metadata"]["deletionGracePeriodSeconds"] == 30
    assert api.delete(placed, gracePeriodSeconds=60)["metadata"]["deletionGracePeriodSeconds"] == 30
    assert api.delete(placed, gracePeriodSeconds=20)["metadata"]["deletionGracePeriodSeconds"] == 20
    api.delete(placed, gracePeriodSeconds=0)
    assert not api.exists(placed)


def test_delete_collection(api):
    api.create(config_map("a", labels={"drop": "yes"}), config_map("b"))
    api.ok("DELETE", collection(config_map()), labelSelector="drop")
    assert (api.exists(config_map("a")), api.exists(config_map("b"))) == (False, True)


def test_binding(api):
    obj = api.create(idle_pod(annotations={"old": "kept"}))

    def bind(name, **metadata):
        return api.call("POST", url(obj, "binding"), manifest("v1", "Binding", "web", metadata, target={"name": name}))

    assert bind("a", uid="another").code == 409
    assert bind("a", annotations={"new": "copied"}).code == 201
    bound = api.get(obj)
    assert (bound["spec"]["nodeName"], bound["metadata"]["annotations"]) == ("a", {"old": "kept", "new": "copied"})
    assert [(c["type"], c["status"]) for c in bound["status"]["conditions"]] == [("PodScheduled", "True")]
    assert bind("b").body["message"] == (
        'Operation cannot be fulfilled on pods/binding "web": pod web is already assigned to node "a"'
    )
