"""Checks a namespace's Pod Security labels. As `k8s.io/pod-security-admission`, but pods are not checked."""

import re

from fakecluster import errors
from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, labels_of, name_of
from schedcore.model.resources import NAMESPACES, Resource

_LABELS = tuple(f"pod-security.kubernetes.io/{mode}" for mode in ("enforce", "audit", "warn"))
_LEVELS = ("privileged", "baseline", "restricted")


class PodSecurity(Plugin):
    name = "PodSecurity"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return resource == NAMESPACES and not subresource and operation != "DELETE"

    async def validate(self, attributes: Attributes) -> None:
        namespace, old = attributes.obj, attributes.old
        causes = _label_causes(namespace)
        if causes and (old is None or causes != _label_causes(old)):
            raise errors.invalid(NAMESPACES, name_of(namespace), causes)
        if any(labels_of(namespace).get(label, "privileged") != "privileged" for label in _LABELS):
            attributes.warnings.append(not_modelled("Pod Security admission", "pods in this namespace are not checked"))


def _label_causes(obj: Obj) -> list[errors.Cause]:
    labels = Field(obj)["metadata"]["labels"]
    for label in _LABELS:
        level, version = labels.key(label), labels.key(f"{label}-version")
        if level.is_set and level.value not in _LEVELS:
            level.invalid(f"must be one of {', '.join(_LEVELS)}")
        if version.is_set and not re.fullmatch(r"latest|v1\.(0|[1-9][0-9]*)", version.value):
            version.invalid('must be "latest" or "v1.x"')
    return labels.causes
