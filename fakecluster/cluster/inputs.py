"""The forms in which the Python API takes objects and configuration."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec

from fakecluster.schema import tables
from schedcore.files.documents import Located
from schedcore.files.paths import read_path
from schedcore.files.reader import read_text
from schedcore.model.objects import Obj

FROM_DICT = "<dict>"
"""The source of an object that was given as a dict."""
_LOOKS_LIKE_YAML = re.compile(r"\n|: |^\s*\{")


def is_path(source: Any) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and not _LOOKS_LIKE_YAML.search(source))


def documents_of(source: Any) -> list[Located]:
    """Read a path, YAML text, a dict, a model of the official client, or a list of those."""
    match source:
        case _ if is_path(source):
            return read_path(Path(source), allow_empty=True)
        case str():
            return read_text(source, "<text>")
        case list() | tuple():
            return [document for each in source for document in documents_of(each)]
        case dict():
            return [Located.of(_plain(source), FROM_DICT)]
    if not hasattr(source, "to_dict"):
        raise TypeError(f"expected a path, YAML text, a dict or a client model, not {type(source).__name__}")
    name = type(source).__name__
    obj = _plain(source)
    # A model that is built by hand often has neither of these, but its class name tells them.
    if parts := re.fullmatch(r"\w*?(V[0-9]+(?:(?:alpha|beta)[0-9]+)?)([A-Z]\w*)", name):
        obj = {"apiVersion": _group_version(parts[1].lower(), parts[2]), "kind": parts[2]} | obj
    return [Located.of(obj, f"<{name}>")]


def patch_of(changes: Any) -> Obj | list[Obj]:
    """Read a dict, a model of the official client, or the list of a JSON patch."""
    if not isinstance(patch := _plain(changes), dict | list):
        raise TypeError(f"expected a dict, a client model or a JSON patch's list, not {type(changes).__name__}")
    return patch


def _group_version(version: str, kind: str) -> str | None:
    candidates = (each for each in tables.resources() if each.rpartition("/")[2] == version)
    return next((each for each in candidates if tables.schema_of(each, kind)), None)


def _plain(value: Any) -> Any:
    """A copy made of JSON's types alone."""

    def from_model(model: Any) -> Any:
        from kubernetes.client import ApiClient

        if not hasattr(model, "to_dict"):
            raise TypeError(f"a {type(model).__name__} cannot be part of a Kubernetes object")
        with ApiClient() as client:
            return client.sanitize_for_serialization(model)

    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=from_model))
