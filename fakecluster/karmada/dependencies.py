"""What goes along with an object under `propagateDeps`. As Karmada's `pkg/dependenciesdistributor`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from fakecluster.karmada.view import Reference
from fakecluster.karmada.workloads import workload_of
from schedcore.model.objects import Obj, annotations_of, key_of

DEPENDENCIES = "resourcebinding.karmada.io/dependencies"
"""The annotation in which a binding lists them."""

_NAMED_BY = {
    "configMap": ("ConfigMap", "name"),
    "configMapRef": ("ConfigMap", "name"),
    "configMapKeyRef": ("ConfigMap", "name"),
    "secret": ("Secret", "name"),
    "secretRef": ("Secret", "name"),
    "secretKeyRef": ("Secret", "name"),
    "imagePullSecrets": ("Secret", "name"),
    "nodePublishSecretRef": ("Secret", "name"),
    "persistentVolumeClaim": ("PersistentVolumeClaim", "claimName"),
}
"""For each field of a pod's spec that refers to an object: the object's kind, and the field that holds its name."""


class _Entry(msgspec.Struct):
    kind: str
    name: str


def dependencies_text(obj: Obj) -> str | None:
    """The value of the annotation for a binding of `obj`."""
    has_pods = workload_of(obj) or (obj["apiVersion"], obj["kind"]) == ("batch/v1", "CronJob")
    is_ingress = (obj["apiVersion"], obj["kind"]) == ("networking.k8s.io/v1", "Ingress")
    found = set(_named_in(obj["spec"], "")) if has_pods or is_ingress else set()
    entries = [
        {"apiVersion": "v1", "kind": kind, "namespace": key_of(obj).namespace, "name": name}
        for kind, name in sorted(found - {("ServiceAccount", "default")})
    ]
    return msgspec.json.encode(entries).decode() if entries else None


def dependencies_of(binding: Obj) -> Iterable[Reference]:
    with suppress(msgspec.DecodeError):
        entries = msgspec.json.decode(annotations_of(binding).get(DEPENDENCIES, "[]"), type=list[_Entry])
        return [Reference("v1", each.kind, key_of(binding).namespace, each.name) for each in entries]
    return []


def _named_in(value: object, field: str) -> Iterator[tuple[str, str]]:
    """The kinds and names that are referred to anywhere below a field."""
    if isinstance(value, list):
        for item in value:
            yield from _named_in(item, field)
    elif isinstance(value, dict) and field not in ("metadata", "selector", "nodeSelector", "volumeAttributes"):
        if field in _NAMED_BY and (name := value.get(_NAMED_BY[field][1])):
            yield _NAMED_BY[field][0], name
        for child, item in value.items():
            yield from _named_in(item, child)
    elif isinstance(value, str) and value and field in ("secretName", "serviceAccountName"):
        yield "Secret" if field == "secretName" else "ServiceAccount", value
