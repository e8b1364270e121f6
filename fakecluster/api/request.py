"""A request for objects, and its reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from fakecluster import refusals
from fakecluster.api.catalog import Catalog
from fakecluster.api.served import Served
from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Mismatch, Path, spell
from schedcore.errors import InputError
from schedcore.files.reader import read_bytes
from schedcore.kube.api import JSON
from schedcore.model.objects import Key, Obj

_YAML = "application/yaml"
_VALIDATION_MODES = ("Warn", "Strict", "Ignore")


class Reply(NamedTuple):
    code: int
    body: bytes
    warnings: Sequence[str] = ()
    media_type: str = JSON


@dataclass
class Request:
    served: Served
    key: Key
    subresource: str
    query: Mapping[str, str]
    body: bytes = b""
    media_type: str = JSON
    warnings: list[str] = field(default_factory=list)

    def flag(self, name: str) -> bool:
        return self.query.get(name, "false").lower() not in ("false", "0")

    def number(self, name: str) -> int | None:
        text = self.query.get(name)
        if text and not (text.isascii() and text.isdigit() and len(text) < 20):
            raise refusals.bad_request(f'{name}: Invalid value: "{text}": must be a whole number')
        return int(text) if text else None

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.body)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise refusals.bad_request(f"the body is not valid JSON: {error}") from None

    def document(self) -> Obj:
        """The body, which must be one JSON or YAML mapping."""
        if self.media_type == JSON:
            value = self.json()
        elif self.media_type == _YAML:
            try:
                value = next((document.value for document in read_bytes(self.body, "body")), None)
            except InputError as error:
                raise refusals.bad_request(str(error)) from None
        else:
            raise refusals.unsupported_media_type(self.media_type, (JSON, _YAML))
        if not isinstance(value, dict):
            raise refusals.bad_request("the body must be an object")
        return value

    def message(self, kind: str) -> Obj:
        """The body as a core type that is not the resource's own, such as DeleteOptions."""
        try:
            clean: Obj = builtin.conform(self.document(), tables.schema_of("v1", kind) or {}, [])
        except Mismatch as error:
            raise refusals.bad_request(f"the body cannot be handled as a {kind}: {error}") from None
        return clean

    def conform(self, raw: Obj, *, patched: bool = False) -> Obj:
        """`raw` as an object of the resource, in its stored form, and addressed as the request is."""
        resource = self.served.resource
        for name, expected in (("apiVersion", resource.api_version), ("kind", resource.kind)):
            if raw.get(name) not in (None, "", expected):
                raise refusals.bad_request(f"the {name} in the data ({raw[name]}) is not the expected one ({expected})")
        unknown: list[Path] = []
        try:
            obj = self.served.conform(raw, unknown)
            self._report(unknown)
        except Mismatch as error:
            if patched:
                raise refusals.invalid(
                    resource, self.key.name, [refusals.invalid_value("patch", "", str(error))]
                ) from None
            subject = f'{resource.kind} in version "{resource.version}" cannot be handled as a {resource.kind}'
            raise refusals.bad_request(f"{subject}: {error}") from None
        obj.pop("apiVersion", None)
        obj.pop("kind", None)
        self._address(obj["metadata"])
        return obj

    def reply(self, code: int, stored: bytes) -> Reply:
        return Reply(code, self.served.typed(stored), self.warnings)

    def _report(self, unknown: list[Path]) -> None:
        mode = self.query.get("fieldValidation") or "Warn"
        if mode not in _VALIDATION_MODES:
            cause = refusals.unsupported_value("fieldValidation", mode, _VALIDATION_MODES)
            raise refusals.invalid(self.served.resource, self.key.name, [cause])
        notes = [f'unknown field "{spell(path)}"' for path in unknown]
        if notes and mode == "Strict":
            raise Mismatch((), f"strict decoding error: {', '.join(notes)}")
        if mode == "Warn":
            self.warnings += notes

    def _address(self, metadata: Obj) -> None:
        namespace, name = self.key
        if name and metadata.get("name", "") != name:
            given = metadata.get("name", "")
            raise refusals.bad_request(f"the name of the object ({given}) does not match the name on the URL ({name})")
        if not namespace:
            metadata.pop("namespace", None)
        elif metadata.get("namespace", "") in ("", namespace):
            metadata["namespace"] = namespace
        else:
            raise refusals.bad_request(
                "the namespace of the provided object does not match the namespace sent on the request"
            )


def route(catalog: Catalog, segments: Sequence[str]) -> tuple[Served, Key, str]:
    """The resource, key and subresource that a path names. The name is empty for a collection."""
    match segments:
        case ["api", version, *rest]:
            api_version = version
        case ["apis", group, version, *rest]:
            api_version = f"{group}/{version}"
        case ["openapi", *_]:
            raise refusals.no_route("fakecluster does not model OpenAPI; give kubectl --validate=false")
        case _:
            raise refusals.no_route()
    resources = catalog.versions.get(api_version, {})
    namespace = ""
    if len(rest) > 2 and rest[0] == "namespaces" and rest[2] in resources:
        _, namespace, *rest = rest
    plural, name, subresource = [*rest, "", "", ""][:3]
    served = resources.get(plural)
    if served is None or ((namespace or name) and bool(namespace) != served.resource.namespaced):
        raise refusals.no_route()
    if subresource not in served.entries or len(rest) > 3:
        if any(entry["name"] == f"{plural}/{subresource}" for entry in tables.resources().get(api_version, ())):
            raise refusals.not_modelled(f"the subresource {plural}/{subresource}")
        raise refusals.no_route()
    return served, Key(namespace, name), subresource
