"""The objects that a real cluster starts with, and that are the same in all: roles, flow control and APIServices."""

import asyncio
import uuid

from fakecluster.schema.tables import DEFAULTS_TIME
from schedcore.kube.api import Api
from schedcore.model.objects import Obj, dig, has_condition, key_of
from schedcore.model.resources import API_SERVICES, CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES, Resource

_FLOW_CONTROL = "flowcontrol.apiserver.k8s.io/v1"
_FLOW_SCHEMAS = Resource(_FLOW_CONTROL, "flowschemas", "FlowSchema", namespaced=False)
_PRIORITY_LEVELS = Resource(
    _FLOW_CONTROL, "prioritylevelconfigurations", "PriorityLevelConfiguration", namespaced=False
)
_RESOURCES = (CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS, ROLES, ROLE_BINDINGS, _FLOW_SCHEMAS, _PRIORITY_LEVELS, API_SERVICES)


async def defaults(api: Api) -> Obj:
    """Each object under `resource/namespace/name`. The cluster must have its controllers, and nothing added."""
    while not _is_aggregated({key_of(role).name: role["rules"] or [] for role in await api.list(CLUSTER_ROLES)}):
        await asyncio.sleep(0.1)
    while not all(has_condition(schema, "Dangling", "False") for schema in await api.list(_FLOW_SCHEMAS)):
        await asyncio.sleep(0.1)
    found = {
        "/".join((resource.name, *key_of(obj))): obj for resource in _RESOURCES for obj in await api.list(resource)
    }
    return {path: _repeatable(path, obj) for path, obj in found.items()}


def _is_aggregated(rules: dict[str, list[Obj]]) -> bool:
    """The rules of `view` are the last to reach `admin`, by way of `edit`."""
    return all(rule in rules["admin"] for rule in rules["system:aggregate-to-view"])


def _repeatable(path: str, obj: Obj) -> Obj:
    """Without what differs from one cluster to the next."""
    metadata = obj["metadata"] | {"uid": str(uuid.uuid5(uuid.NAMESPACE_URL, path)), "creationTimestamp": DEFAULTS_TIME}
    metadata["managedFields"] = [entry | {"time": DEFAULTS_TIME} for entry in metadata["managedFields"]]
    if conditions := dig(obj, "status", "conditions"):
        obj = obj | {"status": {"conditions": [each | {"lastTransitionTime": DEFAULTS_TIME} for each in conditions]}}
    del metadata["resourceVersion"]
    return {name: value for name, value in obj.items() if name not in ("apiVersion", "kind")} | {"metadata": metadata}
