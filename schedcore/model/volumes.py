"""Claims, volumes, and the links between them and pods."""

from collections.abc import Iterable, Iterator, Mapping

from schedcore.model import quantity, selectors
from schedcore.model.objects import Key, Obj, annotations_of, dig, is_deleting, key_of, labels_of, name_of, uid_of

SELECTED_NODE = "volume.kubernetes.io/selected-node"
"""kube-scheduler puts this annotation on a claim to ask for a volume on that node."""
CLAIM_PROTECTION = "kubernetes.io/pvc-protection"
VOLUME_PROTECTION = "kubernetes.io/pv-protection"
BIND_COMPLETED = "pv.kubernetes.io/bind-completed"
PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
NO_PROVISIONER = "kubernetes.io/no-provisioner"
BETA_CLASS = "volume.beta.kubernetes.io/storage-class"
DEFAULT_CLASS_MARKS = (
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
)


def claims_of(pod: Obj) -> Iterator[tuple[Key, Obj | None]]:
    """Each claim that the pod mounts, once, with its template if it is ephemeral."""
    namespace, name = key_of(pod)
    claims: dict[Key, Obj | None] = {}
    for volume in dig(pod, "spec", "volumes") or ():
        if (source := volume.get("persistentVolumeClaim")) is not None:
            claims.setdefault(Key(namespace, source.get("claimName") or ""), None)
        elif (template := dig(volume, "ephemeral", "volumeClaimTemplate")) is not None:
            claims[Key(namespace, f"{name}-{volume.get('name')}")] = template
    yield from claims.items()


def named_claims(pod: Obj) -> list[Key]:
    """The claims that the pod names, which leaves out the ephemeral ones."""
    return [key for key, template in claims_of(pod) if template is None]


def class_of(claim_or_volume: Obj) -> str | None:
    """The storage class. None when absent, which for a claim differs from the empty name."""
    return annotations_of(claim_or_volume).get(BETA_CLASS, dig(claim_or_volume, "spec", "storageClassName"))


def default_class(classes: Iterable[Obj], *marks: str) -> str | None:
    """The newest class that one of the annotations marks as the default, and of those the first by name.

    A class that has not been stored yet is newer than any that has.
    """
    marked = sorted((each for each in classes if "true" in map(annotations_of(each).get, marks)), key=name_of)
    newest = max(marked, key=lambda each: dig(each, "metadata", "creationTimestamp") or "~", default=None)
    return name_of(newest) if newest else None


def volume_name_of(claim: Obj) -> str:
    return dig(claim, "spec", "volumeName") or ""


def is_bound(claim: Obj) -> bool:
    return bool(volume_name_of(claim)) and BIND_COMPLETED in annotations_of(claim)


def requested_bytes(claim: Obj) -> int:
    return quantity.units(dig(claim, "spec", "resources", "requests", "storage") or 0)


def capacity_bytes(volume: Obj) -> int:
    return quantity.units(dig(volume, "spec", "capacity", "storage") or 0)


def claimant_of(volume: Obj) -> Key | None:
    """The claim that the volume is reserved for."""
    reference = dig(volume, "spec", "claimRef")
    return Key(reference.get("namespace", ""), reference.get("name", "")) if reference else None


def is_reserved_for(volume: Obj, claim: Obj) -> bool:
    """Whether the volume is for this very claim, and not for an earlier one of the same name."""
    uid = dig(volume, "spec", "claimRef", "uid")
    return claimant_of(volume) == key_of(claim) and (not uid or uid == uid_of(claim))


def affinity_of(volume: Obj) -> Obj | None:
    affinity: Obj | None = dig(volume, "spec", "nodeAffinity", "required")
    return affinity


def is_reachable(volume: Obj, node: str, labels: Mapping[str, str]) -> bool:
    affinity = affinity_of(volume)
    return affinity is None or selectors.matches_node(affinity, node, labels)


def can_hold(volume: Obj, claim: Obj) -> bool:
    """What Kubernetes asks of any volume that it finds for a claim, even of one that is reserved for it."""

    def kind_of(obj: Obj) -> tuple[str, str]:
        return dig(obj, "spec", "volumeMode") or "Filesystem", dig(obj, "spec", "volumeAttributesClassName") or ""

    is_large_enough = capacity_bytes(volume) >= requested_bytes(claim)
    return is_large_enough and kind_of(volume) == kind_of(claim) and not is_deleting(volume)


def awaits(volume: Obj, claim: Obj) -> bool:
    """Whether the volume is reserved for a claim that names none, and the volume controller will bind the two."""
    return is_reserved_for(volume, claim) and can_hold(volume, claim) and _has_access_modes(volume, claim)


def can_serve(volume: Obj, claim: Obj) -> bool:
    """Whether a free volume has the class, size, modes and labels that the claim asks for."""
    return (
        "claimRef" not in volume["spec"]
        and (class_of(volume) or "") == (class_of(claim) or "")
        and can_hold(volume, claim)
        and _has_access_modes(volume, claim)
        and selectors.matches_labels(claim["spec"].get("selector", {}), labels_of(volume))
    )


def _has_access_modes(volume: Obj, claim: Obj) -> bool:
    return set(claim["spec"].get("accessModes", ())) <= set(volume["spec"].get("accessModes", ()))


def is_reclaimable(volume: Obj) -> bool:
    """Whether the volume's provisioner should now delete it."""
    return (
        PROVISIONED_BY in annotations_of(volume)
        and dig(volume, "status", "phase") == "Released"
        and dig(volume, "spec", "persistentVolumeReclaimPolicy") == "Delete"
    )


def waits_for_consumer(storage_class: Obj | None) -> bool:
    return (storage_class or {}).get("volumeBindingMode") == "WaitForFirstConsumer"


def allows_topology(storage_class: Obj, labels: Mapping[str, str]) -> bool:
    """Whether the class may make a volume on a node with these labels."""
    terms = [term.get("matchLabelExpressions") for term in storage_class.get("allowedTopologies") or ()]
    return not terms or any(
        rules and all(labels.get(rule["key"]) in rule.get("values", ()) for rule in rules) for rules in terms
    )
