"""Storage classes and volume attributes classes."""

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_MAX_PARAMETERS, _MAX_PARAMETER_BYTES = 512, 256 * 2**10


class StorageClass(Strategy):
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        obj.setdefault("reclaimPolicy", "Delete")
        obj.setdefault("volumeBindingMode", "Immediate")

    def validate(self, obj: Field) -> None:
        _validate_provisioner(obj["provisioner"])
        _validate_parameters(obj["parameters"])
        if obj["reclaimPolicy"]:
            obj["reclaimPolicy"].one_of(("Delete", "Retain"))
        obj["volumeBindingMode"].one_of(("Immediate", "WaitForFirstConsumer"))
        _validate_topologies(obj["allowedTopologies"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        _forbid_updates(obj, old, "parameters", "provisioner", "reclaimPolicy")
        obj["volumeBindingMode"].immutable(old["volumeBindingMode"])


class VolumeAttributesClass(Strategy):
    returns_deleted_object = True

    def validate(self, obj: Field) -> None:
        _validate_provisioner(obj["driverName"])
        obj["parameters"].require("must contain at least one key/value pair")
        _validate_parameters(obj["parameters"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        _forbid_updates(obj, old, "parameters", "driverName")


def _forbid_updates(obj: Field, old: Obj, *fields: str) -> None:
    for name in fields:
        if obj[name].value != old.get(name):
            obj[name].forbidden(f"updates to {name} are forbidden.")


def _validate_provisioner(name: Field) -> None:
    if name.require():
        name.with_value(name.value.lower()).matches(names.qualified_name)


def _validate_parameters(parameters: Field) -> None:
    given = parameters.value or {}
    if len(given) > _MAX_PARAMETERS:
        parameters.too_long(_MAX_PARAMETERS)
    elif sum(len((key + value).encode(errors="replace")) for key, value in given.items()) > _MAX_PARAMETER_BYTES:
        parameters.too_long(_MAX_PARAMETER_BYTES)
    if "" in given:
        parameters.invalid("field can not be empty.", "")


def _validate_topologies(terms: Field) -> None:
    seen: list[dict[str, set[str]]] = [{}]
    for term in terms:
        expressions = term["matchLabelExpressions"]
        keys: set[str] = set()
        for expression in expressions:
            expression["key"].matches(names.qualified_name)
            expression["key"].unique_in(keys)
            expression["values"].require()
            values: set[str] = set()
            for value in expression["values"]:
                value.unique_in(values)
        meaning = {each["key"]: set(each["values"] or ()) for each in expressions.value or ()}
        if meaning in seen:
            expressions.duplicate("")
        seen.append(meaning)
