"""Refuses what would exceed a ResourceQuota, and charges the rest.

As `k8s.io/apiserver/pkg/admission/plugin/resourcequota`. A real server charges before it stores the object, so a
write that then fails stays charged until the next recount. Here the quota is checked again and charged in the same
step as the write.
"""

from collections.abc import Iterator
from functools import partial, reduce

from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.fieldmanager.manager import FieldManager
from fakecluster.runtime.edits import with_fields
from fakecluster.runtime.lookups import in_namespace
from schedcore.admission import quota_usage, totals
from schedcore.admission.quota_usage import Usage
from schedcore.model import quantity
from schedcore.model.objects import Obj, dig, name_of
from schedcore.model.resources import CLAIMS, PODS, QUOTAS, SERVICES, Resource
from schedcore.model.times import parse_timestamp

_GROW_BY_UPDATE = ((PODS, ""), (PODS, "resize"), (CLAIMS, ""), (SERVICES, ""))


class ResourceQuota(Plugin):
    """It goes by a quota's status, as upstream. So with no controller, a quota binds once a test writes its status."""

    name = "ResourceQuota"

    def __init__(self, has_controller: bool = True) -> None:
        """With the controller, it also binds where the controller has had no turn, as within one `apply`."""
        self._has_controller = has_controller

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        if operation == "UPDATE":
            return (resource, subresource) in _GROW_BY_UPDATE
        return operation == "CREATE" and resource.namespaced and not subresource

    async def validate(self, attributes: Attributes) -> None:
        if attributes.cluster.is_empty(QUOTAS):
            return
        if _may_grow(attributes) and list(self._charges(attributes)):
            attributes.companions.append(partial(self._charged_quotas, attributes))

    def _charged_quotas(self, attributes: Attributes) -> list[tuple[Resource, Obj]]:
        charges = self._charges(attributes)
        return [(QUOTAS, _with_used(quota, used, attributes)) for quota, used in charges]

    def _charges(self, attributes: Attributes) -> Iterator[tuple[Obj, Usage]]:
        """Each quota that the request uses, with its new `used`. Raises ApiError."""
        for quota, hard, used in list(self._binding(attributes)):
            requested = {name: amount for name, amount in _growth(attributes, quota).items() if name in hard}
            after = totals.added(used, requested)
            if over := sorted(name for name in requested if quantity.parse(after[name]) > quantity.parse(hard[name])):
                shown = (",".join(f"{name}={amounts[name]}" for name in over) for amounts in (requested, used, hard))
                figures = "requested: {}, used: {}, limited: {}".format(*shown)
                raise forbidden(attributes, f"exceeded quota: {name_of(quota)}, {figures}")
            if requested:
                yield quota, after

    def _binding(self, attributes: Attributes) -> Iterator[tuple[Obj, Usage, Usage]]:
        """Each quota that covers the object, with what it allows of such objects, and what is used."""
        resource, obj = attributes.resource, attributes.obj
        for quota in sorted(in_namespace(attributes.cluster, QUOTAS, attributes.key.namespace), key=name_of):
            limits = dig(quota, "spec" if self._has_controller else "status", "hard") or {}
            hard = {name: limit for name, limit in limits.items() if quota_usage.resource_of(name) == resource.name}
            if not hard or not quota_usage.covers(quota, resource.name, obj):
                continue
            if resource == PODS and (problem := quota_usage.unspecified(obj, hard)):
                raise forbidden(attributes, f"failed quota: {name_of(quota)}: {problem}")
            used = dig(quota, "status", "used") or {}
            if hard.keys() - used.keys():
                if not self._has_controller:
                    names = ",".join(sorted(hard))
                    raise forbidden(attributes, f"status unknown for quota: {name_of(quota)}, resources: {names}")
                counted = _counted(attributes, quota)
                used = used | {name: counted.get(name, "0") for name in hard}
            yield quota, hard, used


def _may_grow(attributes: Attributes) -> bool:
    """An update of a pod can only move it to another scope. A change of its size goes through `resize`."""
    obj, old = attributes.obj, attributes.old
    if old and (attributes.resource, attributes.subresource) == (PODS, ""):
        return ("activeDeadlineSeconds" in obj["spec"]) != ("activeDeadlineSeconds" in old["spec"])
    return True


def _usage(attributes: Attributes, quota: Obj, obj: Obj | None) -> Usage:
    resource = attributes.resource.name
    if obj is None or not quota_usage.covers(quota, resource, obj):
        return {}
    return quota_usage.usage_of(resource, obj, parse_timestamp(attributes.now))


def _growth(attributes: Attributes, quota: Obj) -> Usage:
    before, after = _usage(attributes, quota, attributes.old), _usage(attributes, quota, attributes.obj)
    changes = {name: quantity.parse(amount) - quantity.parse(before.get(name, 0)) for name, amount in after.items()}
    return {name: quantity.spell(change, like=after[name]) for name, change in changes.items() if change > 0}


def _counted(attributes: Attributes, quota: Obj) -> Usage:
    stored = in_namespace(attributes.cluster, attributes.resource, attributes.key.namespace)
    return reduce(totals.added, (_usage(attributes, quota, obj) for obj in stored), {})


def _with_used(quota: Obj, used: Usage, attributes: Attributes) -> Obj:
    """The quota as it is stored after the API server's own update of its status."""
    served = attributes.converter.catalog.of(QUOTAS)
    old = {name: quota[name] for name in ("metadata", "spec", "status")}
    new = with_fields(old, "status", used=dict(sorted(used.items()))) | {"metadata": dict(old["metadata"])}
    manager = FieldManager(
        served.merge_schema, "kube-apiserver", "v1", "status", [("spec",)], attributes.now, served.blank
    )
    manager.update(old, new, True)
    return new
