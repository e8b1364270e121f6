"""A pod's controller, and the pod that it creates in the place of one that is evicted."""

import msgspec

from schedcore.admission import manifests, tolerations
from schedcore.model import pods, resources
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    controller_of,
    dig,
    is_deleting,
    key_of,
    labels_of,
    name_of,
)
from schedcore.model.resources import Resource
from schedcore.state import ClusterState

_WORKLOADS = (
    *(resources.REPLICATION_CONTROLLERS, resources.REPLICA_SETS, resources.DEPLOYMENTS),
    *(resources.STATEFUL_SETS, resources.DAEMON_SETS, resources.JOBS),
)
_KEPT_FROM_ADMISSION = ("priority", "preemptionPolicy", "overhead")


def resource_of(api_version: str, kind: str) -> Resource | None:
    """The built-in workload that a reference names. An old reference has no apiVersion, or that of `extensions`."""
    group = api_version.rpartition("/")[0]
    return next((each for each in _WORKLOADS if each.kind == kind and group in (each.group, "", "extensions")), None)


def resource_above(obj: Obj) -> Resource | None:
    reference = controller_of(obj) or {}
    return resource_of(reference.get("apiVersion", ""), reference.get("kind", ""))


def owner_of(obj: Obj, state: ClusterState) -> Obj | None:
    """None unless the controller is a built-in workload that the state has."""
    resource = resource_above(obj)
    return state.named(resource, key_of(obj).namespace).get(dig(controller_of(obj), "name")) if resource else None


def ordinal_of(pod: Obj) -> int:
    """The number of a StatefulSet's member."""
    number = name_of(pod).rpartition("-")[2]
    return int(number) if number.isdecimal() and len(number) <= 10 else 0


def keeps_its_name(pod: Obj) -> bool:
    """Whether its replacement has its name, and so is created only once it is gone."""
    return bool(dig(controller_of(pod), "kind") == resources.STATEFUL_SETS.kind)


def needs_no_replacement(pod: Obj, state: ClusterState) -> bool:
    """Whether it has finished or is terminating. Any controller but a StatefulSet has then replaced it already."""
    if pods.is_finished(pod) or not is_deleting(pod):
        return pods.is_finished(pod)
    if not keeps_its_name(pod):
        return True
    spec = dig(owner_of(pod, state), "spec")
    return spec is not None and ordinal_of(pod) >= (dig(spec, "ordinals", "start") or 0) + spec["replicas"]


def starts_in_order(pod: Obj, state: ClusterState) -> bool:
    """Whether the pod is created only once the members before it are ready."""
    owner = owner_of(pod, state) if resource_above(pod) == resources.STATEFUL_SETS else None
    return owner is not None and dig(owner, "spec", "podManagementPolicy") != "Parallel"


def replacement(pod: Obj, state: ClusterState) -> Obj:
    """It keeps the pod's name and UID, and has a node only if its template names one.

    The pod is a better model than the template, since it has what webhooks add, unless the template has changed.
    """
    new = pods.unplaced(pod)
    new["metadata"] = {field: value for field, value in pod["metadata"].items() if field != "deletionTimestamp"}
    owner = owner_of(pod, state)
    template = dig(owner, "spec", "template")
    if owner is None or not template:
        return new
    if _may_be_outdated(pod, owner):
        new["spec"] = _from_template(pod, template, owner)
        new["metadata"]["labels"] = labels_of(pod) | labels_of(template)
    if node := pods.node_of(template):
        new["spec"]["nodeName"] = node
    # The extender writes the address that it has chosen on the pod, and chooses anew for the next.
    annotations = annotations_of(pod) | annotations_of(template)
    if state.settings.network_annotation in annotations_of(template):
        annotations[state.settings.ip_annotation] = annotations_of(template).get(state.settings.ip_annotation, "")
    new["metadata"]["annotations"] = annotations
    return new


def _may_be_outdated(pod: Obj, owner: Obj) -> bool:
    """A Deployment never changes the template of one of its ReplicaSets, and that of a Job is fixed."""
    match resource_above(pod):
        case resources.STATEFUL_SETS:
            latest = dig(owner, "status", "updateRevision")
            partition = dig(owner, "spec", "updateStrategy", "rollingUpdate", "partition") or 0
            place = ordinal_of(pod) - (dig(owner, "spec", "ordinals", "start") or 0)
            return bool(latest) and labels_of(pod).get("controller-revision-hash") != latest and place >= partition
        case resources.REPLICA_SETS | resources.REPLICATION_CONTROLLERS:
            return not controller_of(owner) and owner["metadata"].get("generation", 1) > 1
    return False


def _from_template(pod: Obj, template: Obj, owner: Obj) -> Obj:
    """The template's spec, with the pod's own claims and what admission gave the pod."""
    old, spec = pod["spec"], msgspec.to_builtins(template.get("spec", {}))
    spec |= {field: old[field] for field in _KEPT_FROM_ADMISSION if field in old}
    own = {name_of(claim) for claim in dig(owner, "spec", "volumeClaimTemplates") or ()}
    spec["volumes"] = [
        *(volume for volume in old.get("volumes", ()) if volume["name"] in own),
        *(volume for volume in spec.get("volumes", ()) if volume["name"] not in own),
    ]
    sizes = {container.get("name"): container.get("resources", {}) for container in pods.all_containers(pod)}
    for container in pods.containers_in(spec):
        container["resources"] = container.get("resources") or sizes.get(container.get("name"), {})
    manifests.default(resources.PODS, {"spec": spec})
    tolerations.add_defaults(spec)
    return dict(spec)


def identity_of(obj: Obj) -> tuple[str, Key] | None:
    """The kind and the key of the object's controller."""
    reference = controller_of(obj)
    return (reference["kind"], Key(key_of(obj).namespace, reference["name"])) if reference else None
