"""Webhooks bind the cluster's own controllers too."""

import threading

import pytest

from fakecluster import InputError
from tests.support.objects import config_map, definition, deployment, manifest, namespace, pod
from tests.support.rest import eventually, url
from tests.support.webhooks import add, allow, configuration, deny, patching, rule
from tests.support.workloads import condition

NOT_THE_TEST = [{"name": "others", "expression": "request.userInfo.username != 'admin'"}]


def test_a_replica_sets_pods_are_mutated_and_refused(cluster, hooks):
    web, rules = deployment("web", 1), [rule("pods")]
    cluster.create(configuration("Mutating", hooks.hook("a", deny, rules)))
    eventually(lambda: cluster.post(pod(), dryRun="All").code == 403)
    cluster.create(web)
    (failure,) = eventually(
        lambda: [each for each in cluster.get(web)["status"]["conditions"] if "Failure" in each["type"]]
    )
    assert (failure["reason"], failure["message"]) == (
        "FailedCreate",
        'admission webhook "a.example.com" denied the request: not today',
    )
    hooks.handlers["/a"] = patching(add("/metadata/labels/injected", "yes"))
    assert eventually(lambda: cluster.list(pod(), labelSelector="injected=yes"))


def workloads():
    template = deployment("other")["spec"]["template"]
    selecting = {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template}
    once = {"spec": template["spec"] | {"restartPolicy": "Never"}}
    return [
        namespace("tools"),
        deployment("web", 2),
        manifest("apps/v1", "StatefulSet", "db", spec=selecting),
        manifest("apps/v1", "DaemonSet", "agent", spec=selecting),
        manifest("batch/v1", "Job", "once", spec={"template": once}),
    ]


@pytest.mark.parametrize(
    ("resources", "code"), [("*/*", 400), ("pods", 403), ("pods", 409), ("pods/binding", 404), ("*/status", 500)]
)
def test_controllers_retry_what_is_refused(frozen, hooks, resources, code):
    refusal = {"allowed": False, "status": {"code": code}}
    hook = hooks.hook("a", lambda request: refusal, [rule(resources, "*", "*")], matchConditions=NOT_THE_TEST)
    frozen.apply([configuration("Validating", hook), *workloads()])
    frozen.clock.advance("3s")
    assert hooks.calls
    assert "Running" not in {each["status"]["phase"] for each in frozen.list("pods")}
    frozen.delete("validatingwebhookconfiguration", "hooks")
    frozen.clock.advance("1m")
    assert sorted(each["status"]["phase"] for each in frozen.list("pods")) == [*["Running"] * 5, "Succeeded"]
    assert frozen.get("deployment", "web")["status"]["readyReplicas"] == 2


def test_deletions_that_are_refused_are_retried(frozen, hooks):
    frozen.apply([deployment("web", 1), namespace("tools"), pod("tool", metadata={"namespace": "tools"})])
    frozen.settle()
    frozen.apply(configuration("Validating", hooks.hook("a", deny, [rule("pods", "DELETE")])))
    frozen.delete("deployment", "web")
    frozen.delete("namespace", "tools")
    frozen.clock.advance("1m")
    assert [each["metadata"].get("deletionTimestamp") for each in frozen.list("pods")] == [None, None]
    hooks.handlers["/a"] = allow
    frozen.clock.advance("5m")
    assert frozen.list("pods") == []
    assert "tools" not in [each["metadata"]["name"] for each in frozen.list("namespaces")]


def test_a_webhook_may_use_a_frozen_cluster_whose_controller_waits_for_it(frozen, hooks):
    def counting(request):
        return patching(add("/metadata/labels/number", str(len(frozen.list("pods")))))(request)

    frozen.apply([configuration("Mutating", hooks.hook("a", counting, [rule("pods")])), deployment("web", 1)])
    frozen.settle()
    assert [each["metadata"]["labels"]["number"] for each in frozen.list("pods")] == ["0"]


def test_the_other_controllers_go_on_while_one_waits(frozen, hooks):
    released = threading.Event()
    held = hooks.hook("a", lambda request: released.wait() and allow(request), [rule("replicasets", group="apps")])
    try:
        frozen.apply([configuration("Validating", held), deployment("web", 1), pod("alone")])
        assert frozen.get("pod", "alone")["status"]["phase"] == "Running"
    finally:
        released.set()
    frozen.settle()
    assert len(frozen.list("pods")) == 2


def test_a_route_ends_the_back_off(frozen, hooks):
    frozen.apply([configuration("Mutating", hooks.hook_behind_service(rules=[rule("pods")])), deployment("web", 1)])
    assert frozen.list("pods") == []
    frozen.route("*", "off")
    assert len(frozen.list("pods")) == 1


def test_a_namespace_says_what_it_cannot_delete_and_deletes_the_rest(kube, hooks):
    kept, secret = config_map(namespace="shop"), manifest("v1", "Secret", "key", {"namespace": "shop"})
    kube.create(namespace("shop"), kept, secret)
    kube.create(configuration("Validating", hooks.hook("a", deny, [rule("configmaps", "DELETE")])))
    eventually(lambda: kube.call("DELETE", url(kept), dryRun="All").code == 403)
    kube.delete(namespace("shop"))
    failure = eventually(lambda: condition(kube.get(namespace("shop")), "NamespaceDeletionContentFailure"))
    hooks.handlers["/a"] = allow
    assert (failure["status"], failure["reason"], failure["message"]) == (
        "True",
        "ContentDeletionFailed",
        'Failed to delete all resource types, 1 remaining: admission webhook "a.example.com" denied the request: '
        "not today",
    )
    assert not kube.exists(secret)


def test_a_definition_is_established_and_removed_once_a_webhook_allows_it(frozen, hooks):
    statuses = rule("customresourcedefinitions/status", "UPDATE", "*")
    frozen.apply([configuration("Validating", hooks.hook("a", deny, [statuses])), definition("Widget")])
    frozen.clock.advance("1m")
    with pytest.raises(LookupError):
        frozen.list("widgets")
    with frozen.fork() as fork:
        hooks.handlers["/a"] = allow
        fork.clock.advance("2m")
        assert fork.list("widgets.v1.example.com") == []
        hooks.handlers["/a"] = deny
        fork.delete("crd", "widgets.example.com")
        fork.clock.advance("1m")
        assert fork.list("crd")
        hooks.handlers["/a"] = allow
        fork.clock.advance("2m")
        assert fork.list("crd") == []


def test_a_service_needs_its_ip_address_and_one_that_is_left_over_is_deleted(frozen, hooks):
    def service(name, **spec):
        return manifest("v1", "Service", name, spec={"ports": [{"port": 80}], **spec})

    frozen.apply([service("old"), configuration("Validating", hooks.hook("a", deny, [rule("ipaddresses", "*", "*")]))])
    with pytest.raises(InputError, match="failed to allocate a serviceIP: range is full"):
        frozen.apply(service("new"))
    with pytest.raises(InputError, match=r"failed to allocate IP 198\.51\.100\.9: admission webhook"):
        frozen.apply(service("new", clusterIP="198.51.100.9"))
    frozen.delete("service", "old")
    hooks.handlers["/a"] = allow
    assert len(frozen.list("ipaddresses")) == 2
    frozen.clock.advance("1m")
    assert [each["spec"]["parentRef"]["name"] for each in frozen.list("ipaddresses")] == ["kubernetes"]


def test_a_patch_cannot_change_the_kind_of_a_custom_object(frozen, hooks):
    renaming = hooks.hook("a", patching(add("/kind", "Gadget")), [rule("widgets", group="*")])
    frozen.apply([definition("Widget"), configuration("Mutating", renaming)])
    with pytest.raises(InputError, match='Invalid value: "Gadget": must be Widget'):
        frozen.apply(manifest("example.com/v1", "Widget", "a"))
