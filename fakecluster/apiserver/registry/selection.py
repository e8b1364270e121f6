"""The objects that a list, a watch or a delete-collection is about.

As `k8s.io/apiserver/pkg/storage/selection_predicate.go`.
"""

from dataclasses import dataclass, replace

from fakecluster import errors
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.apiserver.registry.selector_syntax import parse_fields, parse_labels
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.apiserver.storage.records import Record
from schedcore.model.objects import Key, Obj, labels_of
from schedcore.model.selectors import Requirement, matches_all


@dataclass(frozen=True)
class Selection:
    served: ServedResource
    scope: Key
    labels: list[Requirement]
    fields: list[Requirement]
    absent_values: dict[str, str]

    @classmethod
    def of(cls, request: RoutedRequest) -> "Selection":
        try:
            labels = parse_labels(request.query.get("labelSelector", ""))
            fields = parse_fields(request.query.get("fieldSelector", ""))
        except ValueError as error:
            raise errors.bad_request(str(error)) from None
        selectable = _selectable(request.served)
        for requirement in fields:
            if requirement.key not in selectable:
                raise errors.bad_request(_unsupported(requirement.key, request.served))
        return cls(request.served, request.key, labels, fields, {field.key: selectable[field.key] for field in fields})

    @property
    def needs_objects(self) -> bool:
        """False when the key alone decides, so that nothing has to be decoded."""
        return bool(self.labels or self.fields)

    @property
    def before_conversion(self) -> "Selection":
        """What can be asked of a stored record. A conversion webhook may change any field or label."""
        return replace(self, labels=[], fields=[]) if self.served.conversion else self

    def matches_key(self, key: Key) -> bool:
        return self.scope.namespace in ("", key.namespace) and self.scope.name in ("", key.name)

    def matches(self, record: Record, decoded: Obj | None = None) -> bool:
        """Whether the selectors match a record that passed `matches_key`. Pass `decoded` to save decoding it."""
        if not (self.labels or self.fields):
            return True
        obj = self.served.load(record) if decoded is None or self.served.strategy.stored_as else decoded
        if self.labels and not matches_all(self.labels, labels_of(obj)):
            return False
        value_of = self.served.strategy.field_value
        values = {field: _text(value_of(obj, field), absent) for field, absent in self.absent_values.items()}
        return not values or matches_all(self.fields, values)


def _selectable(served: ServedResource) -> dict[str, str]:
    own = served.strategy.selectable
    # Only the default, for built-in kinds with no fields of their own, takes a namespace that they lack.
    has_namespace = served.resource.namespaced or not (own or served.is_custom)
    return {"metadata.name": "", **({"metadata.namespace": ""} if has_namespace else {}), **own}


def _unsupported(field: str, served: ServedResource) -> str:
    if served.strategy.selectable or served.is_custom:
        return served.strategy.unselectable.format(field)
    return f'"{field}" is not a known field selector: only "metadata.name", "metadata.namespace"'


def _text(value: object, absent: str) -> str:
    if value is None:
        return absent
    return str(value).lower() if isinstance(value, bool) else str(value)
