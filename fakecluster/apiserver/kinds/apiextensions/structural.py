"""A schema is structural if its types and fields can be read without looking into allOf, anyOf, oneOf or not.

As `k8s.io/apiextensions-apiserver/pkg/apiserver/schema`.
"""

from collections.abc import Iterator

from fakecluster.schema import patterns
from fakecluster.schema.structure import EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, PRESERVE, RULES
from fakecluster.validation.field import Field

_ROOT, _ITEM, _FIELD = "at the root", "for specified array items", "for specified object fields"
_INT_OR_STRING_BRANCHES = [{"type": "integer"}, {"type": "string"}]
_NOT_IN_BRANCHES = {
    **dict.fromkeys(("type", "title", "description", MAP_KEYS, RULES), "empty"),
    **dict.fromkeys(("additionalProperties", "default", LIST_TYPE, MAP_TYPE), "undefined"),
    **dict.fromkeys(("nullable", PRESERVE, EMBEDDED, INT_OR_STRING), "false"),
}


def validate_structure(schema: Field, level: str = _ROOT) -> None:
    if schema["items"].is_set:
        validate_structure(schema["items"], _ITEM)
    elif schema["type"].value == "array":
        schema["items"].missing("must be specified")
    for _, field in schema["properties"].entries():
        validate_structure(field, _FIELD)
    if type(schema["additionalProperties"].value) is dict:
        validate_structure(schema["additionalProperties"], _FIELD)
    _validate_type(schema, level)
    if level == _ROOT or schema[EMBEDDED]:
        _validate_head(schema, level)
    _validate_pattern(schema["pattern"])
    for branch in _branches(schema):
        _validate_branch(branch)
        if level == _ROOT:
            _validate_completeness(branch, schema)


def _validate_type(schema: Field, level: str) -> None:
    kind = schema["type"]
    for extension in (PRESERVE, EMBEDDED):
        if schema[INT_OR_STRING] and schema[extension]:
            schema[extension].invalid(f"must be false if {INT_OR_STRING} is true")
    if schema[EMBEDDED]:
        rule = f"must be object if {EMBEDDED} is true"
        if kind.require(rule) and kind.value != "object":
            kind.invalid(rule)
        if schema["additionalProperties"].is_set:
            schema["additionalProperties"].forbidden(f"must not be used if {EMBEDDED} is set")
        if not schema[PRESERVE]:
            schema["properties"].require(f"must not be empty if {EMBEDDED} is true without {PRESERVE}")
    elif not schema[INT_OR_STRING] and not schema[PRESERVE]:
        kind.require(f"must not be empty {level}")
    if level == _ROOT and kind and kind.value != "object":
        kind.invalid("must be object at the root")
    if level == _ROOT and schema["additionalProperties"].is_set:
        schema["additionalProperties"].forbidden("must not be used at the root")


def _validate_head(resource: Field, level: str) -> None:
    for name, wanted in (("kind", "string"), ("apiVersion", "string"), ("metadata", "object")):
        field = resource["properties"].key(name)
        if field.is_set and field["type"].value != wanted:
            field["type"].invalid(f"must be {wanted}", field["type"].value or "")
    metadata = resource["properties"].key("metadata")
    if level == _ROOT and metadata:
        others = set(metadata["properties"].value or ()) - {"name", "generateName"}
        if others or metadata.value.keys() - {"type", "default", "properties"}:
            rule = "must not specify anything other than name and generateName"
            metadata.forbidden(f"{rule}, but metadata is implicitly specified")


def _validate_pattern(pattern: Field) -> None:
    try:
        patterns.compiled(pattern.value or "")
    except ValueError as error:
        pattern.invalid(f"must be a valid regular expression, but isn't: {error}")


def _branches(schema: Field) -> Iterator[Field]:
    """The one `anyOf` that may name types is that of an int-or-string."""
    if schema["anyOf"].value != _INT_OR_STRING_BRANCHES:
        yield from schema["anyOf"]
    yield from (*schema["allOf"], *schema["oneOf"])
    if schema["not"].is_set:
        yield schema["not"]


def _validate_branch(branch: Field) -> None:
    for keyword, state in _NOT_IN_BRANCHES.items():
        if branch[keyword].is_set if state == "undefined" else branch[keyword]:
            branch[keyword].forbidden(f"must be {state} to be structural")
    if (metadata := branch["properties"].key("metadata")).is_set:
        metadata.forbidden("must not be specified in a nested context")
    _validate_pattern(branch["pattern"])
    items = [branch["items"]] if branch["items"].is_set else []
    for inner in (*_branches(branch), *items, *(field for _, field in branch["properties"].entries())):
        _validate_branch(inner)


def _validate_completeness(branch: Field, schema: Field) -> None:
    """A field that a branch of allOf, anyOf, oneOf or not names must also be specified outside it."""
    if not schema.is_set:
        schema.missing(f"because it is defined in {branch.path}")
        return
    for inner in _branches(branch):
        _validate_completeness(inner, schema)
    if branch["items"].is_set:
        _validate_completeness(branch["items"], schema["items"])
    for name, field in branch["properties"].entries():
        _validate_completeness(field, schema["properties"].key(name))
