"""The levels that a namespace's labels ask for. As `k8s.io/pod-security-admission/api`."""

import math
import re
from typing import NamedTuple

from fakecluster import errors
from fakecluster.apiserver.admission.pod_security import baseline, restricted
from fakecluster.apiserver.admission.pod_security.subject import Subject, Violation
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, annotations_of, labels_of

_PREFIX = "pod-security.kubernetes.io/"
_LEVELS = ("privileged", "baseline", "restricted")
_VERSION = re.compile(r"latest|v1\.(0|[1-9][0-9]{0,17})")


class Level(NamedTuple):
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}:{self.version}"

    @property
    def strictness(self) -> int:
        return _LEVELS.index(self.name)

    def violations(self, pod: Obj) -> list[Violation]:
        """Of a pod, or of a template."""
        if not self.strictness:
            return []
        minor = math.inf if self.version == "latest" else int(self.version.removeprefix("v1."))
        subject = Subject(pod["spec"], annotations_of(pod), minor)
        checks = baseline.CHECKS if self.name == "baseline" else restricted.checks_for(subject)
        return [violation for check in checks if (violation := check(subject))]


def has_labels(namespace: Obj) -> bool:
    """Without any, all pods are allowed."""
    return any(label.startswith(_PREFIX) for label in labels_of(namespace))


def enforced(namespace: Obj) -> Level:
    return _level(labels_of(namespace), "enforce", if_invalid="restricted")


def warned(namespace: Obj) -> Level:
    """With no label of its own, it is the level that is enforced."""
    labels = labels_of(namespace)
    own = _level(labels, "warn", if_invalid="privileged")
    if f"{_PREFIX}warn" in labels or labels.get(f"{_PREFIX}enforce") not in _LEVELS:
        return own
    level = enforced(namespace)
    return level._replace(version=own.version) if f"{_PREFIX}warn-version" in labels else level


def label_causes(namespace: Obj) -> list[errors.Cause]:
    labels = Field(namespace)["metadata"]["labels"]
    for mode in ("enforce", "audit", "warn"):
        level, version = labels.key(_PREFIX + mode), labels.key(f"{_PREFIX}{mode}-version")
        if level.is_set and level.value not in _LEVELS:
            level.invalid(f"must be one of {', '.join(_LEVELS)}")
        if version.is_set and not _VERSION.fullmatch(version.value):
            version.invalid('must be "latest" or "v1.x"')
    return labels.causes


def _level(labels: dict[str, str], mode: str, if_invalid: str) -> Level:
    """Only a namespace that was loaded past admission can have invalid labels."""
    name, version = labels.get(_PREFIX + mode, "privileged"), labels.get(f"{_PREFIX}{mode}-version", "")
    return Level(name if name in _LEVELS else if_invalid, version if _VERSION.fullmatch(version) else "latest")
