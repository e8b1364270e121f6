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


class Routes:
    """A route is for `NAMESPACE/SERVICE`, `NAMESPACE/*`, `*` or `https://HOST`. The most exact one counts."""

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

    def of_url(self, url: URL) -> Target | None:
        """A URL on loopback needs no route."""
        return self._targets.get(source_of(url)) or (url.origin() if is_loopback(url.host or "") else None)


def parse_route(source: str, target: str) -> tuple[str, Target]:
    """Raises InputError."""
    origin, url = _origin(source), _origin(target)
    if not ((isinstance(source, str) and is_service(source)) or (origin and origin.explicit_port is None)):
        raise InputError(f"cannot route {source!r}: give NAMESPACE/SERVICE, NAMESPACE/*, * or https://HOST")
    if not url and target != OFF:
        raise InputError(f'cannot route {source} to {target!r}: give https://HOST:PORT with no path, or "{OFF}"')
    return source_of(origin) if origin else source, url or OFF


def _origin(text: str) -> URL | None:
    try:
        url = URL(text)
    except (TypeError, ValueError):
        return None
    return url if url.scheme == "https" and url.host and url.path_qs == "/" and not (url.user or url.fragment) else None


def source_of(url: URL) -> str:
    """What the route for a webhook's own URL is called. It holds for every port and path."""
    return str(url.origin().with_port(None))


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
