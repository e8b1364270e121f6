"""The annotations of a pod that mean something to the API server."""

import json
import re

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.apiserver.kinds.pods.podspec import MIRROR
from fakecluster.apiserver.kinds.pods.profiles import APPARMOR, SECCOMP, SECCOMP_OF_POD, profile_of
from fakecluster.apiserver.kinds.pods.validation import placement
from fakecluster.apiserver.kinds.pods.validation.common import MAX_INT32, descending_path
from fakecluster.schema.builtin import conform
from fakecluster.schema.paths import Mismatch
from fakecluster.validation.field import Field, show
from schedcore.model.objects import Obj
from schedcore.model.pods import DELETION_COST, containers_in

_COST = re.compile("0|-0*[0-9]{1,10}|[1-9][0-9]{0,9}")
_TOLERATIONS = "scheduler.alpha.kubernetes.io/tolerations"
_TOLERATIONS_SCHEMA = {"type": "array", "items": {"$ref": "io.k8s.api.core.v1.Toleration"}}


def validate_pod_annotations(annotations: Field, spec: Obj) -> None:
    containers = {container["name"] for container in containers_in(spec)}
    for key, entry in annotations.entries():
        if key == MIRROR and "nodeName" not in spec:
            entry.invalid("must set spec.nodeName if mirror pod annotation is set")
        elif key == DELETION_COST and not _is_cost(entry.value):
            entry.invalid("must be a 32bit integer")
        elif key == _TOLERATIONS and entry:
            _validate_tolerations(annotations)
        elif key == SECCOMP_OF_POD or key.startswith(SECCOMP):
            _validate_seccomp(annotations[key])
        elif key.startswith(APPARMOR):
            if (name := key.removeprefix(APPARMOR)) not in containers:
                entry.invalid("container not found", name)
            if entry and (entry.value == "docker/default" or not profile_of(entry.value)):
                entry.invalid(f"invalid AppArmor profile name: {show(entry.value)}")


def validate_annotation_changes(annotations: Field, old: Obj) -> None:
    new = annotations.value or {}
    for key in old | new:
        if old.get(key) != new.get(key) and (key == MIRROR or key.startswith(APPARMOR)):
            subject = "mirror pod annotation" if key == MIRROR else "AppArmor annotations"
            annotations.key(key).forbidden(f"may not {'remove or update' if key in old else 'add'} {subject}")


def validate_profiles_agree(annotations: Obj, spec: Field) -> None:
    """A profile that is given both by annotation and by field must be the same in both."""
    _validate_agreement(annotations.get(SECCOMP_OF_POD), spec["securityContext"]["seccompProfile"], "seccomp")
    for container in podspec.container_fields(spec):
        name, context = container.value["name"], container["securityContext"]
        _validate_agreement(annotations.get(SECCOMP + name), context["seccompProfile"], "seccomp")
        if not podspec.is_windows(spec.value):
            profile = context["appArmorProfile"].value or spec["securityContext"]["appArmorProfile"].value
            _validate_agreement(
                annotations.get(APPARMOR + name), context["appArmorProfile"].with_value(profile), "apparmor"
            )


def _validate_agreement(annotation: str | None, profile: Field, title: str) -> None:
    if annotation is None or profile["type"].value not in ("Localhost", "RuntimeDefault", "Unconfined"):
        return
    implied = profile_of(annotation)
    if implied.get("type") != profile.value["type"]:
        profile["type"].forbidden(f"{title} type in annotation and field must match")
    elif implied["type"] == "Localhost" and implied != profile.value:
        profile["localhostProfile"].forbidden(f"{title} profile in annotation and field must match")


def _is_cost(text: str) -> bool:
    return len(text) < 64 and bool(_COST.fullmatch(text)) and -MAX_INT32 - 1 <= int(text) <= MAX_INT32


def _validate_seccomp(entry: Field) -> None:
    profile = profile_of(entry.value)
    if not profile:
        entry.invalid("must be a valid seccomp profile")
    elif "localhostProfile" in profile:
        entry.with_value(profile["localhostProfile"]).matches(descending_path)


def _validate_tolerations(annotations: Field) -> None:
    try:
        listed = json.loads(annotations.value[_TOLERATIONS])
        tolerations = conform([] if listed is None else listed, _TOLERATIONS_SCHEMA, [])
    except (Mismatch, ValueError, RecursionError) as error:
        annotations.invalid(str(error), _TOLERATIONS)
    else:
        placement.validate_tolerations(annotations[_TOLERATIONS].with_value(tolerations))
