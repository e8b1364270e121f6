"""Applies the body of a PATCH request."""

from typing import Any

import jsonpatch
import jsonpointer

from fakecluster import refusals
from fakecluster.api import bodies, strategic
from fakecluster.api.request import Request
from schedcore.kube.api import JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, ApiError
from schedcore.model.objects import Obj


def check_form(request: Request) -> None:
    forms = [JSON_PATCH, MERGE_PATCH] if request.served.is_custom else [JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH]
    if request.message.media_type not in forms:
        raise refusals.unsupported_media_type(forms)


def patched(request: Request, current: Obj, schema: Obj) -> Obj:
    """The patched object, not yet checked. `current` is left as it is."""
    patch = bodies.parse_json(request.message.body)
    if request.message.media_type == JSON_PATCH:
        return _json_patch(current, patch)
    if not isinstance(patch, dict):
        raise refusals.bad_request("a merge patch must be an object")
    if request.message.media_type == MERGE_PATCH:
        return _merge(current, patch)
    try:
        return strategic.merge(current, patch, schema)
    except ValueError as error:
        raise refusals.bad_request(str(error)) from None


def _merge(target: Any, patch: Obj) -> Obj:
    merged = dict(target) if isinstance(target, dict) else {}
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = _merge(merged.get(name), value) if isinstance(value, dict) else value
    return merged


def _json_patch(current: Obj, patch: Any) -> Obj:
    if not (isinstance(patch, list) and all(isinstance(operation, dict) for operation in patch)):
        raise refusals.bad_request("a JSON patch must be a list of operations")
    try:
        result = jsonpatch.apply_patch(current, patch)
    except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, TypeError, LookupError) as error:
        raise ApiError(422, "Invalid", f"the JSON patch does not apply: {str(error)[:300]}", {}) from None
    if not isinstance(result, dict):
        raise refusals.bad_request("the JSON patch does not leave an object")
    return result
