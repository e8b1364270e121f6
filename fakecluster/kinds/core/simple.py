"""Kinds that differ from the plain one in a line or two."""

from base64 import b64encode
from collections.abc import Mapping

from fakecluster.kinds.inert import Inert
from fakecluster.kinds.kind import Kind, fill
from fakecluster.validation import names
from schedcore.model.objects import Obj


class Event(Kind):
    name_rule = staticmethod(names.path_segment)
    selectable: Mapping[str, str] = dict.fromkeys(
        [
            *(f"involvedObject.{field}" for field in ("apiVersion", "kind", "namespace", "name", "uid", "fieldPath")),
            "reason",
            "reportingComponent",
            "type",
        ],
        "",
    )


class Secret(Kind):
    selectable: Mapping[str, str] = {"type": ""}

    def default(self, obj: Obj) -> None:
        fill(obj, type="Opaque")
        for key, text in obj.pop("stringData", {}).items():
            obj.setdefault("data", {})[key] = b64encode(text.encode()).decode()


class AccessRule(Inert):
    name_rule = staticmethod(names.path_segment)
