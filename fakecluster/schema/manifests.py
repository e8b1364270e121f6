"""Checks manifests before any cluster sees them, so that an error can name the line."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fakecluster.schema import builtin, custom, tables
from fakecluster.schema.constraints import NO_FIELD, violations
from fakecluster.schema.paths import Mismatch, Path, parse_path, spell
from schedcore.files.documents import Located
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, dig


class ManifestChecker:
    """Knows the built-in kinds, and those of the given CustomResourceDefinitions. Other kinds pass."""

    def __init__(self, definitions: Iterable[Obj] = ()) -> None:
        self._custom = {
            (f"{spec['group']}/{version['name']}", spec["names"]["kind"]): version["schema"]["openAPIV3Schema"]
            for spec in (definition["spec"] for definition in definitions)
            for version in spec["versions"]
        }

    def check(self, manifest: Located) -> None:
        """Raises InputError for an unknown field or a value of the wrong type. A manifest may be partial."""
        obj = manifest.value
        kind = obj["apiVersion"], obj["kind"]
        schema = tables.schema_of(*kind)
        unknown: list[Path] = []
        mismatch = None
        try:
            if schema:
                builtin.conform(obj, schema, unknown)
            elif schema := self._custom.get(kind):
                _check_values(custom.conform(obj, schema, unknown), schema)
            else:
                custom.conform(obj, {}, [])  # At least its metadata is of a known shape.
        except Mismatch as error:
            mismatch = error
        if unknown:
            path = unknown[0]
            hint = suggestion(str(path[-1]), _fields_at(schema, path[:-1]))
            raise manifest.nearest(*path).error(f'{obj["kind"]} has no field "{spell(path)}"{hint}')
        if mismatch:
            raise manifest.nearest(*mismatch.path).error(f"{obj['kind']} {mismatch}")


def _check_values(obj: Obj, schema: Obj) -> None:
    for field, reason, message in violations(obj, schema):
        if reason != "FieldValueRequired" and field != NO_FIELD:
            raise Mismatch(parse_path(field), message)


def suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f'; did you mean "{close[0]}"?' if close else ""


@contextmanager
def blaming(manifest: Located) -> Iterator[None]:
    """Turn a server's refusal of the manifest into an InputError, placed at the field that it blames."""
    try:
        yield
    except ApiError as error:
        causes = dig(error.details, "causes") or [{}]
        raise manifest.nearest(*parse_path(causes[0].get("field", ""))).error(error.message) from None


def _fields_at(schema: Any, path: Path) -> Iterable[str]:
    for step in path:
        schema = tables.resolve(schema or {})
        schema = dig(schema, "properties", str(step)) or schema.get("items") or schema.get("additionalProperties")
    return list(tables.resolve(schema or {}).get("properties", ()))
