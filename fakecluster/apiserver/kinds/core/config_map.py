"""ConfigMaps, and the rules that Secrets share with them. As `pkg/registry/core/configmap`."""

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

MAX_BYTES = 2**20


class ConfigMap(Strategy):
    def validate(self, obj: Field) -> None:
        text, binary = obj["data"], obj["binaryData"]
        size = validate_binary_data(binary)
        for key, entry in text.entries():
            entry.with_value(key).matches(names.config_key)
            if binary and key in binary.value:
                entry.invalid("duplicate of key present in binaryData", key)
            size += len(entry.value.encode(errors="replace"))
        if size > MAX_BYTES:
            obj.with_value(None).key("").too_long(MAX_BYTES)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        validate_immutable_data(obj, old, "data", "binaryData")
        self.validate(obj)


def validate_binary_data(data: Field) -> int:
    """Checks the keys of a map of base64 values, and returns the number of bytes that they stand for."""
    size = 0
    for key, entry in data.entries():
        entry.with_value(key).matches(names.config_key)
        size += len(entry.value.rstrip("=")) * 3 // 4
    return size


def validate_immutable_data(obj: Field, old: Obj, *contents: str) -> None:
    for name in ("immutable", *contents) if old.get("immutable") else ():
        if obj[name].value != old.get(name):
            obj[name].forbidden("field is immutable when `immutable` is set")
