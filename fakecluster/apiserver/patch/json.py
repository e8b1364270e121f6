"""Applies a JSON, merge or strategic merge patch."""

from typing import Any

import jsonpatch
import msgspec
from jsonpointer import JsonPointer, JsonPointerException

from fakecluster import errors
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.codec.decoding import APPLY_PATCH
from fakecluster.apiserver.patch import strategic
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.apiserver.request import RoutedRequest
from schedcore.kube.api import JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, ApiError
from schedcore.model.objects import Obj

MAX_OPERATIONS = 10_000
_MAX_COPIED_BYTES = 3 * 2**20
_MALFORMED = (TypeError, LookupError, ValueError, AttributeError, RecursionError)
_REJECTED = "the server rejected our request due to an error in our request"


class PatchError(Exception):
    """An operation of a JSON patch does not apply. The text is that of the server's library."""

    def __init__(self, index: int, operation: Obj, cause: Exception) -> None:
        kind, path = operation.get("op"), operation.get("path")
        if isinstance(cause, jsonpatch.JsonPatchTestFailed):
            text = f"testing value {path} failed: test failed"
        elif isinstance(cause, JsonPointerException):  # Its own text quotes the document, which may be a Secret.
            where = path if kind == "replace" else f'"{path}"'
            text = f"{kind} operation does not apply: doc is missing path: {where}: missing value"
        elif isinstance(cause, jsonpatch.JsonPatchConflict) and kind == "remove":
            missing = f"Unable to remove nonexistent key: {str(path).rpartition('/')[2]}"
            text = f"error in remove for path: '{path}': {missing}: missing value"
        elif kind not in ("add", "remove", "replace", "move", "copy", "test"):
            text = f"Unexpected kind: {kind}"
        else:
            text = f"{kind} operation does not apply: {cause}"
        super().__init__(text[:1000])
        self.index = index


def patch_types_of(served: ServedResource) -> list[str]:
    return [JSON_PATCH, MERGE_PATCH, *([] if served.is_custom else [STRATEGIC_PATCH]), APPLY_PATCH]


def check_patch_type(request: RoutedRequest) -> None:
    if not request.served.is_custom and request.raw.media_type not in patch_types_of(request.served):
        raise ApiError(415, "UnsupportedMediaType", "415: Unsupported Media Type", {})
    if request.raw.media_type not in patch_types_of(request.served):
        raise errors.unsupported_media_type(patch_types_of(request.served))


def patched(request: RoutedRequest, current: Obj, schema: Obj) -> Obj:
    """The patched object, not yet checked. `current` is left as it is."""
    patch, form = decoding.parse_json(request.raw.body), request.raw.media_type
    if form == JSON_PATCH:
        return _json_patch(current, patch, request.warnings)
    if not isinstance(patch, dict):
        raise errors.bad_request("a merge patch must be an object")
    return _merge(current, patch) if form == MERGE_PATCH else strategic.merge(current, patch, schema)


def _merge(target: Any, patch: Obj) -> Obj:
    merged = dict(target) if isinstance(target, dict) else {}
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = _merge(merged.get(name), value) if isinstance(value, dict) else value
    return merged


def _json_patch(current: Obj, patch: Any, warnings: list[str]) -> Obj:
    if not (isinstance(patch, list) and all(isinstance(operation, dict) for operation in patch)):
        raise errors.bad_request("a JSON patch must be a list of operations")
    if len(patch) > MAX_OPERATIONS:
        limit = f"The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}, got {len(patch)}"
        raise ApiError(413, "RequestEntityTooLarge", f"Request entity too large: {limit}")
    try:
        return apply_operations(current, patch)
    except PatchError as error:
        # A real server keeps the cause to itself. Our Status is the same, and a Warning gives the cause.
        warnings.append(f"fakecluster: operation {error.index} of the JSON patch failed: {str(error)[:200]}")
        raise ApiError(422, "Invalid", _REJECTED, {}) from None


def apply_operations(current: Obj, patch: list[Obj]) -> Obj:
    """A patched copy. Raises PatchError and ApiError."""
    result, copied = msgspec.json.decode(msgspec.json.encode(current)), 0
    for i, operation in enumerate(patch):
        try:
            if operation.get("op") == "copy":  # Each copy can double the object.
                copied += len(msgspec.json.encode(JsonPointer(operation["from"]).resolve(result)))
            if copied > _MAX_COPIED_BYTES:
                raise ValueError(f"it copies more than {_MAX_COPIED_BYTES} bytes")
            result = jsonpatch.apply_patch(result, _as_go_reads(operation, result), in_place=True)
        except (jsonpatch.JsonPatchException, JsonPointerException, *_MALFORMED) as error:
            raise PatchError(i, operation, error) from error
    if not isinstance(result, dict):
        raise errors.bad_request("the JSON patch does not leave an object")
    decoding.check_depth(result)
    return result


def _as_go_reads(operation: Obj, document: Any) -> list[Obj]:
    """The server's library departs from RFC 6902: a missing key reads as null, and an index can count from the end."""
    pointer = JsonPointer(operation["path"])
    parent, last = JsonPointer.from_parts(pointer.parts[:-1]).resolve(document), "".join(pointer.parts[-1:])
    kind = operation["op"]
    if isinstance(parent, dict) and pointer.parts and last not in parent:
        if kind == "replace":
            return [{"value": None, **operation, "op": "add"}]
        if kind == "test" and operation.get("value") is None:
            return []
    if isinstance(parent, list) and last[:1] == "-" and last[1:].isdecimal():
        index = len(parent) + int(last) + (kind == "add")
        operation = operation | {"path": JsonPointer.from_parts([*pointer.parts[:-1], index]).path}
    return [{"value": None, **operation}]
