"""A hand-written manifest is read as the object that an API server stores for it."""

import copy

import pytest

import schedcore
from schedcore.model import pods, resources
from schedcore.model.objects import Key
from schedcore.snapshot import Snapshot
from tests.schedcore.inspection.clusters import budget, selecting
from tests.support.objects import claim, container, manifest, node, pod, storage_class, volume
from tests.support.rest import eventually
from tests.support.scheduling import priority_class

READ = ("priority", "preemptionPolicy", "tolerations", "nodeSelector")


def limited(name, **limits):
    return container(name, resources={"limits": limits}, ports=[{"containerPort": 80 + len(name)}])


def as_read(obj):
    ports = [port.get("hostPort") for each in pods.all_containers(obj) for port in each.get("ports", ())]
    return pods.requests(obj), ports, [obj["spec"].get(field) for field in READ]


def test_pods_and_claims_get_what_an_api_server_gives_them(kube):
    scheduling = {"nodeSelector": {"sandbox": "yes"}, "tolerations": [{"key": "sandbox", "operator": "Exists"}]}
    default_class = storage_class("usual")
    default_class["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
    limits = [{"type": "Container", "max": {"cpu": "2"}, "min": {"memory": "1Mi"}}]
    setting = [
        priority_class("usual", 7, globalDefault=True, preemptionPolicy="Never"),
        manifest(
            "node.k8s.io/v1",
            "RuntimeClass",
            "sandbox",
            handler="runsc",
            overhead={"podFixed": {"cpu": "1m"}},
            scheduling=scheduling,
        ),
        manifest("v1", "LimitRange", "sizes", spec={"limits": limits}),
        default_class,
    ]
    written = [
        pod("plain"),
        pod(
            "host",
            containers=[limited("app", cpu="1")],
            initContainers=[limited("init", cpu="1500m")],
            hostNetwork=True,
        ),
        pod("whole", containers=[limited("app", cpu="500m", memory="1Gi")], resources={"limits": {"cpu": "2"}}),
        pod("sandboxed", runtimeClassName="sandbox", priorityClassName="system-node-critical"),
    ]
    kube.create(*setting)
    snapshot = Snapshot([*setting, *written, claim(storage_class=None)])

    def agrees():  # A real server's admission learns of the classes a moment after they are made.
        for each in written:
            assert as_read(snapshot.pod(Key("default", each["metadata"]["name"]))) == as_read(
                kube.post(each, dryRun="All").body
            )
        return (
            snapshot.all(resources.CLAIMS)[0]["spec"] == kube.post(claim(storage_class=None), dryRun="All").body["spec"]
        )

    eventually(agrees, seconds=20)


@pytest.mark.parametrize(("metadata", "fits"), [({}, False), ({"uid": "1"}, True)])
def test_a_limit_range_does_not_reach_a_pod_that_is_stored_already(metadata, fits):
    sizes = manifest("v1", "LimitRange", "sizes", spec={"limits": [{"type": "Container", "default": {"cpu": "9"}}]})
    assert schedcore.judge(pod(metadata=metadata), [node("a"), sizes], ["resources"])["a"].fits is fits


def test_a_class_that_the_files_lack_is_named(caplog):
    schedcore.judge(pod(runtimeClassName="kata", priorityClassName="high"), [node("a")])
    assert ["high" in caplog.messages[0], "kata" in caplog.messages[1]] == [True, True]


def test_null_fields_and_a_missing_name_are_harmless_and_the_arguments_stay_as_they_are():
    subject = {"spec": {"containers": [{"resources": {"requests": None, "limits": {"cpu": 9}}}], "affinity": None}}
    objects = [manifest("v1", "Node", "a", status={"capacity": {"cpu": 4, "pods": 9}}), budget("b", selecting("x"))]
    before = copy.deepcopy((subject, objects))
    assert schedcore.judge(subject, objects, ["resources"])["a"].reason == "Insufficient cpu"
    assert (subject, objects) == before


def test_pods_with_only_a_prefix_for_a_name_all_count():
    nameless = pod(requests={"cpu": 2}, nodeName="a") | {"metadata": {"generateName": "web-"}}
    verdict = schedcore.judge(pod(requests={"cpu": 1}), [node("a", cpu=4), nameless, nameless], ["resources"])["a"]
    assert verdict.reason == "Insufficient cpu"


@pytest.mark.parametrize(("size", "bound_to"), [("2Gi", "disk"), ("1Gi", None)])
def test_a_claim_is_bound_to_a_reserved_volume_only_if_that_can_hold_it(size, bound_to):
    snapshot = Snapshot([claim(size="2Gi"), volume(size=size, claimRef={"namespace": "default", "name": "data"})])
    assert snapshot.all(resources.CLAIMS)[0]["spec"].get("volumeName") == bound_to
