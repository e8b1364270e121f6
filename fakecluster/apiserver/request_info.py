"""The verb and resource of a request, read from its method and path alone.

Filters use this before anything has looked up whether the resource exists. As `k8s.io/apiserver/pkg/endpoints/request`.
"""

from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

_ON_ONE = {"GET": "get", "PUT": "update", "PATCH": "patch", "DELETE": "delete", "POST": "create"}
_ON_MANY = {"GET": "list", "POST": "create", "DELETE": "deletecollection"}
_OF_A_NAMESPACE = ("status", "finalize")


class RequestInfo(NamedTuple):
    """All empty for a path that names no resource, such as `/version`."""

    verb: str = ""
    api_version: str = ""
    plural: str = ""
    namespace: str = ""
    name: str = ""
    subresource: str = ""
    goes_deeper: bool = False
    """Whether the path goes on after the subresource."""

    @property
    def resource(self) -> str:
        """Such as `pods`, `deployments.apps` or `pods/status`."""
        group = self.api_version.rpartition("/")[0]
        name = f"{self.plural}.{group}" if group else self.plural
        return f"{name}/{self.subresource}" if self.subresource else name


def segments_of(path: str) -> list[str]:
    segments = list(filter(None, path.split("/")))
    return list(map(unquote, segments)) if "%" in path else segments


@lru_cache(maxsize=64)
def parse(method: str, path: str, asks_to_watch: bool) -> RequestInfo:
    match segments_of(path):
        case ["api", api_version, *rest] if rest:
            pass
        case ["apis", group, version, *rest] if rest:
            api_version = f"{group}/{version}"
        case _:
            return RequestInfo()
    by_watch_path = rest[0] == "watch"  # Deprecated, but served.
    if by_watch_path:
        rest = rest[1:]
    namespace = ""
    if len(rest) > 2 and rest[0] == "namespaces" and rest[2] not in _OF_A_NAMESPACE:
        _, namespace, *rest = rest
    plural, name, subresource = [*rest, "", "", ""][:3]
    verb = (_ON_ONE if name else _ON_MANY).get(method, "")
    if (verb == "list" and asks_to_watch) or (method == "GET" and by_watch_path):
        verb = "watch"
    return RequestInfo(verb, api_version, plural, namespace, name, subresource, len(rest) > 3)
