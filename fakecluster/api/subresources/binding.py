"""Binding a pod to a node, by `pods/binding` or by the older `bindings`."""

from dataclasses import replace

from fakecluster import refusals
from fakecluster.api import bodies, options
from fakecluster.api.registry import Registry
from fakecluster.api.request import Reply, Request
from fakecluster.api.served import Served
from fakecluster.validation.field import Field
from schedcore.kube.api import ApiError
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, name_of
from schedcore.model.resources import Resource

_BINDINGS = Resource("v1", "pods/binding", "Binding")


def bind(registry: Registry, request: Request, pods_served: Served) -> Reply:
    options.check_write(request)
    binding = bodies.other_object(request, "v1", "Binding")
    if request.subresource and name_of(binding) != request.key.name:
        raise refusals.bad_request("name in URL does not match name in Binding object")
    target = Field(binding)["target"]
    if target["kind"].value not in (None, "Node"):
        target["kind"].unsupported(["Node", "<empty>"])
    target["name"].require()
    if target.causes:  # The real server reports these as its own failure.
        raise ApiError(500, "", refusals.join(target.causes))
    request = replace(request, served=pods_served, key=Key(request.key.namespace, name_of(binding)))
    record = registry.get(request)
    pod = record.load()
    if why := _obstacle(pod, binding):
        raise refusals.conflict(_BINDINGS, name_of(pod), why)
    pod["spec"]["nodeName"] = target["name"].value
    if annotations := annotations_of(binding):
        pod["metadata"]["annotations"] = annotations_of(pod) | annotations
    _mark_scheduled(pod, registry.call(request).now)
    registry.put(request, pod, record.load())
    return request.success(201, code=201)


def _obstacle(pod: Obj, binding: Obj) -> str | None:
    name = name_of(pod)
    for field, title in (("uid", "UID"), ("resourceVersion", "ResourceVersion")):
        expected, found = binding["metadata"].get(field), pod["metadata"][field]
        if expected not in (None, found):
            return f"Precondition failed: {title} in precondition: {expected}, {title} in object meta: {found}"
    if is_deleting(pod):
        return f"pod {name} is being deleted, cannot be assigned to a host"
    if present := pods.node_of(pod):
        return f'pod {name} is already assigned to node "{present}"'
    if pod["spec"].get("schedulingGates"):
        return f"pod {name} has non-empty .spec.schedulingGates"
    return None


def _mark_scheduled(pod: Obj, now: str) -> None:
    scheduled = {"type": "PodScheduled", "status": "True", "lastProbeTime": None, "lastTransitionTime": now}
    conditions = pod["status"].setdefault("conditions", [])
    place = next((i for i, each in enumerate(conditions) if each["type"] == "PodScheduled"), len(conditions))
    conditions[place : place + 1] = [scheduled]
