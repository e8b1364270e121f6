"""The cluster and the user of a kubeconfig's current context. As client-go's `tools/clientcmd`."""

from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from schedcore.files.documents import Located
from schedcore.files.reader import read_file
from schedcore.model.objects import Obj, dig

_Entry = TypeVar("_Entry")


class Cluster(msgspec.Struct, rename="kebab"):
    server: str
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: list[Obj] = []


class Variable(msgspec.Struct):
    name: str
    value: str = ""


class Exec(msgspec.Struct, rename="camel"):
    api_version: Literal["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"]
    command: str
    args: list[str] | None = None
    env: list[Variable] | None = None
    install_hint: str | None = None
    provide_cluster_info: bool | None = None
    interactive_mode: Literal["Never", "IfAvailable", "Always"] | None = None


class User(msgspec.Struct, rename="kebab"):
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    exec: Exec | None = None
    auth_provider: Obj | None = None
    as_user: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}


class _Context(msgspec.Struct):
    cluster: str
    user: str = ""


def current_context(path: Path) -> tuple[Cluster, User]:
    """Raises InputError if the file is not YAML, and ValueError if it is no kubeconfig."""
    config = next(iter(read_file(path)), Located.of(None, str(path)))
    if not (name := dig(config.value, "current-context")):
        raise ValueError("it has no current-context")
    context = _entry(config, "context", name, _Context)
    user = _entry(config, "user", context.user, User) if context.user else User()
    return _entry(config, "cluster", context.cluster, Cluster), user


def _entry(config: Located, kind: str, name: object, shape: type[_Entry]) -> _Entry:
    entries = config.each(f"{kind}s") if isinstance(config.value.get(f"{kind}s"), list) else []
    entry = next((each for each in entries if dig(each.value, "name") == name), None)
    if entry is None:
        raise ValueError(f"it has no {kind} named {name!r}")
    fields: Any = entry.value.get(kind) or {}
    if isinstance(fields, dict):
        fields = {key: value for key, value in fields.items() if value is not None}
    try:
        return msgspec.convert(fields, shape)
    except msgspec.ValidationError as error:
        raise ValueError(f"the {kind} {name!r} on line {entry.place.line}: {error}") from None
