import pytest

from tests.support.objects import claim, host, manifest, node, pod, storage_class, volume
from tests.support.rest import eventually


def reaches(kube, obj, phase):
    return eventually(lambda: kube.get(obj)["status"]["phase"] == phase)


def test_a_claim_takes_the_smallest_volume_that_fits(kube):
    offered = [volume(name, size, "manual") for name, size in (("small", "1Gi"), ("large", "9Gi"), ("medium", "3Gi"))]
    kube.create(*offered)
    assert all(reaches(kube, each, "Available") for each in offered)
    assert reaches(kube, kube.create(claim(size="2Gi", storage_class="manual")), "Bound")
    assert kube.get(claim())["spec"]["volumeName"] == "medium"
    assert kube.get(claim())["status"]["capacity"] == {"storage": "3Gi"}
    kube.delete(claim())
    assert reaches(kube, volume("medium"), "Released")


@pytest.mark.parametrize(
    "flaw", [{"capacity": {"storage": "1Gi"}}, {"volumeMode": "Block"}, {"accessModes": ["ReadOnlyMany"]}], ids=str
)
def test_a_reserved_volume_that_does_not_suit_is_passed_over(kube, flaw):
    reserved = volume("reserved", "2Gi", "manual", claimRef={"namespace": "default", "name": "data"})
    reserved["spec"] |= flaw
    assert all(reaches(kube, kube.create(each), "Available") for each in (reserved, volume("free", "3Gi", "manual")))
    assert reaches(kube, kube.create(claim(size="2Gi", storage_class="manual")), "Bound")
    assert kube.get(claim())["spec"]["volumeName"] == "free"


def test_an_event_says_why_a_claim_waits(kube):
    def says(name, *expected):
        events = kube.list(manifest("v1", "Event", ""), fieldSelector=f"involvedObject.name={name}")
        found = [(each["source"]["component"], each["type"], each["reason"], each["message"]) for each in events]
        return ("persistentvolume-controller", *expected) in found

    kube.create(storage_class("late"), storage_class("static", "Immediate", "kubernetes.io/no-provisioner"))
    reasons = {
        "": ("Normal", "FailedBinding", "no persistent volumes available for this claim and no storage class is set"),
        "missing": ("Warning", "ProvisioningFailed", 'storageclass.storage.k8s.io "missing" not found'),
        "static": ("Warning", "ProvisioningFailed", "no volume plugin matched name: kubernetes.io/no-provisioner"),
        "late": ("Normal", "WaitForFirstConsumer", "waiting for first consumer to be created before binding"),
    }
    kube.create(*(claim(f"{name}data", storage_class=name) for name in reasons))
    assert eventually(lambda: all(says(f"{name}data", *reason) for name, reason in reasons.items()))


def test_a_new_volume_has_the_attributes_class_of_its_claim(kube):
    kube.create(storage_class(mode="Immediate"))
    assert reaches(kube, kube.create(claim(volumeAttributesClassName="fast")), "Bound")


def test_an_immediate_local_volume_lies_on_a_host_that_has_room(kube):
    def host_of(obj):
        assert reaches(kube, obj, "Bound")
        affinity = kube.get(volume(kube.get(obj)["spec"]["volumeName"]))["spec"]["nodeAffinity"]
        return affinity["required"]["nodeSelectorTerms"][0]["matchExpressions"][0]["values"]

    allowed = [{"matchLabelExpressions": [{"key": "kubernetes.io/hostname", "values": ["b", "c"]}]}]
    kube.create(storage_class(mode="Immediate", allowedTopologies=allowed), *(host(name, "10Gi") for name in "abc"))
    kube.add_nodes(*map(node, "abc"))
    assert [host_of(kube.create(claim(name, "6Gi"))) for name in ("first", "second")] == [["b"], ["c"]]
    third = kube.create(claim("third", "6Gi"))
    eventually(lambda: kube.list(manifest("v1", "Event", ""), fieldSelector="reason=ProvisioningFailed"))
    kube.delete(claim("second"))
    assert host_of(third) == ["c"]


def test_the_default_class_provisions_at_once(kube):
    default = storage_class("standard", "Immediate")
    default["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
    kube.create(default)
    eventually(lambda: kube.post(claim(storage_class=None), dryRun="All").body["spec"]["storageClassName"])
    assert reaches(kube, kube.create(claim(storage_class=None)), "Bound")
    kube.delete(claim())
    assert eventually(lambda: not kube.list(volume()))


def test_a_claim_in_use_outlasts_its_deletion(kube):
    kube.add_nodes(node("a"))
    assert reaches(kube, kube.create(storage_class(), claim(), pod(claims=["data"])), "Running")
    assert kube.delete(claim())["metadata"]["finalizers"] == ["kubernetes.io/pvc-protection"]
    assert reaches(kube, kube.create(pod("later")), "Running")
    assert kube.exists(claim())
    kube.delete(pod())
    assert eventually(lambda: not kube.exists(claim()))


@pytest.mark.parametrize(("size", "made"), [("10Gi", True), ("10241Mi", False)])
def test_the_provisioner_has_the_last_word_on_local_storage(kube, size, made):
    kube.create(host("a", "10Gi"), storage_class())
    kube.add_nodes(node("a"))
    obj = kube.create(claim(size=size), pod(claims=["data"]))
    if made:
        assert reaches(kube, obj, "Running")
    else:
        eventually(lambda: kube.list(manifest("v1", "Event", ""), fieldSelector="reason=ProvisioningFailed"))
        eventually(lambda: 'provisioning failed for PVC "data"' in kube.get(obj)["status"]["conditions"][0]["message"])
    assert len(kube.list(volume())) == made


def test_the_provisioner_puts_each_volume_into_one_pool(kube):
    def ask_for(name, size):
        return kube.create(claim(name, size, metadata={"annotations": {"volume.kubernetes.io/selected-node": "a"}}))

    kube.create(host("a", storages=[{"capacity": "60Gi"}, {"capacity": "60Gi"}]), storage_class())
    kube.add_nodes(node("a"))
    assert all(reaches(kube, ask_for(name, "40Gi"), "Bound") for name in ("first", "second"))
    refused = ask_for("third", "30Gi")
    eventually(lambda: "volume.kubernetes.io/selected-node" not in kube.get(refused)["metadata"]["annotations"])
    assert len(kube.list(volume())) == 2


def test_an_ephemeral_claim_comes_and_goes_with_its_pod(kube):
    template = {"metadata": {"labels": {"a": "b"}}, "spec": claim()["spec"]}
    obj = kube.create(pod(volumes=[{"name": "data", "ephemeral": {"volumeClaimTemplate": template}}]))
    made = eventually(lambda: kube.get(claim("web-data")))["metadata"]
    assert (made["labels"], made["ownerReferences"][0]["uid"]) == ({"a": "b"}, obj["metadata"]["uid"])
    kube.delete(obj)
    eventually(lambda: not kube.exists(claim("web-data")))


def test_a_driver_that_attaches_its_volumes_gets_a_warning(fake):
    def warnings(**spec):
        return fake.post(manifest("storage.k8s.io/v1", "CSIDriver", "disks", spec=spec), dryRun="All").warnings

    assert warnings(attachRequired=False) == []
    assert "no VolumeAttachments" in warnings()[0]
