"""Fills in and bounds resources by the LimitRanges of a namespace. As `plugin/pkg/admission/limitranger`."""

from collections.abc import Iterator

from fakecluster.apiserver.admission import limit_bounds
from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.runtime.lookups import in_namespace
from schedcore.admission import plugins, totals
from schedcore.model.objects import Obj, is_deleting
from schedcore.model.resources import CLAIMS, LIMIT_RANGES, PODS, Resource


class LimitRanger(Plugin):
    name = "LimitRanger"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        if resource == PODS:
            return (subresource, operation) in (("", "CREATE"), ("resize", "UPDATE"))
        return resource == CLAIMS and not subresource and operation != "DELETE"

    async def mutate(self, attributes: Attributes) -> None:
        for items in _ranges(attributes) if attributes.resource == PODS else ():
            plugins.apply_limit_range(attributes.obj, items)

    async def validate(self, attributes: Attributes) -> None:
        spec, problems_of = attributes.obj["spec"], _pod_problems if attributes.resource == PODS else _claim_problems
        for items in _ranges(attributes):
            if problems := list(dict.fromkeys(problem for item in items for problem in problems_of(spec, item))):
                raise forbidden(attributes, problems[0] if len(problems) == 1 else f"[{', '.join(problems)}]")


def _ranges(attributes: Attributes) -> list[list[Obj]]:
    """The items of each LimitRange that applies. None applies to an object that is being deleted."""
    if attributes.cluster.is_empty(LIMIT_RANGES) or (attributes.old and is_deleting(attributes.old)):
        return []
    return [
        each["spec"]["limits"] or []
        for each in in_namespace(attributes.cluster, LIMIT_RANGES, attributes.key.namespace)
    ]


def _claim_problems(spec: Obj, item: Obj) -> Iterator[str]:
    if item["type"] == CLAIMS.kind:
        yield from limit_bounds.claim_problems(item, spec["resources"].get("requests", {}))


def _pod_problems(spec: Obj, item: Obj) -> Iterator[str]:
    if item["type"] == "Container":
        for container in (*spec["containers"], *spec.get("initContainers", ())):
            yield from limit_bounds.compute_problems(item, container["resources"])
    elif item["type"] == "Pod":
        yield from limit_bounds.compute_problems(item, {side: _of_pod(spec, side) for side in ("requests", "limits")})


def _of_pod(spec: Obj, side: str) -> Obj:
    own = spec.get("resources", {}).get(side, {})
    return totals.of_containers(spec, side) | {name: own[name] for name in totals.COMPUTE if name in own}
