"""The filters for disks, claims and volumes. tests/parity/scheduler holds them to the real ones."""

import pytest

from tests.support.objects import claim, manifest, pod, storage_class, volume
from tests.support.rules import (
    ZONE,
    fitting,
    member,
    verdicts,
)

GCE, EBS = {"pdName": "disk"}, {"volumeID": "disk"}


RBD, READING = {"monitors": ["192.0.2.1", "192.0.2.2"], "pool": "rbd", "image": "disk"}, {"readOnly": True}


@pytest.mark.parametrize(
    ("kind", "held", "wanted", "clash"),
    [
        ("gcePersistentDisk", GCE, GCE | READING, True),
        ("gcePersistentDisk", GCE | READING, GCE | READING, False),
        ("gcePersistentDisk", GCE, {"pdName": "other"}, False),
        ("awsElasticBlockStore", EBS | READING, EBS | READING, True),
        ("iscsi", {"iqn": "disk", "lun": 0}, {"iqn": "disk", "lun": 1}, True),
        ("rbd", RBD, RBD | {"monitors": ["192.0.2.2"]}, True),
        ("rbd", RBD, RBD | {"monitors": ["192.0.2.3"]}, False),
    ],
)
def test_disk_conflicts(kind, held, wanted, clash):
    placed_pod = member("db", "a", volumes=[{"name": "v", kind: held}])
    nodes = fitting("VolumeRestrictions", pod(volumes=[{"name": "v", kind: wanted}]), placed_pod)
    assert nodes == ("bcd" if clash else "abcd")


@pytest.mark.parametrize(("mode", "nodes"), [("ReadWriteOnce", "abcd"), ("ReadWriteOncePod", "")])
def test_a_claim_for_one_pod(mode, nodes):
    objects = claim(accessModes=[mode]), member("db", "a", claims=["data"])
    assert fitting("VolumeRestrictions", pod(claims=["data"]), *objects) == nodes


def storage(kind, name, **fields):
    return manifest("storage.k8s.io/v1", kind, name, **fields)


def bound(name="data", labels=None, **spec):
    made = volume(name, **spec)
    made["metadata"]["labels"] = labels or {}
    return claim(name, metadata={"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}, volumeName=name), made


def available(name="disk", **fields):
    return volume(name, **fields) | {"status": {"phase": "Available"}}


DRIVER = "example.com/local"


ATTACHMENT = {"attacher": DRIVER, "nodeName": "a", "source": {"persistentVolumeName": "one"}}


@pytest.mark.parametrize(
    ("wanted", "present", "fits"),
    [
        pytest.param(["two"], [], True, id="within the limit"),
        pytest.param(["two", "unbound"], [], False, id="a volume that is yet to be made counts"),
        pytest.param(["two"], [member("db", "a", claims=["one"])], False, id="over the limit"),
        pytest.param(["one"], [member("db", "a", claims=["one", "two"])], True, id="attached already"),
        pytest.param(["two"], [storage("VolumeAttachment", "x", spec=ATTACHMENT)], False, id="attached with no pod"),
    ],
)
def test_volume_limits(wanted, present, fits):
    limit = storage("CSINode", "a", spec={"drivers": [{"name": DRIVER, "allocatable": {"count": 1}}]})
    made = [obj for name in ("one", "two") for obj in bound(name, csi={"driver": DRIVER, "volumeHandle": name})]
    nodes = fitting("NodeVolumeLimits", pod(claims=wanted), limit, storage_class(), claim("unbound"), *made, *present)
    assert nodes == ("abcd" if fits else "bcd")


@pytest.mark.parametrize(
    ("labels", "nodes"),
    [
        ({ZONE: "west"}, "cd"),
        ({ZONE: "east__west"}, "abcd"),
        ({"failure-domain.beta.kubernetes.io/zone": "east"}, "abd"),
    ],
)
def test_volume_zones(labels, nodes):
    assert fitting("VolumeZone", pod(claims=["data"]), *bound(labels=labels)) == nodes


STATIC = storage_class(provisioner="kubernetes.io/no-provisioner")


EASTERN = storage_class(allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["east"]}]}])


TRACKED = storage_class(), storage("CSIDriver", DRIVER, spec={"storageCapacity": True})


def capacity(zone, size):
    where = {"matchLabels": {ZONE: zone}}
    return storage("CSIStorageCapacity", zone, storageClassName="csi-yunion", capacity=size, nodeTopology=where)


@pytest.mark.parametrize(
    ("objects", "nodes", "reason"),
    [
        (bound(on="b"), "b", "didn't match PersistentVolume's node affinity"),
        (bound()[:1], "", "bound to non-existent pv(s)"),
        ((EASTERN, claim()), "ab", "didn't find available persistent volumes"),
        ((STATIC, claim(), available(on="b"), available("small", size="1Mi"), volume("pending")), "b", "didn't find"),
        ((EASTERN, claim(metadata={"annotations": {"volume.kubernetes.io/selected-node": "a"}})), "a", "didn't find"),
        (
            (*TRACKED, claim(), capacity("east", "1Mi"), capacity("west", "1Gi")),
            "c",
            "did not have enough free storage",
        ),
        ((storage_class(mode="Immediate"), claim()), "", "pod has unbound immediate PersistentVolumeClaims"),
    ],
)
def test_volume_binding(objects, nodes, reason):
    assert fitting("VolumeBinding", pod(claims=["data"]), *objects) == nodes
    assert reason in verdicts("VolumeBinding", pod(claims=["data"]), *objects)["d"].reason


def test_two_claims_cannot_take_one_volume():
    offered = available("one", on="a"), available("two", on="b"), available("three", on="b")
    assert fitting("VolumeBinding", pod(claims=["x", "y"]), STATIC, claim("x"), claim("y"), *offered) == "b"


@pytest.mark.parametrize(("owner", "nodes"), [("1", "abcd"), ("2", "")])
def test_an_ephemeral_claim_must_be_the_pods_own(owner, nodes):
    subject = pod(metadata={"uid": "1"}, volumes=[{"name": "v", "ephemeral": {"volumeClaimTemplate": {"spec": {}}}}])
    made = claim("web-v", metadata={"ownerReferences": [{"uid": owner, "controller": True}]})
    assert fitting("VolumeBinding", subject, storage_class(), made) == nodes
