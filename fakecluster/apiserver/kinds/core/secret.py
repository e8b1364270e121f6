"""Secrets. As `pkg/registry/core/secret`."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping

from fakecluster.apiserver.kinds.core.config_map import MAX_BYTES, validate_binary_data, validate_immutable_data
from fakecluster.apiserver.kinds.strategy import Strategy, fill
from fakecluster.errors import REDACTED
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_ACCOUNT_TOKEN, _TLS = "kubernetes.io/service-account-token", "kubernetes.io/tls"
_JSON_KEYS = {"kubernetes.io/dockercfg": ".dockercfg", "kubernetes.io/dockerconfigjson": ".dockerconfigjson"}
_JSON_TYPES = {list: "array", str: "string", bool: "bool", int: "number", float: "number"}
_PEM_TYPE = re.compile(rb"^-----BEGIN ([^\n-]*)-----\s*$", re.MULTILINE)


class Secret(Strategy):
    selectable: Mapping[str, str] = {"type": ""}

    def default(self, obj: Obj) -> None:
        fill(obj, type="Opaque")
        for key, text in obj.pop("stringData", {}).items():
            obj.setdefault("data", {})[key] = b64encode(text.encode(errors="replace")).decode()

    def validate(self, obj: Field) -> None:
        if validate_binary_data(obj["data"]) > MAX_BYTES:
            obj["data"].too_long(MAX_BYTES)
        _validate_type(obj)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        obj["type"].immutable(old["type"])
        validate_immutable_data(obj, old, "data")
        self.validate(obj)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if obj["type"] == _TLS and (problem := _key_pair_problem(obj["data"])):
            yield f"tls: {problem}"


def _validate_type(secret: Field) -> None:
    secret_type, data = secret["type"].value, secret["data"]
    if secret_type == _ACCOUNT_TOKEN:
        secret["metadata"]["annotations"].key("kubernetes.io/service-account.name").require()
    elif secret_type == _TLS:
        _require_keys(data, "tls.crt", "tls.key")
    elif secret_type == "kubernetes.io/ssh-auth":
        data.key("ssh-privatekey").require()
    elif secret_type == "kubernetes.io/basic-auth" and not (data.key("username").is_set or data.key("password").is_set):
        _require_keys(data, "username", "password")
    elif secret_type in _JSON_KEYS:
        _require_keys(data, _JSON_KEYS[secret_type])
        entry = data.key(_JSON_KEYS[secret_type])
        if entry.is_set and (problem := _json_problem(b64decode(entry.value).decode(errors="replace"))):
            entry.invalid(problem, REDACTED)


def _require_keys(data: Field, *keys: str) -> None:
    for key in keys:
        if not data.key(key).is_set:
            data.key(key).missing()


def _json_problem(text: str) -> str:
    """Why `text` is no JSON object, in Go's words for the usual mistakes."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        if error.pos >= len(text) or error.msg.startswith("Unterminated"):
            return "unexpected end of JSON input"
        sought = "beginning of object key string" if "property name" in error.msg else "beginning of value"
        place = "after top-level value" if error.msg == "Extra data" else f"looking for {sought}"
        return f"invalid character '{text[error.pos]}' {place}"
    except (RecursionError, ValueError):
        return "exceeded max depth or size"
    found = _JSON_TYPES.get(type(value))
    return f"json: cannot unmarshal {found} into Go value of type map[string]interface {{}}" if found else ""


def _key_pair_problem(data: Obj) -> str:
    """Looks at the PEM framing only."""
    certificates, keys = (_PEM_TYPE.findall(b64decode(data[name])) for name in ("tls.crt", "tls.key"))
    if not certificates:
        return "failed to find any PEM data in certificate input"
    if b"CERTIFICATE" not in certificates and certificates[0].endswith(b"PRIVATE KEY"):
        found = "but did find a private key; PEM inputs may have been switched"
        return f"failed to find certificate PEM data in certificate input, {found}"
    if not keys:
        return "failed to find any PEM data in key input"
    return "found a certificate rather than a key in the PEM for the private key" if keys == [b"CERTIFICATE"] else ""
