"""Where the calls to webhooks go. No container runs, so nothing listens on a Service's own address."""

import ipaddress
import re
from typing import Final, Literal, TypeAlias

from yarl import URL

from schedcore.errors import InputError
from schedcore.model.objects import Obj, name_of

OFF: Final = "off"
Target: TypeAlias = URL | Literal["off"]

_SERVICE = re.compile(r"\*|[a-z0-9-]+/(?:\*|[a-z0-9-]+)")
_HOST = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+")


class Routes:
    """A route is for `NAMESPACE/SERVICE`, `NAMESPACE/*`, `*` or the host of a URL. The most exact one counts."""

    def __init__(self) -> None:
        self._targets: dict[str, Target] = {}

    def fork(self) -> "Routes":
        fork = Routes()
        fork._targets = dict(self._targets)
        return fork

    def add(self, source: str, target: Target) -> None:
        self._targets[source] = target

    def of_service(self, namespace: str, name: str) -> Target | None:
        targets = self._targets
        return targets.get(f"{namespace}/{name}") or targets.get(f"{namespace}/*") or targets.get("*")

    def of_host(self, host: str) -> Target | None:
        return self._targets.get(host)


def parse_route(source: str, target: str) -> tuple[str, Target]:
    """Raises InputError."""
    if not (is_service(source) or _HOST.fullmatch(source)):
        raise InputError(f"cannot route {source!r}: give NAMESPACE/SERVICE, NAMESPACE/*, * or the host of a URL")
    if target == OFF:
        return source, OFF
    try:
        url = URL(target)
    except (TypeError, ValueError):
        url = URL()
    if url.scheme != "https" or not url.host or url.path_qs != "/" or url.user or url.fragment:
        raise InputError(f'cannot route {source} to {target!r}: give https://HOST:PORT with no path, or "{OFF}"')
    return source, url


def service_problem(service: Obj | None, port: int) -> str:
    """Why a real server could not call this Service. A route stands in for one that is not there."""
    if service is None or service["spec"].get("type") == "ExternalName":
        return ""
    if service["spec"].get("clusterIP") == "None":
        return 'cannot route to service with ClusterIP "None"'
    if all(each["port"] != port for each in service["spec"].get("ports", ())):
        return f'no service port {port} found for service "{name_of(service)}"'
    return ""


def is_service(source: str) -> bool:
    return bool(_SERVICE.fullmatch(source))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
