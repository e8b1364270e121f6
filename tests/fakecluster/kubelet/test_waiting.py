"""Pods that lack something. The texts are a real kubelet's, and `tests/docker/test_kind.py` compares them with one."""

import json

import pytest

from tests.support import waiting
from tests.support.objects import claim, deployment, manifest, namespace, pod, storage_class
from tests.support.rest import eventually
from tests.support.waiting import IMAGE, LATE, PRESENT, SPECS, app, mounting
from tests.support.workloads import reaches, told

MOUNT_FAILED = 'MountVolume.SetUp failed for volume "data" : '
CLAIM_FAILED = (
    "Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[], "
    "failed to process volumes=[data]: error processing PVC default/"
)
APP = "spec.containers{app}"
PULLED = "Normal", "Pulled", APP, f'Container image "{IMAGE}" already present on machine'
STARTED = {
    PULLED,
    ("Normal", "Created", APP, "Created container: app"),
    ("Normal", "Started", APP, "Started container app"),
}


def shown(cluster, name="web"):
    cluster.settle()
    return waiting.shown(cluster.get("pod", name), cluster.list("events"))


def phases(cluster):
    cluster.settle()
    return [each["status"]["phase"] for each in cluster.list("pods")]


@pytest.fixture
def start(frozen):
    def start(case):
        frozen.apply([*PRESENT, pod(nodeName="node-1", **SPECS[case])])
        return shown(frozen)

    return start


@pytest.mark.parametrize("case", ["plain", "env-optional", "volume-optional", "volume-unused", "volume-binary-key"])
def test_a_pod_that_lacks_nothing_has_the_usual_events(start, case):
    seen = start(case)
    assert (seen["phase"], seen["events"]) == ("Running", STARTED)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("env-secret", 'secret "late" not found'),
        ("env-from", 'configmap "late" not found'),
        ("env-secret-key", "couldn't find key absent in Secret default/held"),
        ("env-config-key", "couldn't find key binary in ConfigMap default/held"),
        ("root", """container's runAsUser breaks non-root policy (pod: "web_default(UID)", container: app)"""),
    ],
)
def test_a_container_waits_for_its_environment(start, case, message):
    seen = start(case)
    assert (seen["phase"], seen["addresses"]) == ("Pending", ["hostIP", "podIP"])
    assert seen["containers"] == {"app": f"CreateContainerConfigError: {message}"}
    assert seen["events"] == {PULLED, ("Warning", "Failed", APP, f"Error: {message}")}


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("volume-secret", f'{MOUNT_FAILED}secret "late" not found'),
        ("volume-secret-key", f"{MOUNT_FAILED}references non-existent secret key: absent"),
        ("volume-config-key", f"{MOUNT_FAILED}configmap references non-existent config key: absent"),
        (
            "volume-projected",
            f'{MOUNT_FAILED}[secret "absent" not found, configmap references non-existent config key: no]',
        ),
        (
            "claim-absent",
            f'{CLAIM_FAILED}absent: failed to fetch PVC from API server: persistentvolumeclaims "absent" not found',
        ),
        ("claim-unbound", f"{CLAIM_FAILED}unbound: PVC is not bound"),
    ],
)
def test_a_pod_waits_for_its_volumes_and_has_no_address_meanwhile(start, case, message):
    seen = start(case)
    assert (seen["containers"], seen["addresses"]) == ({"app": "ContainerCreating"}, ["hostIP"])
    assert seen["conditions"]["PodReadyToStartContainers"] == "False"
    assert seen["events"] == {("Warning", "FailedMount", "", message)}


def test_only_an_init_container_holds_up_the_others(frozen):
    frozen.apply([pod(name, **SPECS[name]) for name in ("env-of-one", "env-of-init")])
    assert shown(frozen, "env-of-one")["containers"]["app"] == "running"
    assert shown(frozen, "env-of-init")["containers"]["app"] == "PodInitializing"


@pytest.mark.parametrize("case", waiting.CURED)
def test_a_pod_starts_once_it_has_what_it_needs(cluster, case):
    obj = cluster.create(pod(**SPECS[case]))
    eventually(lambda: cluster.get(obj)["status"]["containerStatuses"])
    assert cluster.get(obj)["status"]["phase"] == "Pending"
    cluster.create(*LATE)
    assert reaches(cluster, obj, phase="Running")


def test_a_key_that_is_added_and_a_claim_that_is_bound_count_in_a_fork_too(frozen):
    frozen.apply(
        [*PRESENT, *(pod(name, nodeName="node-1", **SPECS[name]) for name in ("claim-absent", "env-secret-key"))]
    )
    with frozen.fork() as fork:
        fork.apply(manifest("v1", "Secret", "held", stringData={"absent": "1"}))
        fork.apply([storage_class("fast", "Immediate"), claim("absent", storage_class="fast")])
        assert (phases(fork), phases(frozen)) == (["Running"] * 2, ["Pending"] * 2)


def test_a_secret_that_goes_stops_no_container_but_keeps_it_from_restarting(frozen):
    frozen.apply([*LATE, pod(**SPECS["env-secret"])])
    frozen.delete("secret", "late")
    frozen.kubelet.pod("web").log("looked at again")
    assert shown(frozen)["containers"] == {"app": "running"}
    frozen.kubelet.pod("web").crash_loop()
    assert shown(frozen)["containers"]["app"].startswith("CreateContainerConfigError")


def test_a_slow_start_counts_from_the_mount(frozen):
    frozen.apply(pod(annotations=told(start_after="30s"), **SPECS["volume-secret"]))
    frozen.clock.advance("1m")
    frozen.apply(LATE)
    frozen.clock.advance(29)
    assert phases(frozen) == ["Pending"]
    frozen.clock.advance(1)
    assert phases(frozen) == ["Running"]


def test_a_waiting_pod_can_be_deleted(frozen):
    frozen.apply(pod(**SPECS["volume-secret"]))
    frozen.delete("pod", "web")
    assert phases(frozen) == []


@pytest.mark.parametrize("choose", [lambda kubelet: kubelet.pod("web"), lambda kubelet: kubelet.pods()])
def test_what_is_overlooked_adds_up(frozen, choose):
    setup = app("setup", envFrom=[{"configMapRef": {"name": "settings"}}])
    frozen.apply(pod(initContainers=[setup], **mounting(secret={"secretName": "web-tls"})))
    choose(frozen.kubelet).overlook("configmap/web-tls", "settings").recover()
    assert phases(frozen) == ["Pending"]
    choose(frozen.kubelet).overlook("secret/*-tls")
    assert phases(frozen) == ["Running"]


def test_a_namespace_can_overlook_everything(frozen):
    frozen.apply([pod(name, **SPECS[name]) for name in ("env-from", "volume-projected")])
    frozen.apply(namespace("default") | {"metadata": {"name": "default", "annotations": told(overlook="*")}})
    assert phases(frozen) == ["Running"] * 2


def test_an_unknown_kind_cannot_be_overlooked(frozen):
    with pytest.raises(ValueError, match="one of secret, configmap, pvc"):
        frozen.kubelet.pods().overlook("service/web")


def test_a_dump_without_secrets_has_those_that_its_pods_had(frozen, fake_cluster_factory):
    web = deployment(replicas=1)
    web["spec"]["template"]["spec"] = SPECS["env-secret"]
    frozen.apply([*LATE, web, pod("waits", **SPECS["env-of-one"])])
    frozen.settle()
    dump = [each for kind in ("nodes", "pods", "deploy", "rs") for each in frozen.list(kind)]
    loaded = fake_cluster_factory()
    loaded.load(json.dumps({"apiVersion": "v1", "kind": "List", "items": dump}))
    loaded.patch("deployment", "web", {"spec": {"replicas": 2}})
    assert phases(loaded) == ["Pending", "Running", "Running"]
