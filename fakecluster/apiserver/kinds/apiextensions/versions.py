"""The versions of a definition: their schemas, subresources, columns and selectable fields."""

from collections.abc import Iterator

from fakecluster.apiserver.kinds.apiextensions.schemas import validate_schema
from fakecluster.schema import formats
from fakecluster.schema.jsonpath import field_path
from fakecluster.schema.structure import subschemas
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, dig

_COLUMN_TYPES = ("boolean", "date", "integer", "number", "string")
_COLUMN_FORMATS = ("byte", "date", "date-time", "double", "float", "int32", "int64", "password")
_MAX_SELECTABLE = 8


def schema_of(version: Obj) -> Obj:
    return dig(version, "schema", "openAPIV3Schema") or {}


def validate_versions(spec: Field) -> None:
    versions = spec["versions"]
    listed = versions.value or []
    for version in versions:
        version["name"].matches_as_one(names.letter_label)
        _validate_deprecation(version)
        if not version["schema"]["openAPIV3Schema"].is_set:
            version["schema"]["openAPIV3Schema"].missing()
    if listed and listed[0]["name"]:
        spec["version"].with_value(listed[0]["name"]).matches_as_one(names.letter_label)
    if len({version["name"] for version in listed}) < len(listed):
        versions.invalid("must contain unique version names")
    if sum(version["storage"] for version in listed) != 1:
        versions.invalid("must have exactly one version marked as storage version")
    for schema, owner in _places(spec, "schema", "validation"):
        if schema["openAPIV3Schema"].is_set:
            validate_schema(schema["openAPIV3Schema"], has_status="status" in owner.get("subresources", ()))
    for subresources, _ in _places(spec, "subresources"):
        _validate_scale(subresources["scale"])
    for columns, _ in _places(spec, "additionalPrinterColumns"):
        for column in columns:
            _validate_column(column)
    for selectable, owner in _places(spec, "selectableFields"):
        _validate_selectable(selectable, dig(owner, "schema", "openAPIV3Schema"))


def format_warnings(version: Obj) -> Iterator[str]:
    level = [schema_of(version)]
    while level:
        for schema in level:
            if "format" in schema and not formats.is_known(schema["format"], schema.get("type", "")):
                yield f'unrecognized format "{schema["format"]}"'
        level = [inner for schema in level for inner in subschemas(schema)]


def _places(spec: Field, part: str, shared_name: str = "") -> list[tuple[Field, Obj]]:
    """One part of each version, with the path at which its errors are reported.

    If all versions have the same, the server's internal type holds it once, in `spec`.
    """
    places = [(version[part], version.value) for version in spec["versions"]]
    if places and all(place.value == places[0][0].value for place, _ in places):
        return [(spec[shared_name or part].with_value(places[0][0].value), places[0][1])]
    return places


def _validate_deprecation(version: Field) -> None:
    warning = version["deprecationWarning"]
    if not warning.is_set:
        return
    if not version["deprecated"]:
        warning.invalid("can only be set for deprecated versions")
    elif not warning:
        warning.invalid("must not be an empty string")
    elif len(warning.value.encode()) > 256:
        warning.invalid("must be <= 256 characters long")


def _validate_scale(scale: Field) -> None:
    if not scale.is_set:
        return
    for name, section in (("specReplicasPath", ".spec"), ("statusReplicasPath", ".status")):
        path = scale[name]
        if path.require() and _validate_simple_path(path) and not path.value.startswith(f"{section}."):
            path.invalid(f"should be a json path under {section}")
    path = scale["labelSelectorPath"]
    if path and _validate_simple_path(path) and not path.value.startswith((".spec.", ".status.")):
        path.invalid("should be a json path under either .spec or .status")


def _validate_simple_path(path: Field) -> bool:
    if not (is_simple := bool(path.value.startswith("."))):
        path.invalid("must be a simple json path starting with .")
    return is_simple


def _validate_column(column: Field) -> None:
    column["name"].require()
    types = f"must be one of {','.join(_COLUMN_TYPES)}"
    if column["type"].require(types) and column["type"].value not in _COLUMN_TYPES:
        column["type"].invalid(types)
    if column["format"] and column["format"].value not in _COLUMN_FORMATS:
        column["format"].invalid(f"must be one of {','.join(_COLUMN_FORMATS)}")
    path = column["JSONPath"].with_value(column["jsonPath"].value)
    if path.require():
        _validate_simple_path(path)


def _validate_selectable(fields: Field, schema: Obj | None) -> None:
    if schema is None:
        if fields:
            fields.invalid("may only be set when `version.schema.openAPIV3Schema` is not included", "")  # Sic.
        return
    seen: set[str] = set()
    for field in fields:
        path = field["jsonPath"]
        if not path.require():
            continue
        try:
            steps, target = field_path(path.value, schema, allows_brackets=False)
        except ValueError as error:
            path.invalid(f"is an invalid path: {error}")
            continue
        if steps[0][0] == "metadata":
            path.invalid("must not point to fields in metadata")
        if target.get("type") not in ("string", "boolean", "integer"):
            allowed = "Enum string fields and strings with formats are allowed."
            path.invalid(f"must point to a field of type string, boolean or integer. {allowed}")
        path.unique_in(seen)
    if len(seen) > _MAX_SELECTABLE:
        fields.too_many(_MAX_SELECTABLE)
