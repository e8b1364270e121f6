"""Kinds that differ from the plain one in a line or two."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from fakecluster.kinds import names
from fakecluster.kinds.kind import Kind, fill
from schedcore.model.objects import Obj


class Event(Kind):
    name_rule = names.PATH_SEGMENT
    selectable: ClassVar[Mapping[str, str]] = dict.fromkeys(
        [
            *(f"involvedObject.{field}" for field in ("apiVersion", "kind", "namespace", "name", "uid", "fieldPath")),
            "reason",
            "reportingComponent",
            "type",
        ],
        "",
    )


class Secret(Kind):
    selectable: ClassVar[Mapping[str, str]] = {"type": ""}

    def default(self, obj: Obj) -> None:
        fill(obj, type="Opaque")
        for key, text in obj.pop("stringData", {}).items():
            obj.setdefault("data", {})[key] = b64encode(text.encode()).decode()


class Inert(Kind):
    """Stored and served, though a real cluster would act on it."""

    def __init__(self, missing: str) -> None:
        self._missing = missing

    def warnings(self, obj: Obj) -> Iterable[str]:
        yield f"fakecluster does not model {self._missing}: the object is only stored"


class InertWorkload(Inert):
    def generation_basis(self, obj: Obj) -> Any:
        return obj.get("spec", {})


class AccessRule(Inert):
    name_rule = names.PATH_SEGMENT
