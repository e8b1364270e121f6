"""The downward API: references to a pod's own fields and resources, from variables and from files."""

import re

from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.admission.totals import HUGE_PAGES

_IDENTITY = ("metadata.name", "metadata.namespace", "metadata.uid")
_MAPS = ("metadata.annotations", "metadata.labels")
FOR_FILES = (*_MAPS, *_IDENTITY)
FOR_VARIABLES = (
    *_IDENTITY,
    *("spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"),
)
_KNOWN = {*FOR_FILES, *FOR_VARIABLES, "spec.restartPolicy", "spec.schedulerName", "status.phase"}
_SUBSCRIPTED = re.compile(r"(?!\[')(.+?)\['(.*)'\]", re.DOTALL)

_RESOURCES = [f"{side}.{name}" for side in ("limits", "requests") for name in ("cpu", "ephemeral-storage", "memory")]
_SIZES = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
_SIZED = {"memory": "memory", "ephemeral-storage": "local ephemeral storage", HUGE_PAGES: "hugepages"}


def validate_field_reference(reference: Field, allowed: tuple[str, ...]) -> None:
    path, version = reference["fieldPath"], reference["apiVersion"].value
    if not path.require():
        return
    subscripted = _SUBSCRIPTED.fullmatch(path.value) if path.value.endswith("']") else None
    name = "spec.nodeName" if path.value == "spec.host" else path.value  # Its name before 1.0.
    if version != "v1":
        path.invalid(f"error converting fieldPath: unsupported pod version: {version}")
    elif subscripted and subscripted[1] in _MAPS:
        key = subscripted[2].lower() if subscripted[1] == "metadata.annotations" else subscripted[2]
        reference.with_value(key).matches(names.qualified_name)
    elif subscripted:
        path.invalid(f"error converting fieldPath: field label does not support subscript: {name}")
    elif name not in _KNOWN:
        path.invalid(f"error converting fieldPath: field label not supported: {name}")
    else:
        path.with_value(name).one_of(allowed)


def validate_resource_reference(reference: Field, needs_container: bool = False) -> None:
    resource = reference["resource"]
    side, _, name = resource.value.partition(".")
    name = HUGE_PAGES if name.startswith(HUGE_PAGES) else name
    is_known = side in ("limits", "requests") and (name == "cpu" or name in _SIZED)
    if (not needs_container or reference["containerName"].require()) and resource.require() and not is_known:
        resource.unsupported(_RESOURCES)
    divisor = reference["divisor"]
    if not is_known or divisor.value == "0":
        return
    if name == "cpu" and divisor.value not in ("1m", "1"):
        divisor.invalid("only divisor's values 1m and 1 are supported with the cpu resource", resource.value)
    elif name != "cpu" and divisor.value not in _SIZES:
        detail = f"only divisor's values {', '.join(_SIZES)} are supported with the {_SIZED[name]} resource"
        divisor.invalid(detail, resource.value)
