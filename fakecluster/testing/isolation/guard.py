"""Stops the Python clients that were not redirected: those of an earlier test, or of a kubeconfig named by its path."""

import os
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, wraps
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from yarl import URL

from fakecluster.cluster.clients import DEFAULT_KUBECONFIG, GENERATED, LOOPBACK
from fakecluster.cluster.environment import OWN_PORTS
from fakecluster.cluster.imports import ImportWatcher
from fakecluster.runtime.credentials import certificates
from schedcore.errors import InputError
from schedcore.files.reader import read_file
from schedcore.model.objects import dig

_Server: TypeAlias = tuple[str | None, int | None]


def _configured(client: Any) -> Any:
    return client.configuration.host


_OF_GENERATED = ("call_api", "param_serialize")
"""`kubernetes.stream` goes around the first. Older versions lack the second."""
_SENDERS: dict[str, tuple[str, tuple[str, ...], Callable[[Any], Any]]] = {
    **{f"{library}.client.api_client": ("ApiClient", _OF_GENERATED, _configured) for library in GENERATED},
    "kr8s._api": ("Api", ("call_api", "open_websocket"), lambda api: api.auth.server),
    "lightkube.core.generic_client": ("GenericClient", ("prepare_request",), lambda it: it.config.cluster.server),
}
"""By module: a client's class, the methods that all its requests pass, and where it keeps its server's URL."""
_MADE_IN_ISOLATION = "_fakecluster_made_in_isolation"
"""The attribute that marks a client whose server an isolated test or fixture has chosen, such as a mock."""


def install(stable_url: str, usual_variables: Callable[[], Mapping[str, str] | None]) -> None:
    """`usual_variables` gives the user's variables while a test is isolated, and otherwise None."""

    def marking(initialize: Callable[..., None]) -> Callable[..., None]:
        @wraps(initialize)
        def marked(client: Any, *arguments: Any, **options: Any) -> None:
            setattr(client, _MADE_IN_ISOLATION, usual_variables() is not None)
            initialize(client, *arguments, **options)

        return marked

    def guarded(send: Callable[..., Any], url_of: Callable[[Any], Any]) -> Callable[..., Any]:
        @wraps(send)
        def checked(client: Any, *arguments: Any, **options: Any) -> Any:
            if (variables := usual_variables()) is not None and (url := str(url_of(client))) != stable_url:
                _check(url, variables, getattr(client, _MADE_IN_ISOLATION, False))
            return send(client, *arguments, **options)

        return checked

    def guard(module: ModuleType) -> None:
        name, methods, url_of = _SENDERS[module.__name__]
        owner = getattr(module, name)
        owner.__init__ = marking(owner.__init__)
        for method in vars(owner).keys() & methods:
            setattr(owner, method, guarded(getattr(owner, method), url_of))

    ImportWatcher(_SENDERS, guard).start()


def _check(url: str, variables: Mapping[str, str], is_made_in_isolation: bool) -> None:
    if not (server := _server(url)) or (server[0] == LOOPBACK and server[1] in OWN_PORTS):
        return
    is_users = server in _users_servers(variables)
    if is_users or not is_made_in_isolation:
        raise RuntimeError(
            f"fakecluster stopped a request to {url}, which is {'your own' if is_users else 'not a test'} cluster, "
            "from a test that uses its fixtures. The client was made in an earlier test or in a hook of pytest, "
            "or from a kubeconfig that it names by path. Make it from the default kubeconfig, in this test or in a "
            "module that conftest.py imports, or use cluster.api_client()."
        )


def _server(url: str) -> _Server | None:
    with suppress(ValueError):
        parsed = URL(url if "://" in url else f"https://{url}")
        return parsed.host, parsed.port
    return None


def _users_servers(variables: Mapping[str, str]) -> Iterator[_Server]:
    if (host := variables.get("KUBERNETES_SERVICE_HOST")) and (port := variables.get("KUBERNETES_SERVICE_PORT", "")):
        yield host, int(port) if port.isdecimal() else None
    listed = variables.get("KUBECONFIG", "")
    if listed != os.devnull:  # That is how a user says that there is no cluster.
        for name in filter(None, (*listed.split(os.pathsep), DEFAULT_KUBECONFIG)):
            with suppress(OSError, RuntimeError):  # There is no such file, or no home.
                path = Path(name).expanduser()
                yield from _servers_in(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=64)
def _servers_in(kubeconfig: Path, modified: int) -> list[_Server]:
    """The clusters that this process has started are left out."""
    try:
        documents = read_file(kubeconfig) if kubeconfig.is_file() else []
    except InputError:
        return []
    ours = b64encode(certificates().authority_pem).decode()
    lists = (dig(document.value, "clusters") for document in documents)
    clusters = (dig(entry, "cluster") for entries in lists if isinstance(entries, list) for entry in entries)
    urls = (dig(each, "server") for each in clusters if dig(each, "certificate-authority-data") != ours)
    return [server for url in urls if isinstance(url, str) and (server := _server(url))]
