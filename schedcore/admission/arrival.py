"""What the kubelet and the controllers do at once to a node, a volume or a claim that has just been stored.

An object with a resourceVersion comes from a cluster, and is left as it is.
"""

from collections import defaultdict

from schedcore.admission.manifests import Objects, ephemeral_claim
from schedcore.model import nodes, resources, volumes
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    dig,
    has_condition,
    is_deleting,
    key_of,
    labels_of,
    name_of,
)


def is_from_cluster(obj: Obj) -> bool:
    return bool(obj["metadata"].get("resourceVersion"))


def settle(objects: Objects) -> None:
    """Register the nodes, create the claims of ephemeral volumes, and bind claims to the volumes that exist."""

    def new(resource: resources.Resource) -> list[Obj]:
        return [obj for obj in objects[resource].values() if not is_from_cluster(obj)]

    for node in new(resources.NODES):
        _register(node)
    classes, claims = objects[resources.STORAGE_CLASSES], objects[resources.CLAIMS]
    for pod in new(resources.PODS):
        for key, template in volumes.claims_of(pod):
            if template is not None and key not in claims:
                claims[key] = ephemeral_claim(pod, key, template, classes.values())
    for volume in new(resources.VOLUMES):
        volume.setdefault("status", {}).setdefault("phase", "Available")
    _bind(new(resources.CLAIMS), objects[resources.VOLUMES], classes)


def cordoned(node: Obj) -> Obj:
    """A copy of the node as `kubectl cordon` and the node controller leave it."""
    return _tainted(node | {"spec": (node.get("spec") or {}) | {"unschedulable": True}}, nodes.UNSCHEDULABLE)


def _tainted(node: Obj, key: str) -> Obj:
    spec = node.get("spec") or {}
    taints = spec.get("taints") or []
    if any((taint["key"], taint["effect"]) == (key, "NoSchedule") for taint in taints):
        return node
    return node | {"spec": spec | {"taints": [*taints, {"key": key, "effect": "NoSchedule"}]}}


def _register(node: Obj) -> None:
    node["metadata"]["labels"] = {nodes.HOSTNAME: name_of(node)[:63].rstrip(".-")} | labels_of(node)
    if dig(node, "spec", "unschedulable"):
        node |= cordoned(node)
    for (kind, status), key in nodes.CONDITION_TAINTS.items():
        if has_condition(node, kind, status):
            node |= _tainted(node, key)


def _bind(claims: list[Obj], all_volumes: dict[Key, Obj], classes: dict[Key, Obj]) -> None:
    """A claim takes the volume that it names or that names it. Then those that do not wait take the smallest."""
    reserved = defaultdict(list)
    for each in all_volumes.values():
        reserved[volumes.claimant_of(each)].append(each)
    unmatched = []
    for claim in claims:
        if name := volumes.volume_name_of(claim):
            if (named := all_volumes.get(Key("", name))) and _accepts(named, claim):
                _pair(claim, named)
        elif volume := next((each for each in reserved[key_of(claim)] if volumes.awaits(each, claim)), None):
            _pair(claim, volume)
        elif not volumes.waits_for_consumer(classes.get(Key("", volumes.class_of(claim) or ""))):
            unmatched.append(claim)
    free = sorted((each for each in all_volumes.values() if not volumes.claimant_of(each)), key=volumes.capacity_bytes)
    for claim in unmatched:
        place = next((place for place, volume in enumerate(free) if volumes.can_serve(volume, claim)), None)
        if place is not None and not is_deleting(claim):
            _pair(claim, free.pop(place))


def _accepts(named: Obj, claim: Obj) -> bool:
    is_said_bound = volumes.is_bound(claim) or dig(claim, "status", "phase") == "Bound"
    return is_said_bound or volumes.is_reserved_for(named, claim) or volumes.can_serve(named, claim)


def _pair(claim: Obj, volume: Obj) -> None:
    claim["spec"]["volumeName"] = name_of(volume)
    claim["metadata"]["annotations"] = annotations_of(claim) | {volumes.BIND_COMPLETED: "yes"}
    volume["spec"].setdefault("claimRef", {field: claim["metadata"][field] for field in ("namespace", "name")})
    volume["status"] = {"phase": "Bound"}
