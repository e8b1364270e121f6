"""Hooks in the older form, in which validation yields causes. It goes with its last user."""

from collections.abc import Iterable

from fakecluster.kinds.kind import Kind
from fakecluster.refusals import Cause, invalid_value
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, dig


class LegacyKind(Kind):
    def causes(self, obj: Obj) -> Iterable[Cause]:
        return ()

    def update_causes(self, obj: Obj, old: Obj) -> Iterable[Cause]:
        return ()

    def validate(self, obj: Field) -> None:
        obj.causes.extend(self.causes(obj.value))

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        obj.causes.extend([*self.causes(obj.value), *self.update_causes(obj.value, old)])


def immutable(obj: Obj, old: Obj, *fields: str) -> Iterable[Cause]:
    for field in fields:
        path = field.split(".")
        if dig(obj, *path) != dig(old, *path):
            yield invalid_value(field, dig(obj, *path), "field is immutable")
