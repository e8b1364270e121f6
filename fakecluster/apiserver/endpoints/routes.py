"""Finds the served resource that a request names."""

from fakecluster import errors
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.request import Request, RoutedRequest
from schedcore.model.objects import Key


def route(catalog: Catalog, request: Request) -> RoutedRequest:
    """Raises ApiError."""
    verb, api_version, plural, namespace, name, subresource, goes_deeper = request.info
    served = catalog.versions.get(api_version, {}).get(plural)
    if served and served.is_custom and subresource not in served.entries:
        raise errors.not_found(served.resource, name)
    if served is None or subresource not in served.entries or (goes_deeper and subresource != "proxy"):
        raise errors.no_route()
    if (namespace or name) and bool(namespace) != served.resource.namespaced:
        raise errors.no_route()
    across_namespaces = served.resource.namespaced and not namespace
    misplaced = (verb == "create" and name and not subresource) or (across_namespaces and request.method != "GET")
    if misplaced or verb not in served.entries[subresource]["verbs"]:
        raise errors.not_allowed()
    is_dry_run = "dryRun" in request.query
    return RoutedRequest(request, verb, served, Key(namespace, name), subresource, [*served.warnings], is_dry_run)
