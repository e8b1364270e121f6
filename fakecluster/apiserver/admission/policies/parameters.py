"""Finds the parameters of a binding. As `CollectParams` of `plugin/policy/generic`."""

from dataclasses import replace

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.runtime.lookups import in_namespace
from schedcore.model.objects import Key, Obj, key_of, labels_of
from schedcore.model.selectors import matches_labels


class Misconfigured(Exception):
    """A policy or a binding cannot be evaluated."""


def resource_of(kind: Obj, attributes: Attributes) -> ServedResource:
    """The resource of a `paramKind`. Raises Misconfigured."""
    for served in attributes.converter.catalog.versions.get(kind["apiVersion"], {}).values():
        if served.resource.kind == kind["kind"]:
            return served
    group, _, version = kind["apiVersion"].rpartition("/")
    raise Misconfigured(f"failed to find resource referenced by paramKind: '{group}/{version}, Kind={kind['kind']}'")


async def collect(served: ServedResource | None, reference: Obj | None, attributes: Attributes) -> list[Obj | None]:
    """The policy is evaluated once with each. Raises Misconfigured or ApiError."""
    if served is None or reference is None:
        return [None]
    resource, namespace = served.resource, reference.get("namespace", "")
    if resource.namespaced and not (namespace := namespace or attributes.namespace):
        raise Misconfigured("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources")
    if namespace and not resource.namespaced:
        raise Misconfigured("paramRef.namespace must not be provided for a cluster-scoped `paramKind`")
    stored = served.strategy.stored_as or resource
    if "name" in reference:
        keys = [Key(namespace, reference["name"])]
    else:
        candidates = in_namespace(attributes.cluster, stored, namespace)
        keys = sorted(key_of(each) for each in candidates if matches_labels(reference["selector"], labels_of(each)))
    records = [record for key in keys if (record := attributes.cluster.record(stored, key))]
    if not records and reference.get("parameterNotFoundAction") == "Deny":
        raise Misconfigured("no params found for policy binding with `Deny` parameterNotFoundAction")
    converted = await attributes.converter.from_storage(replace(attributes.request, served=served), records)
    return [resource.typed(served.load(record)) for record in converted]
