"""What a request asks of the authorizer, and the 403 if it is refused.

As `GetAuthorizerAttributes` and `ForbiddenStatusError` of `k8s.io/apiserver/pkg/endpoints`.
"""

import html
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote

from fakecluster import errors
from fakecluster.apiserver.auth.rbac import AccessRequest, authorize
from fakecluster.apiserver.registry.selector_syntax import parse_fields
from fakecluster.apiserver.request import Request
from fakecluster.validation import names
from fakecluster.validation.field import show
from schedcore.kube.api import ApiError
from schedcore.kube.lister import Lister
from schedcore.model.resources import NAMESPACES, Resource

_VERBS = {"PUT": "update", "PATCH": "patch"}
"""For a collection, which has no endpoint for them."""


def access_of(request: Request) -> AccessRequest:
    info = request.info
    if not info.plural:
        return AccessRequest(request.method.lower(), path=unquote(request.path))
    verb, name, namespace = info.verb or _VERBS.get(request.method, ""), info.name, info.namespace
    if request.method == "HEAD":
        verb = "get" if name else "list"
    if info.plural == NAMESPACES.plural and not namespace:  # So a RoleBinding can give access to its own namespace.
        namespace = name
    if verb in ("list", "watch") and not name and "fieldSelector" in request.query:
        name = _only_name(request.query["fieldSelector"])
    return AccessRequest(verb, info.api_version.rpartition("/")[0], info.plural, info.subresource, namespace, name)


def require(cluster: Lister, request: Request, access: AccessRequest) -> None:
    """Raises ApiError unless the request's user has the access."""
    # Names such as those of pods differ in production, so the rules for these needs allow any.
    is_widened = access.name and access.verb != "impersonate"
    request.needs[request.user.username, AccessRequest(*access[:5], path=access.path) if is_widened else access] = None
    allowed, reason = authorize(cluster, request.user, access)
    if not allowed:
        why = html.escape(f"User {show(request.user.username)} cannot {access.verb} {_target(access)}", quote=False)
        resource = Resource(f"{access.group}/", access.resource, "")
        raise denied(request, errors.forbidden(resource, access.name, f"{why}: {reason}" if reason else why))


def denied(request: Request, error: ApiError) -> ApiError:
    """Tell the request log that this error comes from the user's roles. A webhook or a quota may answer 403 too."""
    request.denial = error.message
    return error


def require_create(cluster: Lister, request: Request) -> None:
    """For a PUT or an apply that finds no object. The cluster's own components pass no filter, and are not asked."""
    if request.needs:
        require(cluster, request, access_of(request)._replace(verb="create"))


def note_needs(request: Request, needs: Iterable[AccessRequest]) -> None:
    """Tell the request log what a client's request needs besides its own verb."""
    if request.needs:
        request.needs |= dict.fromkeys((request.user.username, access) for access in needs)


def _target(access: AccessRequest) -> str:
    if access.path is not None:
        return f"path {show(access.path)}"
    scope = f"in the namespace {show(access.namespace)}" if access.namespace else "at the cluster scope"
    return f"resource {show(access.full_resource)} in API group {show(access.group)} {scope}"


def _only_name(selector: str) -> str:
    """A list or watch of one name needs no more than a rule with that name in `resourceNames`."""
    with suppress(ValueError):
        for field, operator, (value,) in parse_fields(selector):
            if (field, operator) == ("metadata.name", "In"):
                return value if names.allows(names.path_segment, value) else ""
    return ""
