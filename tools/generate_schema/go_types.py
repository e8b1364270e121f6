"""What OpenAPI leaves out about the Go types, read from the kube-apiserver program itself.

The program embeds a compressed protobuf descriptor for each API package, and the text of every struct tag.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError

from schedcore.model.objects import Obj

_GZIP_HEADER = re.compile(b"\x1f\x8b\x08\x00\x00\x00\x00\x00")
_LARGEST_DESCRIPTOR = 2**18
_TAG = re.compile(rb'json:"([\w$-]+)([\w,]*)"[\w:", ]{0,90}? protobuf:"\w+,(\d+),')
_HELD_BY_VALUE = b"\xc8\xde\x1f\x00"
"""The field option gogoproto.nullable=false, as it is encoded."""
_ALWAYS_WRITTEN = {
    ("AllocatedDeviceStatus", "conditions"),
    ("CustomResourceDefinitionStatus", "conditions"),
    ("DeviceClaim", "requests"),
    ("EndpointSlice", "ports"),
    ("TypedLocalObjectReference", "apiGroup"),
    ("TypedObjectReference", "apiGroup"),
}
"""Optional fields that have no `omitempty`, though their namesakes in other structs do."""


class GoTypes:
    def __init__(self, program: bytes) -> None:
        self._messages = {
            _plain(f"{file.package}.{message.name}"): message
            for file in _descriptors(program)
            for message in file.message_type
        }
        self._options: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
        for name, options, number in _TAG.findall(program):
            self._options[name.decode(), int(number)].add(options.decode())

    def annotate(self, type_name: str, schema: Obj) -> None:
        """Add to each property of a struct the keys that `fakecluster.schema.tables` describes."""
        names = {_plain(name): name for name in schema.get("properties", ())}
        if not names:
            return
        message = self._messages[_plain(type_name.replace("io.k8s.", "k8s.io.", 1))]
        for name, numbers, field in self._fields(message, names, ()):
            is_required = name in schema.get("required", ()) or (message.name, name) in _ALWAYS_WRITTEN
            facts = self._json_form(name, field, is_required)
            schema["properties"][name] |= {"x-protobuf": list(numbers), **facts}

    def _fields(
        self, message: DescriptorProto, names: dict[str, str], outer: tuple[int, ...]
    ) -> Iterator[tuple[str, tuple[int, ...], FieldDescriptorProto]]:
        for field in message.field:
            if name := names.get(_plain(field.name)):
                yield name, (*outer, field.number), field
            else:  # An embedded struct, whose fields JSON shows as those of the outer one.
                yield from self._fields(self._messages[_plain(field.type_name)], names, (*outer, field.number))

    def _json_form(self, name: str, field: FieldDescriptorProto, required: bool) -> Obj:
        options = self._options[name, field.number]
        # A tag does not name its struct. Where two structs disagree, the one that requires the field always writes it.
        verdicts = {"omitempty" in each for each in options}
        omits_empty = verdicts.pop() if len(verdicts) == 1 else not required
        by_value = _HELD_BY_VALUE in field.options.SerializeToString()
        if field.label == field.LABEL_REPEATED or field.type == field.TYPE_BYTES:
            return {"x-empty": "omitted" if omits_empty else "null"}
        if not by_value:
            return {} if omits_empty else {"x-absent": "null"}
        if field.type == field.TYPE_MESSAGE:
            return {} if any("omitzero" in each for each in options) else {"x-absent": "zero"}
        return {"x-empty": "omitted"} if omits_empty else {"x-absent": "zero"}


def _descriptors(program: bytes) -> Iterator[FileDescriptorProto]:
    for header in _GZIP_HEADER.finditer(program):
        compressed = program[header.start() : header.start() + _LARGEST_DESCRIPTOR]
        with suppress(zlib.error, DecodeError):
            yield FileDescriptorProto.FromString(zlib.decompressobj(wbits=31).decompress(compressed))


def _plain(name: str) -> str:
    """Protobuf and OpenAPI names agree but for case and punctuation."""
    return re.sub("[^a-z0-9]", "", name.lower())
