"""Create, read, update and delete, on the fake and on kube-apiserver."""

import re

import pytest

from tests.support.objects import claim, config_map, container, deployment, idle_pod, manifest, namespace, node, pod
from tests.support.rest import collection, eventually, url


def test_create_sets_what_the_server_owns(kube):
    answer = kube.post(config_map(uid="mine", creationTimestamp="2001-01-01T00:00:00Z"))
    metadata = answer.body["metadata"]
    assert (answer.code, answer.body["kind"], answer.body["apiVersion"]) == (201, "ConfigMap", "v1")
    assert re.fullmatch("[0-9a-f-]{36}", metadata["uid"])
    assert not metadata["creationTimestamp"].startswith("2001")
    assert metadata["namespace"] == "default"
    assert kube.get(config_map()) == answer.body


def test_generate_name(kube):
    obj = config_map("", generateName="x" * 70)
    names = {kube.create(obj)["metadata"]["name"] for _ in range(3)}
    assert len(names) == 3
    assert all(re.fullmatch("x{58}[a-z0-9]{5}", name) for name in names)


def test_a_name_is_taken_once(kube):
    kube.create(config_map())
    answer = kube.post(config_map())
    assert answer.refusal() == (409, "AlreadyExists")
    assert answer.body["message"] == 'configmaps "settings" already exists'


def test_not_found(kube):
    assert kube.call("GET", url(deployment())).body == {
        "kind": "Status",
        "apiVersion": "v1",
        "metadata": {},
        "status": "Failure",
        "message": 'deployments.apps "web" not found',
        "reason": "NotFound",
        "details": {"name": "web", "group": "apps", "kind": "deployments"},
        "code": 404,
    }


def test_the_namespace_must_exist(kube):
    assert kube.post(config_map(namespace="nowhere")).body["message"] == 'namespaces "nowhere" not found'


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
def test_invalid_objects_name_their_fields(kube, obj, fields):
    answer = kube.post(obj)
    assert (answer.refusal(), answer.fields()) == ((422, "Invalid"), fields)


@pytest.mark.parametrize(
    "obj", [config_map(data={"a": 1}), deployment(replicas="3"), deployment(replicas=2**31), claim(size="1GB")]
)
def test_values_of_the_wrong_type(kube, obj):
    assert kube.post(obj).refusal() == (400, "BadRequest")


def test_unknown_fields(kube):
    obj = config_map() | {"dtaa": {}}
    strict = kube.post(obj, fieldValidation="Strict")
    assert strict.code == 400
    assert strict.body["message"].endswith('strict decoding error: unknown field "dtaa"')
    assert kube.post(obj, fieldValidation="Ignore", dryRun="All").warnings == []
    lenient = kube.post(obj)
    assert lenient.warnings == ['299 - "unknown field \\"dtaa\\""']
    assert "dtaa" not in lenient.body


def test_pod_defaults(kube):
    limited = container(resources={"limits": {"cpu": "0.5", "memory": "1024Mi"}}, ports=[{"containerPort": 80}])
    stored = kube.create(idle_pod(containers=[limited]))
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


def test_quantities_are_stored_in_canonical_form(kube):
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
        answer = kube.post(idle_pod(requests={"cpu": given}), dryRun="All")
        assert answer.body["spec"]["containers"][0]["resources"]["requests"]["cpu"] == stored, given


def test_priority_comes_from_the_class(kube):
    assert kube.post(idle_pod(priorityClassName="high")).refusal() == (403, "Forbidden")
    kube.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000))
    assert eventually(lambda: kube.post(idle_pod(priorityClassName="high")).body["spec"]["priority"]) == 1000


def test_a_new_node_is_not_ready(kube):
    assert kube.create(node("a"))["spec"]["taints"] == [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]


def test_a_stale_update_conflicts(kube):
    first = kube.create(config_map())
    kube.ok("PUT", url(first), first | {"data": {"a": "2"}})
    answer = kube.call("PUT", url(first), first | {"data": {"a": "3"}})
    assert answer.refusal() == (409, "Conflict")
    assert answer.body["message"] == (
        'Operation cannot be fulfilled on configmaps "settings": the object has been modified; '
        "please apply your changes to the latest version and try again"
    )
    assert kube.ok("PUT", url(first), config_map(data={"a": "4"}))["data"] == {"a": "4"}


def test_a_write_that_changes_nothing_keeps_the_revision(kube):
    stored = kube.create(config_map())
    assert kube.ok("PUT", url(stored), stored) == stored
    assert kube.patch(stored, {"data": {"a": "1"}}) == stored


def test_the_url_and_the_body_must_agree(kube):
    kube.create(config_map())
    assert kube.call("PUT", url(config_map()), config_map("other")).code == 400
    assert kube.call("POST", collection(config_map()), config_map("x", namespace="kube-system")).code == 400


def test_status_has_a_route_of_its_own(kube):
    obj = kube.create(idle_pod() | {"status": {"phase": "Running"}})
    assert obj["status"]["phase"] == "Pending"
    assert "message" not in kube.patch(obj, {"status": {"message": "no"}})["status"]
    both = kube.patch(obj, {"status": {"message": "yes"}, "spec": {"activeDeadlineSeconds": 5}}, "status")
    assert both["status"]["message"] == "yes"
    assert "activeDeadlineSeconds" not in both["spec"]


def test_generation_counts_changes_of_spec(kube):
    obj = kube.create(deployment(replicas=0, paused=True))
    assert kube.patch(obj, {"metadata": {"labels": {"a": "b"}}})["metadata"]["generation"] == 1
    assert kube.patch(obj, {"spec": {"revisionHistoryLimit": 1}})["metadata"]["generation"] == 2


def test_immutable_fields(kube):
    obj = kube.create(idle_pod())
    moved = kube.call("PUT", url(obj), obj | {"spec": obj["spec"] | {"nodeName": "a"}})
    assert (moved.refusal(), moved.fields()) == ((422, "Invalid"), ["spec"])
    obj["spec"]["containers"][0]["image"] = "pause:2"
    assert kube.call("PUT", url(obj), obj).code == 200


def test_dry_run_writes_nothing(kube):
    assert kube.post(config_map(), dryRun="All").code == 201
    assert not kube.exists(config_map())
    kube.delete(kube.create(config_map()), dryRun=["All"])
    assert kube.exists(config_map())


def test_delete(kube):
    obj = kube.create(config_map())
    assert kube.call("DELETE", url(obj), {"preconditions": {"uid": "other"}}).refusal() == (409, "Conflict")
    assert kube.delete(obj)["details"] == {"name": "settings", "kind": "configmaps", "uid": obj["metadata"]["uid"]}
    assert kube.call("DELETE", url(obj)).code == 404


def test_finalizers_hold_an_object(kube):
    obj = kube.create(config_map(finalizers=["example.com/hold"]))
    assert kube.delete(obj)["metadata"]["deletionTimestamp"]
    more = kube.get(obj)
    more["metadata"]["finalizers"].append("example.com/more")
    assert set(kube.call("PUT", url(obj), more).fields()) == {"metadata.finalizers"}
    kube.patch(obj, {"metadata": {"finalizers": None}})
    assert not kube.exists(obj)


def test_only_a_placed_pod_gets_a_grace_period(kube):
    kube.delete(kube.create(idle_pod("unplaced")))
    assert not kube.exists(pod("unplaced"))
    placed = kube.create(pod(nodeName="no-kubelet"))
    assert kube.delete(placed)["metadata"]["deletionGracePeriodSeconds"] == 30
    assert kube.delete(placed, gracePeriodSeconds=60)["metadata"]["deletionGracePeriodSeconds"] == 30
    assert kube.delete(placed, gracePeriodSeconds=20)["metadata"]["deletionGracePeriodSeconds"] == 20
    kube.delete(placed, gracePeriodSeconds=0)
    assert not kube.exists(placed)


def test_delete_collection(kube):
    kube.create(config_map("a", labels={"drop": "yes"}), config_map("b"))
    kube.ok("DELETE", collection(config_map()), labelSelector="drop")
    assert (kube.exists(config_map("a")), kube.exists(config_map("b"))) == (False, True)


def test_binding(kube):
    obj = kube.create(idle_pod(annotations={"old": "kept"}))

    def bind(name, **metadata):
        return kube.call("POST", url(obj, "binding"), manifest("v1", "Binding", "web", metadata, target={"name": name}))

    assert bind("a", uid="another").code == 409
    assert bind("a", annotations={"new": "copied"}).code == 201
    bound = kube.get(obj)
    assert (bound["spec"]["nodeName"], bound["metadata"]["annotations"]) == ("a", {"old": "kept", "new": "copied"})
    assert [(c["type"], c["status"]) for c in bound["status"]["conditions"]] == [("PodScheduled", "True")]
    assert bind("b").body["message"] == (
        'Operation cannot be fulfilled on pods/binding "web": pod web is already assigned to node "a"'
    )
