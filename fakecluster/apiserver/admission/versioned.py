"""A request as a webhook or a policy sees it, in the version that its rules matched.

As `VersionedAttributes` and `plugin/webhook/request` of `k8s.io/apiserver/pkg/admission`.
"""

from typing import NamedTuple, Self

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.registry.resource import ServedResource
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource


class Versioned(NamedTuple):
    attributes: Attributes
    served: ServedResource
    obj: Obj | None
    """With its apiVersion and kind, as `old` is. None for a delete. Both may share parts with the attributes."""
    old: Obj | None

    @classmethod
    async def of(cls, attributes: Attributes, served: ServedResource) -> Self:
        """It waits only if a conversion webhook is needed. Raises ApiError."""
        request, kind = attributes.request, served.kind_of(attributes.subresource)

        async def shown(obj: Obj | None) -> Obj | None:
            if obj is not None and kind == served.resource:
                obj = await attributes.converter.convert(request, obj, request.served, served)
            return None if obj is None else kind.typed(obj)

        obj = None if attributes.operation == "DELETE" else attributes.obj
        return cls(attributes, served, await shown(obj), await shown(attributes.old))

    def request(self) -> Obj:
        """The AdmissionRequest, but for its `uid`."""
        attributes, asked = self.attributes, self.attributes.request.served
        optional = {
            "subResource": attributes.subresource,
            "requestSubResource": attributes.subresource,
            "name": attributes.name,
            "namespace": attributes.namespace,
        }
        return {
            "kind": _named(self.served.kind_of(attributes.subresource), "kind"),
            "resource": _named(self.served.resource, "resource"),
            "requestKind": _named(asked.kind_of(attributes.subresource), "kind"),
            "requestResource": _named(asked.resource, "resource"),
            **{name: value for name, value in optional.items() if value},
            "operation": attributes.operation,
            "userInfo": attributes.user.to_object(),
            "dryRun": attributes.is_dry_run,
            "options": _options(attributes),
            "object": self.obj,
            "oldObject": self.old,
        }


def _named(resource: Resource, by: str) -> Obj:
    return {
        "group": resource.group,
        "version": resource.version,
        by: resource.kind if by == "kind" else resource.plural,
    }


def _options(attributes: Attributes) -> Obj | None:
    """A patch goes by the options of the create or the update that it comes to."""
    if attributes.operation == "CONNECT":
        return None
    options = attributes.delete_options
    if options is None:
        query = attributes.request.query
        options = {name: query[name] for name in ("fieldManager", "fieldValidation") if query.get(name)}
        options |= {"dryRun": ["All"]} if "dryRun" in query else {}
    return options | {"kind": f"{attributes.operation.title()}Options", "apiVersion": "meta.k8s.io/v1"}
