"""Each way in which a claim comes by its volume, and what that takes of a host."""

import pytest

from fakecluster.controllers import host_storage
from schedcore.model.resources import CLAIMS, STORAGE_CLASSES
from schedcore.model.volumes import SELECTED_NODE
from schedcore.predicates import local_volume
from schedcore.predicates.verdict import chain, sift
from tests.support.objects import claim, host, node, pod, state_of, storage_class, volume

ZONE, DRIVER = "topology.kubernetes.io/zone", "disks.example.com/node"
LABELS = {ZONE: "east", "disks.example.com/zone": "east", "rack": "1", DRIVER: "a"}
CSI = {"csi": {"driver": "disks.example.com", "volumeHandle": "1"}}
FOR_DATA = {"namespace": "default", "name": "data"}


def disk(source=None, on="a", also=(), size="4Mi", **fields):
    made = volume(size=size, on=on, **fields)
    if source:
        made["spec"] = {key: value for key, value in made["spec"].items() if key != "hostPath"} | source
    if also:
        made["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"][0]["matchExpressions"][0]["values"] += also
    return made


def marked(size="4Mi", status=None, metadata=None, **fields):
    metadata = {"annotations": {SELECTED_NODE: "a"}, **(metadata or {})}
    return claim(size=size, metadata=metadata, **fields) | {"status": status or {}}


def state_with(*objects):
    return state_of(node("a", labels=LABELS), host("a", "10Mi"), claim("huge", "100Mi"), *objects)


def figures(state, *claims):
    """The request for these claims, and what the host's volumes and marked claims take, in MiB."""
    refusals = {}
    check = local_volume.prepare(pod(claims=["huge", *claims]), state)
    sift(check, state.named_nodes(["a"]), refusals, lambda verdict: verdict.reason)
    request, free = map(int, refusals["a"].split()[-2].split("/"))
    return request - 100, 10 - free


VOLUMES = {
    "local class": (disk(CSI), True),
    "local class, by the driver's own label": (disk(CSI, key=DRIVER), True),
    "local class, in a zone": (disk(CSI, "east", key=ZONE), False),
    "local class, in the driver's zone": (disk(CSI, "east", key="disks.example.com/zone"), False),
    "local class, with no affinity": (disk(on=None), False),
    "another class": (disk(storage_class="fast"), False),
    "no class, hostPath": (disk(storage_class=None), True),
    "empty class, local": (disk({"local": {"path": "/mnt"}}, key=DRIVER, storage_class=""), True),
    "no class, on one host": (disk(CSI, storage_class=None), True),
    "no class, by the driver's own label": (disk(CSI, key=DRIVER, storage_class=None), True),
    "no class, on two hosts": (disk(CSI, also=["b"], storage_class=None), False),
    "no class, in a rack": (disk(CSI, "1", key="rack", storage_class=None), False),
    "no class, in a zone": (disk(CSI, "east", key=ZONE, storage_class=None), False),
    "NFS for one host": (disk({"nfs": {"server": "192.0.2.1", "path": "/"}}, storage_class=None), False),
    "released": (disk(claimRef=FOR_DATA | {"uid": "gone"}) | {"status": {"phase": "Released"}}, True),
    "being deleted": (disk() | {"metadata": {"name": "disk", "deletionTimestamp": "2026-01-01T00:00:00Z"}}, True),
}


@pytest.mark.parametrize("kind", VOLUMES)
def test_rule_and_provisioner_agree_on_which_volumes_are_local(kind):
    made, is_local = VOLUMES[kind]
    assert figures(state_with(made)) == (0, 4 if is_local else 0)
    assert bool(host_storage.host_labels(made)) == is_local


TURNED_DOWN = {"allocatedResourceStatuses": {"storage": "ControllerResizeInfeasible"}}
CLAIMED = {
    "marked": ([marked()], 4),
    "made, and larger than asked": ([marked("1Mi"), disk(claimRef=FOR_DATA)], 4),
    "bound": ([marked(volumeName="disk"), disk(claimRef=FOR_DATA)], 4),
    "bound, and its volume not yet seen": ([marked(volumeName="disk")], 4),
    "lost": ([marked(volumeName="disk", status={"phase": "Lost"})], 0),
    "deleted before its volume was made": ([marked(metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"})], 0),
    "growing": ([marked("7Mi", volumeName="disk"), disk(claimRef=FOR_DATA)], 7),
    "refused growth": ([marked("7Mi", TURNED_DOWN, volumeName="disk"), disk(claimRef=FOR_DATA)], 4),
    "another class": ([marked(storage_class="fast")], 0),
    "empty class": ([marked(storage_class="")], 0),
    "no class": ([marked(storage_class=None)], 4),
}


@pytest.mark.parametrize("kind", CLAIMED)
def test_what_the_claim_of_another_pod_takes(kind):
    objects, taken = CLAIMED[kind]
    assert figures(state_with(*objects)) == (0, taken)


DATA = claim(size="3Mi")
OWN = {
    "new": ([DATA], (3, 0)),
    "marked for a pod that shares it": ([marked("3Mi")], (3, 0)),
    "names its volume": ([claim(size="3Mi", volumeName="disk"), disk()], (0, 4)),
    "reserved": ([DATA, disk(claimRef=FOR_DATA)], (0, 4)),
    "reserved, but too small": ([DATA, disk(size="2Mi", claimRef=FOR_DATA)], (3, 2)),
    "reserved, but a block device": ([DATA, disk(claimRef=FOR_DATA, volumeMode="Block")], (3, 4)),
    "matches a free volume": ([DATA, disk()], (0, 4)),
    "matches a free volume that any node reaches": ([DATA, disk(on=None)], (0, 0)),
    "the free volume is too small": ([DATA, disk(size="2Mi")], (3, 2)),
    "the free volume is a block device": ([DATA, disk(volumeMode="Block")], (3, 4)),
    "the free volume is on another host": ([DATA, disk(on="b")], (3, 0)),
    "marked before the free volume came": ([marked("3Mi"), disk()], (3, 4)),
}


@pytest.mark.parametrize("kind", OWN)
def test_what_a_claim_of_the_pod_itself_asks_for(kind):
    objects, expected = OWN[kind]
    assert figures(state_with(*objects), "data") == expected


def test_a_free_volume_serves_one_claim_and_the_smallest_first():
    assert figures(state_with(DATA, claim("logs", "2Mi"), disk()), "data", "logs") == (3, 4)


def test_hosts_with_equal_room_differ_by_their_free_volumes():
    taken = volume("taken", "10Mi", on="b", claimRef={"namespace": "default", "name": "other"})
    state = state_with(node("b"), host("b", "10Mi"), DATA, disk(size="10Mi"), taken)
    check = chain([local_volume.prepare], pod(claims=["data"]), state)
    assert [each.name for each in sift(check, state.named_nodes("ab"), {}, str)] == ["a"]


def test_a_room_follows_the_growth_of_a_claim():
    before, after = (claim(size=size, volumeName="disk") for size in ("4Mi", "6Mi"))
    state = state_with(before, disk(CSI, key=DRIVER, claimRef=FOR_DATA))
    assert figures(state) == (0, 4)
    state.observe(CLAIMS, before, after)
    assert figures(state) == (0, 6)


@pytest.mark.parametrize(("default", "taken"), [("csi-yunion", 4), ("network", 0)])
def test_a_claim_with_no_class_follows_the_default_class(default, taken):
    state, added = state_with(marked(storage_class=None)), storage_class(default)
    assert figures(state) == (0, 4)
    added["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
    state.observe(STORAGE_CLASSES, None, added)
    assert figures(state) == (0, taken)
