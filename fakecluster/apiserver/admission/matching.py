"""Which requests a webhook, a policy or a policy's binding is for.

As `plugin/webhook/predicates` and `plugin/policy/matching` of `k8s.io/apiserver/pkg/admission`.
"""

from collections.abc import Sequence

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.registry.resource import ServedResource
from schedcore.model.objects import Key, Obj, labels_of
from schedcore.model.resources import NAMESPACES, Resource
from schedcore.model.selectors import label_selector, matches_all


def is_exempt(resource: Resource) -> bool:
    """No webhook or policy sees these resources, so that a broken one can always be mended."""
    return resource.group == "admissionregistration.k8s.io"


class Criteria:
    """The rules and selectors of a webhook, or of a policy's `matchConstraints` or a binding's `matchResources`."""

    def __init__(self, spec: Obj, rules: Sequence[Obj] | None) -> None:
        """With None for `rules`, every resource matches."""
        self._rules = rules
        self._excluded = spec.get("excludeResourceRules", ())
        self._takes_equivalents = spec.get("matchPolicy") != "Exact"
        self._namespaces = label_selector(spec.get("namespaceSelector", {}))
        self._objects = label_selector(spec.get("objectSelector", {}))

    def match(self, attributes: Attributes) -> ServedResource | None:
        """The version in which the request is to be shown, or None if it does not match. Raises ApiError."""
        served = attributes.request.served if self._rules is None else self._version_for(self._rules, attributes)
        if served is None or self._version_for(self._excluded, attributes):
            return None
        return served if self._selects_object(attributes) and self._selects_namespace(attributes) else None

    def _version_for(self, rules: Sequence[Obj], attributes: Attributes) -> ServedResource | None:
        own = attributes.request.served
        if any(_matches(rule, own.resource, attributes) for rule in rules):
            return own
        for rule in rules if self._takes_equivalents else ():
            for other in attributes.converter.catalog.versions_of(own):
                if attributes.subresource in other.entries and _matches(rule, other.resource, attributes):
                    return other
        return None

    def _selects_object(self, attributes: Attributes) -> bool:
        # The options of a CONNECT have no metadata, and so match no selector but the empty one.
        objects = (each for each in (attributes.obj, attributes.old) if each and "metadata" in each)
        return not self._objects or any(matches_all(self._objects, labels_of(each)) for each in objects)

    def _selects_namespace(self, attributes: Attributes) -> bool:
        is_namespace = attributes.resource == NAMESPACES
        if not self._namespaces or not (is_namespace or attributes.key.namespace):
            return True
        if is_namespace and not attributes.subresource and attributes.operation != "DELETE":
            return matches_all(self._namespaces, labels_of(attributes.obj))
        namespace = attributes.cluster.get(NAMESPACES, Key("", attributes.namespace))
        if namespace is None:
            raise errors.not_found(NAMESPACES, attributes.namespace)
        return matches_all(self._namespaces, labels_of(namespace))


def _matches(rule: Obj, resource: Resource, attributes: Attributes) -> bool:
    return (
        any(_names(pattern, resource.plural, attributes.subresource) for pattern in rule.get("resources", ()))
        and _allows(rule.get("operations", ()), attributes.operation)
        and _allows(rule.get("apiGroups", ()), resource.group)
        and _allows(rule.get("apiVersions", ()), resource.version)
        and rule.get("scope", "*") in ("*", "Namespaced" if resource.namespaced else "Cluster")
        and (not rule.get("resourceNames") or attributes.name in rule["resourceNames"])
    )


def _names(pattern: str, plural: str, subresource: str) -> bool:
    """`*` names no subresource, and `pods/*` names the pods themselves too."""
    whole, _, part = pattern.partition("/")
    return whole in ("*", plural) and part in ("*", subresource)


def _allows(listed: Sequence[str], value: str) -> bool:
    return value in listed or "*" in listed
