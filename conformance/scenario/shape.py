"""Checks a scenario against the JSON Schema, and says what is wrong in a user's terms."""

import json
from functools import cache
from pathlib import Path

import jsonschema_rs

from fakecluster.schema.manifests import suggestion
from fakecluster.schema.paths import spell
from schedcore.files.documents import Located
from schedcore.model.objects import Obj, dig

SCHEMA_PATH = Path(__file__).with_name("schema.json")
VERSION = 1


@cache
def _schema() -> tuple[Obj, jsonschema_rs.Draft202012Validator]:
    schema = json.loads(SCHEMA_PATH.read_bytes())
    return schema, jsonschema_rs.Draft202012Validator(schema)


def check_shape(document: Located) -> None:
    """Raises InputError."""
    if not isinstance(document.value, dict):
        raise document.error("a scenario is a mapping with version, purpose, profile and steps")
    if document.value.get("version", VERSION) != VERSION:
        given = json.dumps(document.value["version"])
        raise document["version"].error(f"this release reads scenarios of version {VERSION}, not {given}")
    schema, validator = _schema()
    errors = list(validator.iter_errors(document.value))
    # A misspelt key is often a missing one too, and the misspelling is the better thing to hear of.
    for error in errors:
        if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AdditionalProperties):
            key = error.kind.unexpected[0]
            known = dig(schema, *map(str, error.schema_path[:-1]), "properties") or {}
            hint = suggestion(key, known) or f"; the keys here are {', '.join(known)}"
            raise _at(document, error)[key].error(f'unknown key "{key}"{hint}')
    for error in errors:
        raise _at(document, error).error(f"{spell(tuple(error.instance_path)) or 'the scenario'}: {error.message}")


def _at(document: Located, error: jsonschema_rs.ValidationError) -> Located:
    found = document
    for step in error.instance_path:
        found = found[str(step) if isinstance(found.value, dict) else step]
    return found
