"""Reads a part of a configuration file into a strict structure, and names the place of any mistake."""

import re
from typing import Any, TypeVar

import msgspec

from fakecluster.schema.paths import Path, parse_path, spell
from schedcore.errors import InputError
from schedcore.files.documents import Located

_Struct = TypeVar("_Struct")


def refusal(document: Located, path: Path, cause: str) -> InputError:
    return document.nearest(*path).error(f"{spell(path) or 'the configuration'}: {cause}")


def convert(value: Any, kind: type[_Struct], document: Located, path: Path = ()) -> _Struct:
    """`value` is found at `path` in the document. Raises InputError."""
    try:
        return msgspec.convert(_without_nulls(value), kind)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at `$")
        path = (*path, *parse_path(where.removesuffix("`")))
        if unknown := re.search("unknown field `(.*)`", cause):
            path = (*path, unknown[1])
            cause = "is misspelt, or is an option that fakecluster does not model"
        raise refusal(document, path, cause) from None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
