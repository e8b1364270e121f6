"""Makes hand-written manifests the objects that an API server would store for them."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from schedcore.admission import defaults, plugins, tolerations
from schedcore.model import resources, volumes
from schedcore.model.objects import Key, Obj, dig, key_of, labels_of, uid_of
from schedcore.model.resources import Resource

log = logging.getLogger(__name__)

Objects: TypeAlias = defaultdict[Resource, dict[Key, Obj]]
_NAMESPACE_LABEL = "kubernetes.io/metadata.name"
_SYSTEM_CLASSES = [{"metadata": {"name": name}, "value": value} for name, value in plugins.SYSTEM_PRIORITIES.items()]


def default(resource: Resource, obj: Obj) -> None:
    """Fill in the defaults that a rule reads and does not presume itself. A stored object has them all."""
    match resource.kind:
        case "Pod":
            spec = obj.setdefault("spec", {})
            defaults.default_pod_spec(spec)
            for volume in spec.get("volumes", ()):
                if volume.keys() == {"name"}:
                    volume["emptyDir"] = {}
        case "Node" if capacity := dig(obj, "status", "capacity"):
            obj["status"]["allocatable"] = obj["status"].get("allocatable") or capacity
        case "Namespace":
            obj["metadata"]["labels"] = labels_of(obj) | {_NAMESPACE_LABEL: obj["metadata"]["name"]}
        case "PersistentVolume" | "PersistentVolumeClaim":
            obj.setdefault("spec", {}).setdefault("volumeMode", "Filesystem")
        case "LimitRange":
            for item in dig(obj, "spec", "limits") or ():
                defaults.default_limit_range_item(item)
        case "Deployment" | "ReplicaSet" | "StatefulSet":
            obj.setdefault("spec", {}).setdefault("replicas", 1)
        case "ReplicationController":
            spec = obj.setdefault("spec", {})
            spec.setdefault("replicas", 1)
            spec["selector"] = spec.get("selector") or labels_of(spec.get("template", {}))


def admit(objects: Objects) -> None:
    """Apply admission to the pods and claims that have no UID. The others have been through it."""
    for name in {key.namespace for key in objects[resources.PODS]}:
        namespace = objects[resources.NAMESPACES].setdefault(Key("", name), {"metadata": {"name": name}})
        default(resources.NAMESPACES, namespace)
    for claim in objects[resources.CLAIMS].values():
        if not uid_of(claim):
            _admit_claim(claim, objects[resources.STORAGE_CLASSES].values())
    ranges = defaultdict(list)
    for key, limit_range in sorted(objects[resources.LIMIT_RANGES].items()):
        ranges[key.namespace].append(dig(limit_range, "spec", "limits") or ())
    for key, pod in objects[resources.PODS].items():
        if not uid_of(pod):
            _admit_pod(pod, ranges[key.namespace], objects)


def ephemeral_claim(pod: Obj, key: Key, template: Obj, classes: Iterable[Obj]) -> Obj:
    """The claim that is created for an ephemeral volume of the pod, as it is stored."""
    owner = {"apiVersion": "v1", "kind": "Pod", "name": key_of(pod).name, "uid": uid_of(pod), "controller": True}
    metadata = template.get("metadata", {}) | key._asdict() | {"ownerReferences": [owner]}
    claim = {"metadata": metadata, "spec": dict(template.get("spec", {}))}
    default(resources.CLAIMS, claim)
    _admit_claim(claim, classes)
    return claim


def _admit_claim(claim: Obj, classes: Iterable[Obj]) -> None:
    if volumes.class_of(claim) is None and (name := volumes.default_class(classes, *volumes.DEFAULT_CLASS_MARKS)):
        claim["spec"]["storageClassName"] = name


def _admit_pod(pod: Obj, limit_ranges: Iterable[Iterable[Obj]], objects: Objects) -> None:
    """A refusal is only a warning, since the cause is most often a class that the files leave out."""
    spec = pod["spec"]
    for items in limit_ranges:
        plugins.apply_limit_range(pod, items)
    defaults.default_pod_resources(spec)
    tolerations.add_defaults(spec)
    refusals = []
    try:
        plugins.apply_priority(spec, [*objects[resources.PRIORITY_CLASSES].values(), *_SYSTEM_CLASSES])
    except plugins.Refused as refusal:
        refusals.append(refusal)
    if name := spec.get("runtimeClassName"):
        try:
            plugins.apply_runtime_class(spec, objects[resources.RUNTIME_CLASSES].get(Key("", name)))
        except plugins.Refused as refusal:
            refusals.append(refusal)
    for why in refusals:
        log.warning("an API server with only these objects would refuse the pod %s: %s", key_of(pod), why)
