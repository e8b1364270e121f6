"""From a method and a path to a resource and a verb."""

from fakecluster import errors
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.request import Request, RoutedRequest
from schedcore.model.objects import Key

_ON_ONE = {"GET": "get", "PUT": "update", "PATCH": "patch", "DELETE": "delete", "POST": "create"}
_ON_MANY = {"GET": "list", "POST": "create", "DELETE": "deletecollection"}


def route(catalog: Catalog, message: Request) -> RoutedRequest:
    """Raises ApiError."""
    match message.segments:
        case ["api", version, *rest]:
            resources = catalog.versions.get(version, {})
        case ["apis", group, version, *rest]:
            resources = catalog.versions.get(f"{group}/{version}", {})
        case _:
            raise errors.no_route()
    by_watch_path = rest[:1] == ["watch"]  # Deprecated, but served.
    if by_watch_path:
        rest = rest[1:]
    namespace = ""
    if len(rest) > 2 and rest[0] == "namespaces" and rest[2] in resources:
        _, namespace, *rest = rest
    plural, name, subresource = [*rest, "", "", ""][:3]
    served = resources.get(plural)
    if served and served.is_custom and subresource not in served.entries:
        raise errors.not_found(served.resource, name)
    if served is None or subresource not in served.entries or (len(rest) > 3 and subresource != "proxy"):
        raise errors.no_route()
    if (namespace or name) and bool(namespace) != served.resource.namespaced:
        raise errors.no_route()
    verb = (_ON_ONE if name else _ON_MANY).get(message.method, "")
    if (verb == "list" and message.flag("watch")) or (message.method == "GET" and by_watch_path):
        verb = "watch"
    across_namespaces = served.resource.namespaced and not namespace
    misplaced = (verb == "create" and name and not subresource) or (across_namespaces and message.method != "GET")
    if misplaced or verb not in served.entries[subresource]["verbs"]:
        raise errors.not_allowed()
    return RoutedRequest(message, verb, served, Key(namespace, name), subresource, [*served.warnings])
