"""What a member's copy of a resource template holds.

As `prune` and `retain.go` of Karmada's `pkg/resourceinterpreter/default/native`.
"""

from collections.abc import Mapping
from typing import Any

from fakecluster.karmada import division
from fakecluster.karmada.workloads import workload_of
from fakecluster.runtime.edits import with_fields
from schedcore.model.objects import Obj, annotations_of, dig, key_of, labels_of, uid_of

MANAGED = "karmada.io/managed"
TEMPLATE_GENERATION = "resourcetemplate.karmada.io/generation"
_RECORDS = {section: f"resourcetemplate.karmada.io/managed-{section}" for section in ("labels", "annotations")}
"""These annotations list the keys that came from the hub, so that the member's own can be told from them."""
_RETAIN_REPLICAS = "resourcetemplate.karmada.io/retain-replicas"
_HUBS_OWN = ("deployment.kubernetes.io/revision", "volume.kubernetes.io/selected-node")
_JOB_LABELS = [prefix + name for prefix in ("", "batch.kubernetes.io/") for name in ("controller-uid", "job-name")]

_SET_BY_THE_MEMBER = {
    ("v1", "Service"): ["spec.clusterIP", "spec.clusterIPs", "spec.healthCheckNodePort"],
    ("v1", "ServiceAccount"): ["secrets"],
    ("v1", "PersistentVolumeClaim"): ["spec.volumeName", "spec.storageClassName"],
    ("v1", "PersistentVolume"): ["spec.claimRef"],
    ("batch/v1", "Job"): ["spec.selector", "spec.template.metadata.labels"],
}


def is_managed(copy: Obj) -> bool:
    return labels_of(copy).get(MANAGED) == "true"


def new_copy(template: Obj, member: str, shares: Mapping[str, int], is_divided: bool) -> Obj:
    """`shares` has the replicas of each member."""
    annotations = {name: value for name, value in annotations_of(template).items() if name not in _HUBS_OWN}
    if generation := template["metadata"].get("generation"):
        annotations[TEMPLATE_GENERATION] = str(generation)
    sections = {"labels": labels_of(template) | {MANAGED: "true"}, "annotations": annotations}
    annotations |= {record: ",".join(sorted(sections[section])) for section, record in _RECORDS.items()}
    copy = {name: value for name, value in template.items() if name != "status"}
    copy["metadata"] = key_of(template)._asdict() | sections
    if (workload := workload_of(template)) and workload.replicas and member in shares:
        copy = with_fields(copy, "spec", **{workload.replicas: shares[member]})
    match copy:
        case {"apiVersion": "v1", "kind": "Service"} if copy["spec"].get("clusterIP") != "None":
            return with_fields(copy, "spec", clusterIP=None, clusterIPs=None)
        case {"apiVersion": "batch/v1", "kind": "Job", "spec": {"completions": total}} if is_divided and any(
            shares.values()
        ):
            completions = division.split(total, shares, uid_of(template))[member]
            return _members_job(with_fields(copy, "spec", completions=completions))
        case {"apiVersion": "batch/v1", "kind": "Job"}:
            return _members_job(copy)
    return copy


def _members_job(job: Obj) -> Obj:
    """The member makes its own selector. Only the hub's Job expires, or its copies would be made and run again."""
    job = with_fields(job, "spec", ttlSecondsAfterFinished=None)
    if job["spec"].get("manualSelector"):
        return job
    template = job["spec"]["template"]
    labels = {name: value for name, value in labels_of(template).items() if name not in _JOB_LABELS}
    return with_fields(job, "spec", selector=None, template=with_fields(template, "metadata", labels=labels))


def updated(copy: Obj, wanted: Obj) -> Obj:
    """`wanted`, with what the member has set in `copy`."""
    paths = ["status", *_SET_BY_THE_MEMBER.get((copy["apiVersion"], copy["kind"]), ())]
    if labels_of(wanted).get(_RETAIN_REPLICAS) == "true":
        paths.append("spec.replicas")
    match wanted:
        case {"kind": "Secret", "type": "kubernetes.io/service-account-token"}:
            paths.append("data")
        case {"kind": "ClusterRole", "aggregationRule": _}:
            paths.append("rules")
    sections = {}
    for section, record in _RECORDS.items():
        hubs = annotations_of(copy).get(record, "").split(",")
        own = {name: value for name, value in copy["metadata"].get(section, {}).items() if name not in hubs}
        sections[section] = own | wanted["metadata"][section]
    result = wanted | {"metadata": copy["metadata"] | sections}
    for path in (each.split(".") for each in paths):
        if (value := dig(copy, *path)) is not None:
            result = _with_value(result, path, value)
    return result


def disowned(copy: Obj) -> Obj:
    """The copy as the member's own object."""
    labels = {name: value for name, value in labels_of(copy).items() if name != MANAGED}
    return with_fields(copy, "metadata", labels=labels or None)


def _with_value(obj: Obj, path: list[str], value: Any) -> Obj:
    field, *below = path
    return obj | {field: _with_value(obj.get(field, {}), below, value) if below else value}
