"""What is special about a kind. As the strategies of `k8s.io/apiserver/pkg/registry/rest`."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from fakecluster.apiserver.attributes import Attributes, FollowUp
from fakecluster.errors import NOT_MODELLED
from fakecluster.validation import names
from fakecluster.validation.field import Field, Grammar
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import Resource

_NAME_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"


class ScalePaths(NamedTuple):
    """Where the `scale` subresource finds its three fields."""

    spec_replicas: tuple[str, ...] = ("spec", "replicas")
    status_replicas: tuple[str, ...] = ("status", "replicas")
    selector: tuple[str, ...] = ("spec", "selector")


class Strategy:
    """A kind with nothing special. Hooks get objects that fit their schema, and change them in place.

    A write calls `default`, then after mutating admission `prepare_for_create`, `validate` and `warnings`, then after
    validating admission `default_on_read` and `to_storage`, and `follow_ups` once the object is stored. An update calls
    `prepare_for_update` and `validate_update` instead. A hook may raise ApiError, and never waits.
    """

    name_rule: Grammar = staticmethod(names.subdomain)
    selectable: Mapping[str, str] = {}
    """The fields that a field selector may name besides the metadata's, each with its value when absent."""
    unselectable = "field label not supported: {}"
    """How a kind that has `selectable` fields refuses another."""
    keeps_status_on_create = False
    returns_deleted_object = False
    """Whether a finished delete answers with the object, and not with a Status."""
    allows_create_on_update = False
    """Whether a PUT creates an object that is not there."""
    requires_resource_version = False
    """Whether a PUT must carry a resourceVersion."""
    default_propagation: str | None = "Background"
    """None if the garbage collector ignores the kind."""
    default_propagation_warnings: Sequence[str] = ()
    request_warnings: Sequence[str] = ()
    """Warnings for every request, such as that the kind is deprecated."""
    kept_by_status: Sequence[str] = ()
    """The fields of the metadata that the `status` subresource leaves as they are."""
    scale_paths = ScalePaths()
    stored_as: Resource | None = None
    """The storage version, if it differs. Only `to_storage` and `from_storage` ever see objects in it."""

    def default(self, obj: Obj) -> None:
        """Apply the API defaults, as a real server does while decoding. The client's field manager owns them."""

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        """Prepare a new object. Nobody owns what this sets."""

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        """Prepare a changed object. Its `reset_fields` are shared with `old`, so leave those as they are."""

    def validate(self, obj: Field) -> None:
        """Check a new object. Its metadata is checked already."""

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource != "status":
            self.validate(obj)

    def default_on_read(self, obj: Obj, old: Obj | None) -> None:
        """Change the admitted object as a real server does when it reads it back from etcd."""

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        """Warnings for a write: the real server's, and any about what is not modelled. Not called for subresources."""
        return ()

    def status_warnings(self, obj: Obj) -> Iterable[str]:
        return ()

    def follow_ups(self, obj: Obj | None, old: Obj | None, attributes: Attributes) -> Iterable[FollowUp]:
        """The requests that a real server's own controllers would make next. `obj` is None after a removal.

        Each is made before the next is asked for, so a generator sees its effect.
        """
        return ()

    def generation_basis(self, obj: Obj) -> Any:
        """The part of the object whose changes increment `metadata.generation`. None if the kind has no generation."""
        return None

    def begin_deletion(self, obj: Obj, grace: int | None, attributes: Attributes) -> int | None:
        """Prepare an object for deletion. A kind with graceful deletion returns its grace period in seconds."""
        return None

    def has_finalizers(self, obj: Obj) -> bool:
        """Whether a finalizer keeps the object from being removed."""
        return bool(obj["metadata"].get("finalizers"))

    def reset_fields(self, subresource: str, has_status: bool, sections: Iterable[str]) -> list[tuple[str, ...]]:
        """The paths that an endpoint cannot write, given the top-level fields that the object has."""
        if subresource not in ("status", "approval"):
            return [("status",)] if has_status else []
        others = [(name,) for name in sections if name not in ("metadata", "status")]
        return [*others, *(("metadata", name) for name in self.kept_by_status)]

    def field_value(self, obj: Obj, field: str) -> Any:
        """What a field selector sees under one of the `selectable` names."""
        return dig(obj, *field.split("."))

    def to_storage(self, obj: Obj) -> Obj:
        return obj

    def from_storage(self, obj: Obj) -> Obj:
        return obj


def fill(target: Obj, **defaults: Any) -> Obj:
    """Set each field that is absent, null or empty text."""
    for name, value in defaults.items():
        if target.get(name) in (None, ""):
            target[name] = value
    return target


def add_finalizer(obj: Obj, finalizer: str) -> None:
    finalizers = obj["metadata"].setdefault("finalizers", [])
    if finalizer not in finalizers:
        finalizers.append(finalizer)


def not_modelled(feature: str, consequence: str = "the object is only stored") -> str:
    """The text of a Warning about something that a real cluster would do."""
    return f"{NOT_MODELLED} {feature}: {consequence}"


def new_uid(rng: random.Random) -> str:
    """A UUID of version 4. The `uuid` module takes four times as long."""
    text = f"{rng.getrandbits(128):032x}"
    return f"{text[:8]}-{text[8:12]}-4{text[13:16]}-{'89ab'[int(text[16], 16) % 4]}{text[17:20]}-{text[20:]}"


def name_suffix(rng: random.Random) -> str:
    """What the server puts at the end of a name that it generates."""
    return "".join(rng.choices(_NAME_ALPHABET, k=5))
