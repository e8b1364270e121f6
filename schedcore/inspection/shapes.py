"""A dump may have been edited by hand. This checks the parts of it that the rules rely on."""

from collections.abc import Callable
from typing import Any

from schedcore.files.documents import Located
from schedcore.model import quantity, resources
from schedcore.model.resources import Resource
from schedcore.model.times import parse_timestamp

_ANY_KEY = "*"
_AMOUNTS = {_ANY_KEY: quantity.parse}
_RESOURCES = {"requests": _AMOUNTS, "limits": _AMOUNTS}
_TEXTS = {_ANY_KEY: str}
_SELECTOR = {"matchLabels": _TEXTS, "matchExpressions": [{"key": str, "operator": str, "values": [str]}]}
_CONTAINERS = [{"resources": _RESOURCES, "ports": [{"hostPort": int, "protocol": str, "hostIP": str}]}]
_METADATA = {
    **dict.fromkeys(("name", "namespace", "uid"), str),
    **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), parse_timestamp),
    **dict.fromkeys(("labels", "annotations"), _TEXTS),
    "ownerReferences": [{"kind": str, "name": str, "controller": bool}],
}
_SHAPES: dict[Resource, dict[str, Any]] = {
    resources.PODS: {
        "spec": {
            **dict.fromkeys(("containers", "initContainers"), _CONTAINERS),
            "nodeName": str,
            "priority": int,
            "terminationGracePeriodSeconds": int,
            "nodeSelector": _TEXTS,
            "resources": _RESOURCES,
            "overhead": _AMOUNTS,
            "affinity": {},
            "tolerations": [{}],
            "volumes": [{"name": str}],
            "topologySpreadConstraints": [{"maxSkew": int}],
        },
        "status": {"phase": str, "conditions": [{}], "containerStatuses": [{}], "initContainerStatuses": [{}]},
    },
    resources.NODES: {"spec": {"taints": [{}]}, "status": {"allocatable": _AMOUNTS, "images": [{}]}},
    resources.CLAIMS: {"spec": {"resources": _RESOURCES, "volumeName": str, "storageClassName": str}},
    resources.VOLUMES: {"spec": {"capacity": _AMOUNTS, "nodeAffinity": {}, "claimRef": {}}},
    resources.BUDGETS: {"spec": {"selector": _SELECTOR}, "status": {"disruptionsAllowed": int}},
    **{each: {"spec": {"replicas": int}} for each in (resources.REPLICA_SETS, resources.REPLICATION_CONTROLLERS)},
}
_TITLES = {dict: "a mapping", list: "a list", str: "text", int: "a whole number", bool: "true or false"}


def check_shape(manifest: Located, resource: Resource) -> None:
    """Raises InputError."""
    _check(manifest, {"metadata": _METADATA, **_SHAPES.get(resource, {})}, manifest.value["kind"])


def _check(place: Located, shape: dict[str, Any] | list[Any] | type | Callable[[Any], object], path: str) -> None:
    wanted: Any = shape if isinstance(shape, type) else type(shape)
    if wanted not in _TITLES:
        assert callable(shape)
        try:
            shape(place.value)
        except (ValueError, TypeError) as error:
            raise place.error(f"{path}: {error}") from None
    elif type(place.value) is not wanted:
        raise place.error(f"{path}: expected {_TITLES[wanted]}, found {place.value!r:.60}")
    elif isinstance(shape, list):
        for i in range(len(place.value)):
            _check(place[i], shape[0], f"{path}[{i}]")
    elif isinstance(shape, dict):
        for name, value in place.value.items():
            if (inner := shape.get(name, shape.get(_ANY_KEY))) is not None and (value is not None or _ANY_KEY in shape):
                _check(place[name], inner, f"{path}.{name}")
