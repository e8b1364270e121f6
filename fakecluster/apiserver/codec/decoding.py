"""Turns the body of a request into a checked object."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from fakecluster import errors
from fakecluster.apiserver.codec import protobuf
from fakecluster.apiserver.request import Request, RoutedRequest
from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Mismatch, Path, spell
from fakecluster.validation.field import Field
from schedcore.errors import InputError
from schedcore.files.json_text import without_lone_surrogates
from schedcore.files.reader import read_body
from schedcore.kube.api import JSON, ApiError
from schedcore.model.objects import Obj, dig, key_of
from schedcore.model.resources import SECRETS

YAML, PROTOBUF = "application/yaml", "application/vnd.kubernetes.protobuf"
APPLY_PATCH = "application/apply-patch+yaml"
MAX_DEPTH = 100
_TOO_DEEP = f"the body is nested more than {MAX_DEPTH} levels deep"


def parse_json(body: bytes) -> Any:
    try:
        try:
            value = msgspec.json.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError):
            value = msgspec.json.decode(_with_replacement_characters(body))
    except msgspec.DecodeError as error:
        raise errors.bad_request(f"the body is not valid JSON: {error}") from None
    except RecursionError:
        raise errors.bad_request(_TOO_DEEP) from None
    if body.count(b"{") + body.count(b"[") > MAX_DEPTH:
        check_depth(value)
    return value


def _with_replacement_characters(body: bytes) -> str:
    """Go reads broken UTF-8 and half a surrogate pair as U+FFFD."""
    return without_lone_surrogates(body.decode(errors="replace"))


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        members = (each.values() if type(each) is dict else each for each in level if type(each) in (dict, list))
        level = [item for items in members for item in items if type(item) in (dict, list)]
        if not level:
            return
    raise errors.bad_request(_TOO_DEEP)


def parse_yaml(body: bytes) -> Any:
    if body.lstrip().startswith(b"{"):  # Clients send JSON under YAML's name, and it is far quicker to read as such.
        try:
            return parse_json(body)
        except ApiError:
            pass
    try:
        return next((document.value for document in read_body(body, "body")), None)
    except InputError as error:
        raise errors.bad_request(str(error)) from None


def document(request: Request, accepts_protobuf: bool = True) -> Obj:
    """The body, which must be one mapping."""
    if request.media_type == JSON:
        value = parse_json(request.body)
    elif request.media_type == YAML:
        value = parse_yaml(request.body)
    elif request.media_type == PROTOBUF and accepts_protobuf:
        try:
            value = protobuf.decode(request.body)
        except ValueError as error:
            raise errors.bad_request(f"the body is not valid protobuf: {error}") from None
        check_depth(value)
    else:
        raise errors.unsupported_media_type((JSON, YAML, PROTOBUF) if accepts_protobuf else (JSON, YAML))
    if not isinstance(value, dict):
        raise errors.bad_request("the body must be an object")
    return value


def resource_object(request: RoutedRequest, raw: Obj | None = None) -> Obj:
    """Decode the body, or the patched object `raw`, as the request's resource, and check its name and namespace."""
    served = request.served
    if raw is None:
        raw = document(request.raw, accepts_protobuf=not served.is_custom)
    if served.is_custom and not raw.get("kind"):
        raise errors.bad_request(
            f"Object 'Kind' is missing in '{msgspec.json.encode(raw)[:200].decode(errors='ignore')}'"
        )
    obj = _conform(request, raw, served.resource.api_version, served.resource.kind)
    check_name_and_namespace(request, obj["metadata"])
    if dig(raw, "metadata", "managedFields") == []:  # The one empty list that means something: it clears them.
        obj["metadata"]["managedFields"] = []
    return obj


def other_object(request: RoutedRequest, api_version: str, kind: str, raw: Obj | None = None) -> Obj:
    """Decode a built-in type that is not the resource's own, such as a Scale or a Binding."""
    return _conform(request, document(request.raw) if raw is None else raw, api_version, kind)


def _conform(request: RoutedRequest, raw: Obj, api_version: str, kind: str) -> Obj:
    if raw.get("kind") not in (None, "", kind):
        raise errors.bad_request(f'{raw["kind"]} in version "{_version(api_version)}" cannot be handled as a {kind}')
    if raw.get("apiVersion") not in (None, "", api_version):
        found = f"the API version in the data ({raw['apiVersion']})"
        raise errors.bad_request(f"{found} does not match the expected API version ({api_version})")
    unknown: list[Path] = []
    try:
        if (api_version, kind) == (request.served.resource.api_version, request.served.resource.kind):
            obj = request.served.conform(raw, unknown)
        else:
            obj = builtin.conform(raw, tables.schema_of(api_version, kind) or {}, unknown)
        _report(request, raw, unknown)
    except Mismatch as error:
        if request.raw.media_type == APPLY_PATCH:
            raise _unconvertible(raw, api_version, kind, error) from None
        if request.verb == "patch":
            quoted = errors.REDACTED if kind == SECRETS.kind else request.raw.body[:200].decode(errors="replace")
            patch = Field(quoted, "patch")
            patch.invalid(error.go_text)
            raise errors.invalid_kind("", "", patch.causes) from None
        subject = f'{kind} in version "{_version(api_version)}" cannot be handled as a {kind}'
        raise errors.bad_request(f"{subject}: {error.go_text}") from None
    obj.pop("apiVersion", None)
    obj.pop("kind", None)
    return obj


def _unconvertible(raw: Obj, api_version: str, kind: str, error: Mismatch) -> ApiError:
    """For a server-side apply that fits the schema, but has a value that Go cannot read."""
    cause = f"error decoding from json: {error.go_text}" if isinstance(error, builtin.NoBase64) else error.go_text
    subject = f"failed to convert new object ({applied_subject(raw, api_version, kind)}) to proper version"
    return ApiError(
        500, "", f"{subject}: unable to convert unstructured object to {type_name(api_version, kind)}: {cause}"
    )


def applied_subject(obj: Obj, api_version: str, kind: str) -> str:
    namespace, name = key_of(obj)
    return f"{namespace}/{name}; {type_name(api_version, kind)}"


def type_name(api_version: str, kind: str) -> str:
    group, _, version = api_version.rpartition("/")
    return f"{group}/{version}, Kind={kind}"


def _version(api_version: str) -> str:
    return api_version.rpartition("/")[2]


def _report(request: RoutedRequest, raw: Obj, unknown: list[Path]) -> None:
    mode = request.query.get("fieldValidation") or "Warn"
    if mode == "Ignore":
        return
    notes = [f'unknown field "{spell(path)}"' for path in unknown]
    body = request.raw.body
    # Decoding drops a duplicate key, so a body that has one holds more quotes than its re-encoding.
    if request.raw.media_type == JSON and body.count(b'"') > msgspec.json.encode(raw).count(b'"'):
        pairs = json.loads(body.decode(errors="replace"), object_pairs_hook=tuple, parse_int=float)
        notes += [f'duplicate field "{spell(path)}"' for path in _repeated_keys(pairs, ())]
    if notes and mode == "Strict":
        raise Mismatch((), f"strict decoding error: {', '.join(notes)}")
    request.warnings.extend(notes)


def _repeated_keys(value: Any, path: Path) -> Iterator[Path]:
    """The paths of duplicate keys, in a document whose mappings are decoded as tuples of pairs."""
    if isinstance(value, tuple):
        yield from ((*path, key) for key, count in Counter(key for key, _ in value).items() if count > 1)
    for step, item in value if isinstance(value, tuple) else enumerate(value) if isinstance(value, list) else ():
        if len(path) < MAX_DEPTH:
            yield from _repeated_keys(item, (*path, step))


def check_name_and_namespace(request: RoutedRequest, metadata: Obj) -> None:
    namespace, name = request.key
    given = metadata.get("name")
    if name and not given:
        raise errors.bad_request(
            f"the name of the object ({name} based on URL) was undeterminable: name must be provided"
        )
    if name and given != name:
        raise errors.bad_request(f"the name of the object ({given}) does not match the name on the URL ({name})")
    check_namespace(namespace, metadata)


def check_namespace(namespace: str, metadata: Obj) -> None:
    if not namespace:
        metadata.pop("namespace", None)
    elif metadata.setdefault("namespace", namespace) != namespace:
        raise errors.bad_request(
            "the namespace of the provided object does not match the namespace sent on the request"
        )
