"""A spec that has passed a check spares its replicas that check, and no other pod."""

import pytest

from fakecluster import builders
from fakecluster.apiserver.kinds.pods.pod import Pod
from fakecluster.apiserver.kinds.pods.validation import spec as validation
from fakecluster.apiserver.kinds.pods.warnings import template_warnings
from fakecluster.schema import builtin, tables
from fakecluster.validation.field import Field

TOKEN, OTHER_TOKEN = "kube-api-access-bcdfg", "kube-api-access-x2x4z"
EPHEMERAL = {
    "volumeClaimTemplate": {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1"}}}}
}


def conformed(pod, unknown=None):
    return builtin.conform(pod, tables.schema_of("v1", "Pod"), [] if unknown is None else unknown)


def replica(name="web-1", node="a", volume=TOKEN, mount=None, annotations=None, volumes=(), **spec):
    pod = builders.pod(name, annotations=annotations, nodeName=node, **spec)
    pod["spec"]["volumes"] = [{"name": volume, "emptyDir": {}}, *volumes]
    pod["spec"]["containers"][0]["volumeMounts"] = [{"name": mount or volume, "mountPath": "/token"}]
    Pod().default(pod := conformed(pod))
    return pod


def faults(pod):
    validation.validate_pod(root := Field(pod))
    return [cause.field for cause in root.causes]


def test_replicas_are_validated_once(monkeypatch):
    checked = []
    monkeypatch.setattr(validation, "validate_spec", lambda spec, metadata: checked.append(metadata["name"]))
    for name, node, volume in (("web-1", "a", TOKEN), ("web-2", "b", OTHER_TOKEN)):
        assert faults(replica(name, node, volume, hostname="only-in-this-test")) == []
    assert checked == ["web-1"]


@pytest.mark.parametrize(
    ("shared", "own", "field"),
    [
        ({}, {"node": "Not_A_Node"}, "spec.nodeName"),
        ({}, {"mount": OTHER_TOKEN}, "spec.containers[0].volumeMounts[0].name"),
        ({"volumes": [{"name": OTHER_TOKEN}]}, {"volume": OTHER_TOKEN}, "spec.volumes[1].name"),
        ({}, {"annotations": {"controller.kubernetes.io/pod-deletion-cost": "x"}}, "metadata.annotations"),
        ({"volumes": [{"name": "data", "ephemeral": EPHEMERAL}]}, {"name": "w" * 252}, "spec.volumes[1].name"),
    ],
)
def test_a_fault_is_found_each_time_after_a_like_pod_has_passed(shared, own, field):
    assert faults(replica(**shared)) == []
    for _ in range(2):
        assert faults(replica(**shared, **own))[0].startswith(field)


def test_a_warning_is_given_each_time_after_a_like_pod_had_none():
    assert not template_warnings(Field(replica()))
    for _ in range(2):
        assert template_warnings(Field(replica(annotations={"scheduler.alpha.kubernetes.io/critical-pod": ""})))


def test_each_replica_is_read_into_a_copy_with_its_own_values():
    for pod in (replica(), replica(), replica("web-2", "b", OTHER_TOKEN)):
        clean = conformed(pod)
        assert clean["spec"] == pod["spec"]
        assert clean["spec"]["containers"][0] is not pod["spec"]["containers"][0]


def test_an_unknown_field_is_named_each_time():
    pod, unknown = replica(), []
    pod["spec"]["colour"] = "red"
    for _ in range(2):
        assert "colour" not in conformed(pod, unknown)["spec"]
    assert unknown == [("spec", "colour")] * 2
