"""Checks manifests before any cluster sees them, so that an error can name the line."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fakecluster.schema import builtin, custom, tables
from fakecluster.schema.constraints import NO_FIELD, violations
from fakecluster.schema.paths import Mismatch, Path, parse_path, spell
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import HOSTS, NETWORKS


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
            raise no_such_field(manifest, schema, unknown[0])
        if mismatch:
            raise manifest.nearest(*mismatch.path).error(f"{obj['kind']} {mismatch}")


def _check_values(obj: Obj, schema: Obj) -> None:
    for field, reason, message in violations(obj, schema):
        if reason != "FieldValueRequired" and field != NO_FIELD:
            raise Mismatch(parse_path(field), message)


def no_such_field(manifest: Located, schema: Obj | None, path: Path) -> InputError:
    hint = suggestion(str(path[-1]), _fields_at(schema, path[:-1]))
    return manifest.nearest(*path).error(f'{manifest.value["kind"]} has no field "{spell(path)}"{hint}')


def no_such_kind(manifest: Located) -> InputError:
    """In kubectl's words, and then the likely cause."""
    api_version, kind = manifest.value["apiVersion"], manifest.value["kind"]
    known = {version: [entry["kind"] for entry in entries] for version, entries in tables.resources().items()}
    known[HOSTS.api_version] = [HOSTS.kind, NETWORKS.kind]
    group = api_version.rpartition("/")[0]
    is_built_in = "." not in group or any(version.startswith(f"{group}/") for version in known)
    homes = [version for version, kinds in known.items() if kind in kinds]
    homes = [version for version in homes if version.startswith(f"{group}/")] or homes
    if not is_built_in or api_version in homes:
        advice = "; load its definition too"
    elif not homes:
        advice = (
            suggestion(kind, known.get(api_version, ())) or "; this kind was removed, is newer or is off by default"
        )
    elif re.search("alpha|beta", api_version) and group != HOSTS.group:
        advice = f"; this version was removed or is off by default, so use {homes[0]}"
    else:
        advice = f'; did you mean "{homes[0]}"?'
    return manifest.error(f'no matches for kind "{kind}" in version "{api_version}"{advice}')


def suggestion(word: str, known: Iterable[str]) -> str:
    spellings = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), spellings, n=1)
    return f'; did you mean "{spellings[close[0]]}"?' if close else ""


@contextmanager
def blaming(manifest: Located) -> Iterator[None]:
    """Turn a server's refusal of the manifest into an InputError, placed at the field that it blames."""
    try:
        yield
    except ApiError as error:
        if error.message.startswith("no matches for kind"):
            raise no_such_kind(manifest) from None
        causes = dig(error.details, "causes") or [{}]
        unknown = re.search(r'unknown field "(.*?)"', error.message)
        raise manifest.nearest(*parse_path(unknown[1] if unknown else causes[0].get("field", ""))).error(
            error.message
        ) from None


def _fields_at(schema: Any, path: Path) -> Iterable[str]:
    for step in path:
        schema = tables.resolve(schema or {})
        schema = dig(schema, "properties", str(step)) or schema.get("items") or schema.get("additionalProperties")
    return list(tables.resolve(schema or {}).get("properties", ()))
