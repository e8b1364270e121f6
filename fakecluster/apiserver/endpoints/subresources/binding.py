"""Binding a pod to a node, by `pods/binding` or by the older `bindings`. As `pkg/registry/core/pod/storage`."""

from dataclasses import replace

from fakecluster import errors
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.endpoints import options
from fakecluster.apiserver.kinds.conditions import set_condition
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.registry.preparation import check_preconditions
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.validation.field import Field
from schedcore.kube.api import ApiError
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, name_of
from schedcore.model.resources import PODS, Resource

_BINDINGS = Resource("v1", "pods/binding", "Binding")


async def bind(catalog: Catalog, registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)
    binding = decoding.other_object(request, "v1", "Binding")
    decoding.check_namespace(request.key.namespace, binding["metadata"])
    attributes = registry.attributes(request, "CREATE", binding)
    await registry.admission.mutate(attributes)
    binding = attributes.obj
    if request.subresource and name_of(binding) != request.key.name:
        raise errors.bad_request("name in URL does not match name in Binding object")
    target = Field(binding)["target"]
    if target["kind"].value not in (None, "Node"):
        target["kind"].unsupported(["Node", "<empty>"])
    target["name"].require()
    if target.causes:  # The real server reports these as its own failure.
        raise ApiError(500, "", errors.join(target.causes))
    await registry.admission.validate(attributes)
    # Nothing waits from here on, so the pod cannot change before it is written.
    request = replace(request, served=catalog.of(PODS), key=Key(request.key.namespace, name_of(binding)))
    record = registry.get(request)
    pod = record.load()
    check_preconditions(request, pod, binding["metadata"])
    if why := _obstacle(pod):
        raise errors.conflict(_BINDINGS, name_of(pod), why)
    pod["spec"]["nodeName"] = target["name"].value
    if annotations := annotations_of(binding):
        pod["metadata"]["annotations"] = annotations_of(pod) | annotations
    set_condition(pod, "PodScheduled", attributes.now, lastProbeTime=None)
    await registry.commit(request, pod, record.load(), attributes)
    return request.success(201, code=201)


def _obstacle(pod: Obj) -> str | None:
    name = name_of(pod)
    if is_deleting(pod):
        return f"pod {name} is being deleted, cannot be assigned to a host"
    if present := pods.node_of(pod):
        return f'pod {name} is already assigned to node "{present}"'
    if pod["spec"].get("schedulingGates"):
        return f"pod {name} has non-empty .spec.schedulingGates"
    return None
