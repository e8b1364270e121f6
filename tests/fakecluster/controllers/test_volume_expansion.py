import pytest

from tests.support.objects import claim, host, pod, storage_class, volume
from tests.support.rest import eventually
from tests.support.workloads import conditions, events


def enlarge(kube, size, obj=None):
    obj = obj or claim()
    eventually(lambda: kube.get(obj)["status"]["phase"] == "Bound")
    kube.patch(obj, {"spec": {"resources": {"requests": {"storage": size}}}})


def has_grown(kube, size):
    status = eventually(lambda: (status := kube.get(claim())["status"])["capacity"] == {"storage": size} and status)
    assert status["allocatedResources"] == {"storage": size}
    return not {"conditions", "allocatedResourceStatuses"} & status.keys()


def test_a_file_system_grows_once_a_pod_mounts_it(cluster):
    cluster.create(storage_class(mode="Immediate", allowVolumeExpansion=True), claim(size="1Gi"))
    enlarge(cluster, "5Gi")
    eventually(lambda: list(conditions(cluster.get(claim()))) == ["FileSystemResizePending"])
    waiting = cluster.get(claim())
    assert waiting["status"]["capacity"] == {"storage": "1Gi"}
    assert cluster.get(volume(waiting["spec"]["volumeName"]))["spec"]["capacity"] == {"storage": "5Gi"}
    assert events(cluster, claim(), "ExternalExpanding") == ["waiting for an external controller to expand this PVC"]
    cluster.create(pod(claims=["data"]))
    assert has_grown(cluster, "5Gi")
    enlarge(cluster, "6Gi")
    assert has_grown(cluster, "6Gi")


def test_a_file_system_waits_for_a_node_that_is_down(frozen):
    frozen.apply([storage_class(allowVolumeExpansion=True), claim(size="1Gi"), pod(claims=["data"])])
    node = frozen.get("pod", "web")["spec"]["nodeName"]
    frozen.kubelet.node_down(node)
    frozen.patch("pvc", "data", {"spec": {"resources": {"requests": {"storage": "5Gi"}}}})
    assert list(conditions(frozen.get("pvc", "data"))) == ["FileSystemResizePending"]
    frozen.kubelet.node_up(node)
    assert frozen.get("pvc", "data")["status"]["capacity"] == {"storage": "5Gi"}


@pytest.mark.parametrize("spec", [{"volumeMode": "Block"}, {"accessModes": ["ReadWriteMany"]}], ids=str)
def test_other_volumes_need_no_pod(kube, spec):
    kube.create(storage_class(mode="Immediate", allowVolumeExpansion=True), claim(size="1Gi", **spec))
    enlarge(kube, "5Gi")
    assert has_grown(kube, "5Gi")


def test_a_local_volume_grows_only_where_there_is_room(cluster):
    other = claim("other", "6Gi")
    cluster.create(host("a", "10Gi"), storage_class(allowVolumeExpansion=True), claim(size="1Gi"), other)
    cluster.create(pod(claims=["data"]), pod("second", claims=["other"]))
    eventually(lambda: cluster.get(other)["status"]["phase"] == "Bound")
    enlarge(cluster, "5Gi")
    assert events(cluster, claim(), "VolumeResizeFailed")[0].endswith("not enough local storage on a")
    assert "ControllerResizeError" in conditions(cluster.get(claim()))
    cluster.delete(pod("second"))
    cluster.delete(other)
    assert has_grown(cluster, "5Gi")


def test_a_claim_keeps_its_size_when_only_its_volume_is_edited(kube):
    kube.create(volume("disk", "1Gi", "manual"), claim(size="1Gi", storage_class="manual"))
    eventually(lambda: kube.get(claim())["status"]["phase"] == "Bound")
    kube.patch(volume("disk"), {"spec": {"capacity": {"storage": "2Gi"}, "accessModes": ["ReadWriteMany"]}})
    eventually(lambda: kube.get(claim())["status"]["accessModes"] == ["ReadWriteMany"])
    assert kube.get(claim())["status"]["capacity"] == {"storage": "1Gi"}
