"""What reaches the members, and what is reported back."""

from functools import partial

import pytest

from fakecluster import builders
from schedcore.model.objects import has_condition
from schedcore.model.resources import RESOURCE_BINDINGS
from tests.support.fleets import DYNAMIC, WEB, build, condition, holders, only, policy, put, running
from tests.support.objects import deployment
from tests.support.workloads import job, workload

CLAIM = builders.claim("data", "1Gi")
WIDE = "ClusterPropagationPolicy"
DIVIDED = {"replicaScheduling": {"replicaSchedulingType": "Divided"}}


@pytest.fixture
def fleet(fake_fleet):
    build(fake_fleet, 4, east=8, west=8)
    return fake_fleet


def selecting(*objects, **options):
    return policy(selectors=[{"apiVersion": each["apiVersion"], "kind": each["kind"]} for each in objects], **options)


def test_a_copy_follows_its_template_and_keeps_what_the_member_adds(fleet):
    east = fleet.members["east"]
    service = builders.manifest("v1", "Service", "web", {"labels": {"old": "1"}}, spec={"ports": [{"port": 80}]})
    put(fleet, service, selecting(service))
    address = east.get("svc", "web")["spec"]["clusterIP"]
    east.patch("svc", "web", {"metadata": {"labels": {"own": "1"}}, "spec": {"selector": {"drift": "1"}}})
    fleet.hub.patch("svc", "web", {"metadata": {"labels": {"old": None}}, "spec": {"type": "NodePort"}})
    fleet.settle()
    copy = east.get("svc", "web")
    assert (copy["spec"]["type"], copy["spec"]["clusterIP"], copy["spec"].get("selector")) == (
        "NodePort",
        address,
        None,
    )
    assert {"old", "own"} & copy["metadata"]["labels"].keys() == {"own"}
    east.delete("svc", "web")
    fleet.settle()
    assert holders(fleet, "svc", "web") == ["east", "west"]
    fleet.hub.delete("svc", "web")
    fleet.settle()
    assert holders(fleet, "svc", "web") == []


def test_a_custom_resource_follows_its_definition(fleet):
    names = {"kind": "Widget", "plural": "widgets"}
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": versions}
    crd = builders.manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", spec=spec)
    widget = builders.manifest("example.com/v1", "Widget", "one", spec={"size": 3})
    put(fleet, selecting(widget))
    put(fleet, crd, widget)
    assert "2 cluster(s) did not have the API resource" in str(fleet.hub.get("rb", "one-widget")["status"])
    put(fleet, selecting(crd, kind=WIDE, placement=only("west")))
    assert fleet.members["west"].get("widget", "one")["spec"] == {"size": 3}
    assert [each["spec"]["clusters"] for each in fleet.hub.list("crb")][-1] == [{"name": "west"}]


def test_dependencies_go_where_their_workload_goes(fleet):
    web = deployment()
    web["spec"]["template"]["spec"] |= {
        "serviceAccountName": "runner",
        "volumes": [{"name": "key", "secret": {"secretName": "key"}}],
    }
    web["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"configMapRef": {"name": "settings"}}]
    needed = {"ConfigMap": "settings", "Secret": "key", "ServiceAccount": "runner"}
    put(fleet, web, policy(placement=only("east"), propagateDeps=True), builders.manifest("v1", "Secret", "other"))
    put(fleet, *(builders.manifest("v1", kind, name) for kind, name in needed.items()))
    assert [holders(fleet, *each) for each in (*needed.items(), ("Secret", "other"))] == [["east"]] * 3 + [[]]
    put(fleet, policy(placement=only("west")))
    assert [holders(fleet, *each) for each in needed.items()] == [["west"]] * 3
    put(fleet, policy(propagateDeps=False))
    assert ([holders(fleet, *each) for each in needed.items()], len(fleet.hub.list("rb"))) == ([[]] * 3, 1)


def test_a_namespace_reaches_every_member_and_its_deletion_finishes(fleet):
    skipped = builders.namespace("local")
    skipped["metadata"]["labels"] = {"namespace.karmada.io/skip-auto-propagation": "true"}
    fleet.hub.apply([builders.namespace("shop"), skipped])
    fleet.hub.apply(
        [builders.deployment("web", 1) | {"metadata": {"name": "web"}}, policy(placement=only("east"))],
        namespace="shop",
    )
    fleet.hub.apply(builders.manifest("v1", "PersistentVolumeClaim", "data", spec=CLAIM["spec"]), namespace="shop")
    fleet.add_member("north")
    fleet.settle()
    assert (holders(fleet, "ns", "shop"), holders(fleet, "ns", "local")) == (["east", "west", "north"], [])
    assert running(fleet) == {"east": 1}
    fleet.hub.delete("ns", "shop")
    fleet.clock.advance("1m")
    fleet.hub.wait_until_gone("ns", "shop", timeout=0)
    assert (holders(fleet, "ns", "shop"), running(fleet)) == ([], {})


def test_a_members_own_object_is_taken_over_only_if_the_policy_says_so(fleet):
    fleet.members["east"].apply(deployment(replicas=1))
    put(fleet, policy())
    assert (running(fleet), condition(fleet, "FullyApplied")[0]) == ({"east": 1, "west": 4}, "False")
    assert "conflictResolution" in fleet.binding("web")["status"]["aggregatedStatus"][0]["appliedMessage"]
    put(fleet, policy(conflictResolution="Overwrite"))
    assert (running(fleet), condition(fleet, "FullyApplied")[0]) == ({"east": 4, "west": 4}, "True")


def test_dispatching_can_be_suspended_and_copies_preserved(fleet):
    held = {"dispatchingOnClusters": {"clusterNames": ["west"]}}
    put(fleet, policy(suspension=held, preserveResourcesOnDeletion=True))
    assert running(fleet) == {"east": 4}
    fleet.hub.delete("deploy", "web")
    fleet.settle()
    assert "karmada.io/managed" not in fleet.members["east"].get("deploy", "web")["metadata"]["labels"]


@pytest.mark.parametrize(
    ("kind", "field", "total"),
    [("Deployment", "availableReplicas", 4), ("StatefulSet", "readyReplicas", 4), ("DaemonSet", "numberReady", 2)],
)
def test_the_status_of_a_workload_is_summed_on_the_hub(fleet, kind, field, total):
    template = workload(kind, "app", **({} if kind == "DaemonSet" else {"replicas": 4}))
    put(fleet, template, policy(selectors=[WEB | {"kind": kind, "name": "app"}], placement=DIVIDED))
    stored = fleet.hub.get(kind, "app")
    assert running(fleet) == {"east": total // 2, "west": total // 2}
    assert (stored["status"][field], stored["status"]["observedGeneration"]) == (
        total,
        stored["metadata"]["generation"],
    )


def test_a_rollout_is_not_observed_until_every_member_has_it(fleet):
    put(fleet, policy(placement={"replicaScheduling": DYNAMIC}))
    fleet.member_down("west")
    fleet.hub.patch("deploy", "web", {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}})
    fleet.settle()
    stored = fleet.hub.get("deploy", "web")
    assert stored["status"]["observedGeneration"] == stored["metadata"]["generation"] - 1
    fleet.member_up("west")
    fleet.settle()
    status = fleet.hub.get("deploy", "web")["status"]
    assert (status["observedGeneration"], status["updatedReplicas"]) == (stored["metadata"]["generation"], 4)


@pytest.mark.parametrize(("code", "outcome"), [(0, "Complete"), (1, "Failed")])
def test_a_job_is_divided_and_ends_when_all_its_copies_have(fleet, code, outcome):
    for member in fleet.members.values():
        member.kubelet.pods().keep_running()
    task = job(parallelism=2, completions=2, backoffLimit=0, ttlSecondsAfterFinished=600)
    put(fleet, task, selecting(task, placement=DIVIDED))
    assert (running(fleet), fleet.hub.get("job", "task")["status"]["active"]) == ({"east": 1, "west": 1}, 2)
    for member, exit_code in (("east", 0), ("west", code)):
        assert "conditions" not in fleet.hub.get("job", "task")["status"]
        copies = fleet.members[member].kubelet.pods()
        copies.fail(exit_code) if exit_code else copies.complete()
        fleet.clock.advance("5s")
    assert has_condition(fleet.hub.get("job", "task"), outcome)
    fleet.clock.advance("10m")
    assert holders(fleet, "jobs", "task") == []


def test_what_a_members_controllers_fill_in_is_not_undone(fleet):
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    role = partial(builders.manifest, "rbac.authorization.k8s.io/v1", "ClusterRole")
    whole = role("whole", aggregationRule={"clusterRoleSelectors": [{"matchLabels": {"part": "yes"}}]})
    east = fleet.members["east"]
    east.apply([role("part", {"labels": {"part": "yes"}}, rules=rules), builders.storage_class()])
    by_name = {"apiVersion": whole["apiVersion"], "kind": "ClusterRole", "name": "whole"}
    claim = CLAIM | {"spec": CLAIM["spec"] | {"storageClassName": builders.storage_class()["metadata"]["name"]}}
    put(fleet, whole, claim, policy(selectors=[by_name], kind=WIDE), selecting(claim))
    assert east.get("clusterrole", "whole")["rules"] == rules
    east.apply(builders.pod("user", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]))
    fleet.settle()
    assert "volumeName" in east.get("pvc", "data")["spec"]
    assert has_condition(fleet.hub.get("rb", "data-persistentvolumeclaim"), "FullyApplied")


def places(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield from places(child, (*path, step))


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


@pytest.mark.slow
@pytest.mark.fake_cluster(frozen_clock=True)
@pytest.mark.parametrize("junk", [None, "x", {"a": 1}])
def test_junk_anywhere_in_a_binding_breaks_no_controller(fleet, junk):
    put(fleet, policy(placement={"replicaScheduling": DYNAMIC}, propagateDeps=True))
    good = {part: fleet.binding("web")[part] for part in ("spec", "status")}
    good["spec"] |= {"clusters": [{"name": "east", "replicas": 1}], "gracefulEvictionTasks": [{"fromCluster": "old"}]}
    for path in list(places(good))[1:]:
        written = fleet.binding("web") | replaced(good, path, junk)
        fleet.hub._request(partial(write, written, "status" if path[0] == "status" else ""))
        fleet.settle()
    fleet.hub.delete("rb", "web-deployment")
    fleet.clock.advance("1m")
    assert sum(running(fleet).values()) == 4


async def write(binding, subresource, api):
    await api.update(RESOURCE_BINDINGS, binding, subresource)
