import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fakecluster import FakeCluster, InputError
from schedcore.admission import quota_usage
from tests.parity.api.harness.widgets import definition, record, version, widget
from tests.support.objects import claim, config_map, deployment, idle_pod, manifest, namespace, pod
from tests.support.rest import eventually
from tests.support.webhooks import WebhookServer, renaming


def quota(hard, name="quota", **spec):
    return manifest("v1", "ResourceQuota", name, spec={"hard": hard, **spec})


def uses(kube, obj, used):
    def probe():
        assert kube.get(obj)["status"].get("used") == used
        return True

    eventually(probe)


def used(cluster):
    return cluster.get("quota", "quota")["status"]["used"]


def test_what_exists_is_counted_and_what_ends_is_given_back(kube):
    first, second = (idle_pod(name, requests={"cpu": "600m", "memory": "512Mi"}) for name in "ab")
    names = ("pods", "count/pods", "requests.cpu", "memory", "requests.storage", "count/widgets.example.org")
    limits = quota(dict.fromkeys(names, "9"))
    kube.create(first, second, claim(), limits)
    both = {"pods": "2", "count/pods": "2", "requests.cpu": "1200m", "memory": "1Gi", "requests.storage": "1Gi"}
    uses(kube, limits, both)
    assert kube.get(limits)["status"]["hard"] == limits["spec"]["hard"]
    kube.patch(first, {"status": {"phase": "Failed"}}, "status")
    one = both | {"pods": "1", "requests.cpu": "600m", "memory": "512Mi"}
    uses(kube, limits, one)
    kube.delete(first)
    uses(kube, limits, one | {"count/pods": "1"})
    kube.patch(limits, {"spec": {"hard": dict.fromkeys(names) | {"resourcequotas": "3"}}})
    uses(kube, limits, {"resourcequotas": "1"})


def test_only_what_is_in_scope_is_counted(kube):
    limits = quota({"pods": "9", "count/configmaps": "9"}, scopes=["Terminating"])
    kube.create(idle_pod("a"), idle_pod("b", activeDeadlineSeconds=600), config_map(), limits)
    uses(kube, limits, {"pods": "1", "count/configmaps": "0"})
    kube.patch(idle_pod("a"), {"spec": {"activeDeadlineSeconds": 600}})
    uses(kube, limits, {"pods": "2", "count/configmaps": "0"})


def failure(obj):
    return next((each for each in obj["status"].get("conditions", ()) if each["type"] == "ReplicaFailure"), None)


def refusals(kube, kind, reason="FailedCreate"):
    events = kube.list(manifest("v1", "Event", ""), fieldSelector=f"reason={reason},involvedObject.kind={kind}")
    return [event["message"] for event in events]


def test_a_deployment_fails_until_the_quota_grows(cluster):
    limits, web = quota({"pods": "1", "secrets": "0"}), deployment(replicas=2)
    cluster.create(limits)
    eventually(lambda: cluster.post(manifest("v1", "Secret", "probe"), dryRun="All").code == 403)
    cluster.create(web)
    why = "is forbidden: exceeded quota: quota, requested: pods=1, used: pods=1, limited: pods=1"
    condition = eventually(lambda: failure(cluster.get(web)))
    assert (condition["reason"], condition["message"].endswith(why)) == ("FailedCreate", True)
    assert eventually(lambda: refusals(cluster, "ReplicaSet"))[0].startswith('Error creating: pods "web-')
    cluster.patch(limits, {"spec": {"hard": {"pods": "2"}}})
    eventually(lambda: cluster.get(web)["status"]["readyReplicas"] == 2 and not failure(cluster.get(web)))


def test_other_workloads_say_why_they_have_no_pod(cluster):
    limits, spec = quota({"pods": "0", "persistentvolumeclaims": "0"}), deployment(replicas=1)["spec"]
    cluster.create(limits)
    uses(cluster, limits, {"pods": "0", "persistentvolumeclaims": "0"})
    eventually(lambda: cluster.post(pod(), dryRun="All").code == 403)
    template = spec["template"] | {"spec": spec["template"]["spec"] | {"restartPolicy": "Never"}}
    data = {"metadata": {"name": "data"}, "spec": claim()["spec"]}
    cluster.create(
        manifest("batch/v1", "Job", "job", spec={"template": template}),
        manifest("apps/v1", "DaemonSet", "agent", spec={name: spec[name] for name in ("selector", "template")}),
        manifest("apps/v1", "StatefulSet", "db", spec=spec | {"volumeClaimTemplates": [data]}),
    )
    for kind in ("Job", "DaemonSet"):
        assert "exceeded quota" in eventually(lambda kind=kind: refusals(cluster, kind))[0]
    why = (
        'persistentvolumeclaims "data-db-0" is forbidden: exceeded quota: quota, requested: persistentvolumeclaims=1, '
        "used: persistentvolumeclaims=0, limited: persistentvolumeclaims=0"
    )
    expected = {
        f"create Claim data-db-0 for Pod db-0 in StatefulSet db failed error: {why}",
        f"create Pod db-0 in StatefulSet db failed error: failed to create PVC data-db-0: {why}",
    }
    eventually(lambda: len(refusals(cluster, "StatefulSet")) >= 2)
    assert set(refusals(cluster, "StatefulSet")) == expected


def test_a_pod_says_why_it_has_no_ephemeral_volume(kube):
    limits = quota({"persistentvolumeclaims": "0"})
    kube.create(limits)
    eventually(lambda: kube.post(claim(), dryRun="All").code == 403)
    kube.create(idle_pod(volumes=[{"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": claim()["spec"]}}}]))
    message = eventually(lambda: refusals(kube, "Pod", "FailedBinding"))[0]
    assert message.startswith('ephemeral volume tmp: create PVC web-tmp: persistentvolumeclaims "web-tmp" is forbidden')


def test_a_quota_binds_the_very_next_write_even_within_one_apply(frozen):
    frozen.apply(pod("old"))
    with pytest.raises(InputError, match="used: pods=2, limited: pods=2"):
        frozen.apply([quota({"pods": "2"}), pod("a"), pod("b")])
    frozen.apply([quota({"pods": "2"}), pod("a")])
    with pytest.raises(InputError, match="exceeded quota"):
        frozen.apply(pod("b"))
    frozen.delete("pod", "a", grace_period=0)
    frozen.apply(pod("b"))
    assert used(frozen) == {"pods": "2"}


def test_a_write_that_fails_is_not_charged(fake):
    limits = quota({"secrets": "5"})
    secret = manifest("v1", "Secret", "key")
    fake.create(limits, secret)
    before = fake.get(limits)
    huge = manifest("v1", "Secret", "huge", data={"a": "A" * 1_390_000}) | {
        "metadata": {"name": "huge", "annotations": {"a": "a" * 250_000}}
    }
    assert [fake.post(secret).code, fake.post(huge).code, fake.post(huge, dryRun="All").code] == [409, 500, 201]
    assert fake.get(limits) == before


def test_requests_that_wait_for_a_webhook_after_admission_are_charged_once(fake):
    """All four pass the quota's plugin, and then wait together for their conversion to the storage version."""
    limits, together = quota({"count/widgets.example.com": "2"}), threading.Barrier(4, timeout=30)

    def convert(request):
        if request["desiredAPIVersion"].endswith("v1"):
            together.wait()
        return renaming(request)

    with WebhookServer() as server, ThreadPoolExecutor(4) as pool:
        webhook = {"clientConfig": server.client_config("convert", convert), "conversionReviewVersions": ["v1"]}
        defined = definition(version(record()), version(record(), "v2"))
        defined["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
        fake.create(defined, limits)
        codes = pool.map(lambda name: fake.post(widget(name=name, version="v2")).code, "abcd")
        assert sorted(codes) == [201, 201, 403, 403]
        assert fake.get(limits)["status"]["used"] == {"count/widgets.example.com": "2"}


def test_a_pod_that_is_stuck_terminating_stops_counting():
    with FakeCluster(controllers="resource-quota", frozen_clock=True) as cluster:
        cluster.apply([quota({"pods": "1"}), pod(nodeName="lost")])
        cluster.delete("pod", "web", grace_period=30)
        cluster.clock.advance(59)
        assert used(cluster) == {"pods": "1"}
        cluster.clock.advance(2)
        assert used(cluster) == {"pods": "0"}


def test_custom_objects_are_counted_once_they_are_defined(frozen):
    frozen.apply(quota({"count/widgets.example.com": "1"}))
    frozen.apply([definition(version(record())), widget()])
    assert used(frozen) == {"count/widgets.example.com": "1"}
    with pytest.raises(InputError, match="exceeded quota"):
        frozen.apply(widget(name="more"))
    frozen.delete("widget", "w")
    assert used(frozen) == {"count/widgets.example.com": "0"}


def test_a_fork_goes_on_counting_and_a_workload_takes_the_room_that_is_freed(frozen):
    frozen.apply([quota({"pods": "2"}), pod("single"), deployment(replicas=2)])
    with frozen.fork() as fork:
        fork.delete("pod", "single")
        fork.settle()
        assert fork.get("deployment", "web")["status"]["readyReplicas"] == 2
    assert frozen.get("deployment", "web")["status"]["readyReplicas"] == 1


def test_a_namespace_with_a_quota_can_be_deleted(frozen):
    frozen.apply([namespace("team"), quota({"pods": "1"}), pod(metadata={"namespace": "team"})], namespace="team")
    frozen.delete("namespace", "team")
    frozen.settle()
    assert frozen.list("quota") == []


def test_the_work_for_a_pod_does_not_grow_with_the_namespace(monkeypatch):
    calls, usage_of = [], quota_usage.usage_of
    monkeypatch.setattr(quota_usage, "usage_of", lambda *args: calls.append(1) or usage_of(*args))
    with FakeCluster(controllers="resource-quota", frozen_clock=True) as cluster:
        cluster.apply([quota({"pods": "100"}), *(pod(f"p{i}") for i in range(50))])
        cluster.settle()
        calls.clear()
        cluster.apply(pod())
        assert used(cluster) == {"pods": "51"}
    assert len(calls) <= 3
