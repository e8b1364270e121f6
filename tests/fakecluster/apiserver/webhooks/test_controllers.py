"""Webhooks bind the cluster's own controllers too."""

import threading

import pytest

from tests.support.objects import deployment, manifest, namespace, pod
from tests.support.rest import eventually
from tests.support.webhooks import add, allow, configuration, deny, patching, rule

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
