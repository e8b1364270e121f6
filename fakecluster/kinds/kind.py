"""The hooks by which a kind takes part in a request."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from fakecluster.kinds import names
from fakecluster.refusals import Cause, invalid_value
from schedcore.kube.view import View
from schedcore.model.objects import Obj, dig


class Kind:
    """A kind with nothing special. Hooks get objects that fit their schema, and change them in place."""

    name_rule: ClassVar[names.Rule] = names.SUBDOMAIN
    selectable: ClassVar[Mapping[str, str]] = {}
    """The fields that a field selector may name besides the metadata's, each with its value when absent."""
    keeps_status_on_create: ClassVar[bool] = False
    returns_deleted_object: ClassVar[bool] = False
    """Whether a finished delete answers with the object, and not with a Status."""

    def default(self, obj: Obj) -> None:
        """Fill in defaults. Called for every write."""

    def admit(self, obj: Obj, cluster: View, now: str) -> None:
        """Prepare a new object. May raise ApiError."""

    def admit_update(self, obj: Obj, old: Obj, subresource: str) -> None:
        """Prepare a changed object."""

    def validate(self, obj: Obj) -> Iterable[Cause]:
        return ()

    def validate_update(self, obj: Obj, old: Obj) -> Iterable[Cause]:
        return ()

    def warnings(self, obj: Obj) -> Iterable[str]:
        """What the object asks for that the fake stores but will not do."""
        return ()

    def generation_basis(self, obj: Obj) -> Any:
        """What `metadata.generation` counts the changes of. None if the kind has no generation."""
        return None

    def begin_deletion(self, obj: Obj, grace: int | None) -> int:
        """Note a request to delete, and return the seconds that the object is given. May raise ApiError."""
        return 0

    def is_held(self, obj: Obj) -> bool:
        """Whether something must happen before the object can go."""
        return bool(obj["metadata"].get("finalizers"))


def fill(target: Obj, **defaults: Any) -> Obj:
    """Set each field that is absent or empty text, which Go cannot tell apart."""
    for name, value in defaults.items():
        if target.get(name, "") == "":
            target[name] = value
    return target


def immutable(obj: Obj, old: Obj, *fields: str) -> Iterable[Cause]:
    for field in fields:
        path = field.split(".")
        if dig(obj, *path) != dig(old, *path):
            yield invalid_value(field, dig(obj, *path), "field is immutable")


def add_finalizer(obj: Obj, finalizer: str) -> None:
    finalizers = obj["metadata"].setdefault("finalizers", [])
    if finalizer not in finalizers:
        finalizers.append(finalizer)
