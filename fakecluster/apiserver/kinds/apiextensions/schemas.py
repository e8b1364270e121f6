"""Which OpenAPI schemas a definition may have.

As `k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation`.
"""

from collections.abc import Iterator

from fakecluster.apiserver.kinds.apiextensions import cel_compilation
from fakecluster.apiserver.kinds.apiextensions.structural import validate_structure
from fakecluster.schema import custom
from fakecluster.schema.constraints import violations
from fakecluster.schema.paths import Mismatch, Path
from fakecluster.schema.structure import HEAD, LIST_TYPE, MAP_KEYS, MAP_TYPE, PRESERVE, RULES, inner_fields
from fakecluster.validation.field import Field

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_UNSUPPORTED = ("id", "$ref", "additionalItems", "patternProperties", "definitions", "dependencies")
_ALLOWED_WITH_STATUS = (
    *("description", "type", "format", "title", "maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum"),
    *("maxLength", "minLength", "pattern", "maxItems", "minItems", "uniqueItems", "multipleOf", "required", "items"),
    *("properties", "externalDocs", "example", PRESERVE, RULES),
)
"""The keywords that the root may have if the status subresource is on."""
_GO_NAMES = {PRESERVE: "XPreserveUnknownFields", RULES: "XValidations"}


def validate_schema(root: Field, has_status: bool) -> None:
    """Defaults are checked only in a structural schema, and rules only in one that has no other problem."""
    before = len(root.causes)
    if root["nullable"]:
        root["nullable"].forbidden("nullable cannot be true at the root")
    if has_status:
        _validate_root_with_status(root)
    schemas = list(_walk(root))
    for schema in schemas:
        _validate_keywords(schema)
        _validate_merging(schema)
        cel_compilation.validate_rule_fields(schema)
    if not any(_is_unreadable(schema.value) for schema in schemas):
        so_far = len(root.causes)
        validate_structure(root)
        if len(root.causes) == so_far:
            _validate_defaults(root)
    if len(root.causes) == before:
        cel_compilation.validate_programs(root)


def _walk(schema: Field) -> Iterator[Field]:
    yield schema
    branches = [branch for keyword in ("allOf", "anyOf", "oneOf") for branch in schema[keyword]]
    for inner in (*inner_fields(schema), *branches, *([schema["not"]] if schema["not"].is_set else ())):
        yield from _walk(inner)


def _is_unreadable(schema: dict[str, object]) -> bool:
    has_odd_keyword = any(keyword in schema for keyword in _UNSUPPORTED)
    return has_odd_keyword or type(schema.get("items")) is list or schema.get(PRESERVE) is False


def _validate_root_with_status(root: Field) -> None:
    condition = "at the root of the schema if the status subresource is enabled"
    if root["type"] and root["type"].value != "object":
        root["type"].invalid(f'only "object" is allowed as the type {condition}')
    elif root.value.keys() - set(_ALLOWED_WITH_STATUS):
        allowed = " ".join(_GO_NAMES.get(name, name[0].upper() + name[1:]) for name in _ALLOWED_WITH_STATUS)
        root.invalid(f"only [{allowed}] fields are allowed {condition}")


def _validate_keywords(schema: Field) -> None:
    if schema["type"]:
        schema["type"].one_of(_TYPES)
    if schema["type"].value == "null":
        schema["type"].forbidden("type cannot be set to null, use nullable as an alternative")
    for keyword in _UNSUPPORTED:
        if schema[keyword].is_set:
            schema[keyword].forbidden(f"{keyword} is not supported")
    if type(schema["items"].value) is list:
        schema["items"].forbidden("items must be a schema object and not an array")
    if schema["uniqueItems"]:
        schema["uniqueItems"].forbidden(
            "uniqueItems cannot be set to true since the runtime complexity becomes quadratic"
        )
    if schema["properties"] and schema["additionalProperties"].value not in (None, True):
        schema["additionalProperties"].forbidden("additionalProperties and properties are mutual exclusive")
    if schema[PRESERVE].value is False:
        schema[PRESERVE].invalid("must be true or undefined")


def _validate_merging(schema: Field) -> None:
    """The extensions that say how lists and maps are merged."""
    if schema[MAP_TYPE].is_set:
        _demand(schema["type"], "object", f"must be object if {MAP_TYPE} is specified")
        schema[MAP_TYPE].one_of(("atomic", "granular"))
    form, items = schema[LIST_TYPE], schema["items"]
    if form.is_set:
        _demand(schema["type"], "array", f"must be array if {LIST_TYPE} is specified")
        form.one_of(("atomic", "set", "map"))
    if schema[MAP_KEYS]:
        _demand(form, "map", f"must be map if {MAP_KEYS} is non-empty")
    if form.value in ("set", "map") and items["nullable"]:
        items["nullable"].forbidden(f"cannot be nullable when {LIST_TYPE} is {form.value}")
    if form.value == "map":
        _validate_keys(schema[MAP_KEYS], items)
    elif form.value == "set":
        rule = f"must be atomic as item of a list with {LIST_TYPE}=set"
        if items[LIST_TYPE].value not in (None, "atomic"):
            items[LIST_TYPE].invalid(rule)
        if items["type"].value == "object" and items[MAP_TYPE].value != "atomic":
            items[MAP_TYPE].invalid(rule, items[LIST_TYPE].value)


def _demand(field: Field, value: str, rule: str) -> None:
    if not field.is_set:
        field.missing(rule)
    elif field.value != value:
        field.invalid(rule)


def _validate_keys(keys: Field, items: Field) -> None:
    condition = f"{LIST_TYPE} is map"
    keys.require(f"must not be empty if {condition}")
    if not items.is_set:
        items.missing(f"must have a schema if {condition}")
        return
    if items["type"].value != "object":
        items["type"].invalid(f"must be object if parent array's {condition}", items["type"].value or "")
        return
    if keys and len(set(keys.value)) < len(keys.value):
        keys.invalid("must not contain duplicate entries")
    for name in keys.value or ():
        key, because = items["properties"].key(name), f"this property is in {MAP_KEYS}, so it"
        if not key.is_set:
            keys.invalid("entries must all be names of item properties")
            continue
        if key["type"].value in ("array", "object"):
            key["type"].invalid(f"must be a scalar type if parent array's {condition}", "object")
        if not key["default"].is_set and name not in (items["required"].value or ()):
            key["default"].missing(f"{because} must have a default or be a required property")
        if key["nullable"]:
            key["nullable"].forbidden(f"{because} cannot be nullable")


def _validate_defaults(root: Field) -> None:
    for name in HEAD:
        for schema in _walk(head) if (head := root["properties"].key(name)).is_set else ():
            if schema["default"].is_set:
                schema["default"].forbidden(f"must not be set in top-level {name}")
    for schema in _walk(root):
        if (default := schema["default"]).is_set:
            unknown: list[Path] = []
            try:
                value = custom.prune(default.value, schema.value, unknown)
            except Mismatch as error:
                default.invalid(error.go_text)
                continue
            if unknown:
                default.invalid("must not have unknown fields")
            default.causes.extend(violations(value, schema.value, path=default.path))
