"""The identity of a StatefulSet's pods: their names, labels and claims. As `stateful_set_utils.go`."""

import re

from fakecluster.runtime.edits import owned_by, owners_of, with_fields, with_labels, with_owners
from schedcore.model.objects import Key, Obj, controller_of, dig, key_of, name_of


def ordinals(stateful_set: Obj) -> range:
    start = dig(stateful_set, "spec", "ordinals", "start") or 0
    return range(start, start + stateful_set["spec"]["replicas"])


def ordinal_of(stateful_set: Obj, name: str) -> int:
    """The number in a pod's name, or -1 if the name is not one of this StatefulSet's."""
    parent, _, number = name.rpartition("-")
    return int(number) if parent == name_of(stateful_set) and re.fullmatch("0|[1-9][0-9]{0,9}", number) else -1


def key_at(stateful_set: Obj, ordinal: int) -> Key:
    namespace, name = key_of(stateful_set)
    return Key(namespace, f"{name}-{ordinal}")


def labelled(pod: Obj, ordinal: int) -> Obj:
    return with_labels(
        pod, {"statefulset.kubernetes.io/pod-name": name_of(pod), "apps.kubernetes.io/pod-index": str(ordinal)}
    )


def with_identity(pod: Obj, stateful_set: Obj, ordinal: int) -> Obj:
    """A new pod with its name, its host name and its claims, which replace volumes of the same name."""
    name = f"{name_of(stateful_set)}-{ordinal}"
    claims = claims_of(stateful_set, ordinal)
    volumes = [
        {"name": volume, "persistentVolumeClaim": {"claimName": name_of(claim)}} for volume, claim in claims.items()
    ]
    volumes += [volume for volume in pod["spec"].get("volumes", ()) if volume["name"] not in claims]
    pod = with_fields(
        pod, "spec", hostname=name, subdomain=stateful_set["spec"].get("serviceName") or None, volumes=volumes or None
    )
    return labelled(with_fields(pod, "metadata", name=name), ordinal)


def claims_of(stateful_set: Obj, ordinal: int) -> dict[str, Obj]:
    """The claims of one pod as they would be created, by the name of their volume."""
    namespace, name = key_of(stateful_set)
    labels = stateful_set["spec"]["selector"].get("matchLabels", {})
    return {
        name_of(template): with_fields(
            with_labels(template, labels), "metadata", name=f"{name_of(template)}-{name}-{ordinal}", namespace=namespace
        )
        for template in stateful_set["spec"].get("volumeClaimTemplates", ())
    }


def with_retention_owners(claim: Obj, stateful_set: Obj, pod: Obj) -> Obj:
    """The claim with the owner that the retention policy calls for. The garbage collector deletes it with that."""
    ours = {(obj["kind"], name_of(obj)) for obj in (stateful_set, pod)}
    others = [each for each in owners_of(claim) if (each["kind"], each["name"]) not in ours]
    policy = stateful_set["spec"]["persistentVolumeClaimRetentionPolicy"]
    if controller_of(claim) in others:
        return with_owners(claim, others)
    if policy["whenScaled"] == "Delete" and ordinal_of(stateful_set, name_of(pod)) not in ordinals(stateful_set):
        return with_owners(claim, others + owned_by(pod))
    return with_owners(claim, others + (owned_by(stateful_set) if policy["whenDeleted"] == "Delete" else []))
