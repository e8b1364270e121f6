"""The same object in the other versions of its resource, in which other managers name their fields.

The field manager never waits. It raises NotConverted for what it lacks, and is run again once that is there.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec

from fakecluster.apiserver.fieldmanager.merge_schema import MergeSchema
from schedcore.model.objects import Obj


class NotConverted(Exception):
    def __init__(self, obj: Obj, source: str, target: str) -> None:
        self.obj = obj
        self.source = source
        self.target = target


@dataclass
class OtherVersions:
    schemas: Mapping[str, MergeSchema]
    """By `apiVersion`."""
    _converted: dict[tuple[bytes, str, str], Obj] = field(default_factory=dict)

    def convert(self, obj: Obj, source: str, target: str) -> Obj:
        """Raises NotConverted. The result has the metadata of `obj`, whose fields no conversion renames."""
        converted = self._converted.get(_key(obj, source, target))
        if converted is None:
            raise NotConverted(obj, source, target)
        return converted | {"metadata": obj["metadata"]}

    def supply(self, need: NotConverted, converted: Obj) -> None:
        self._converted[_key(need.obj, need.source, need.target)] = converted


def _key(obj: Obj, source: str, target: str) -> tuple[bytes, str, str]:
    return msgspec.json.encode(obj | {"metadata": None}), source, target
