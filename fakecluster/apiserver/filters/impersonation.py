"""Lets a user act as another, if a role allows it. As `k8s.io/apiserver/pkg/endpoints/filters/impersonation.go`."""

import html
from urllib.parse import unquote, urlencode

from fakecluster.apiserver.auth.authorization import require
from fakecluster.apiserver.auth.rbac import AccessRequest
from fakecluster.apiserver.auth.users import ANONYMOUS, UNAUTHENTICATED, UserInfo, account_of, account_user, extra_of
from fakecluster.apiserver.handler import Handler, Result
from fakecluster.apiserver.request import Request, Response
from fakecluster.validation.field import show
from schedcore.kube.api import ApiError
from schedcore.kube.lister import Lister

_PREFIX, _EXTRA = "impersonate-", "extra-"
_GROUP = "authentication.k8s.io"


def with_impersonation(handler: Handler, cluster: Lister) -> Handler:
    async def impersonate(request: Request) -> Result:
        if user := _asked_for(request):
            if not user.username:
                return _without_a_user(request, user)
            try:
                for access in _needs(user):
                    require(cluster, request, access)
            except ApiError as error:
                return Response.of_error(error)
            request.user = _with_implied_groups(user)
        return await handler(request)

    return impersonate


def _asked_for(request: Request) -> UserInfo | None:
    headers: dict[str, list[str]] = {}
    for name, value in request.headers.items():
        if name[0] in "Ii" and (name := name.lower()).startswith(_PREFIX):
            headers.setdefault(name.removeprefix(_PREFIX), []).append(value.encode(errors="replace").decode())
    if not headers:
        return None
    extra = {unquote(name.removeprefix(_EXTRA)): values for name, values in headers.items() if name.startswith(_EXTRA)}
    username, uid = (headers.get(name, [""])[0] for name in ("user", "uid"))
    user = UserInfo(username, tuple(headers.get("group", ())), uid, extra_of(extra))
    return user if any(user) else None


def _needs(user: UserInfo) -> list[AccessRequest]:
    def access(resource: str, name: str, group: str = "", subresource: str = "", namespace: str = "") -> AccessRequest:
        return AccessRequest("impersonate", group, resource, subresource, namespace, name)

    account = account_of(user.username)
    return [
        access("serviceaccounts", account.name, namespace=account.namespace)
        if account
        else access("users", user.username),
        *(access("groups", group) for group in user.groups),
        *(access("userextras", value, _GROUP, key) for key, values in user.extra for value in values),
        *([access("uids", user.uid, _GROUP)] if user.uid else []),
    ]


def _with_implied_groups(user: UserInfo) -> UserInfo:
    if not user.groups and (account := account_of(user.username)):
        return account_user(account, user.uid, user.extra)
    if user.username == ANONYMOUS.username and UNAUTHENTICATED not in user.groups:
        return user._replace(groups=(*user.groups, UNAUTHENTICATED))
    return user.authenticated()


def _without_a_user(request: Request, user: UserInfo) -> Response:
    """A real server calls this its own failure, and prints an ObjectReference for each header."""
    references = [
        *(f"{{Group  {group}    }}" for group in user.groups),
        *(f"{{UserExtra  {value}  {_GROUP}/v1  {key}}}" for key, values in user.extra for value in values),
        *([f"{{UID  {user.uid}  {_GROUP}/v1  }}"] if user.uid else []),
    ]
    uri = f"{request.path}?{urlencode(request.query)}".removesuffix("?")
    text = f"Internal Server Error: {show(uri)}: requested [{' '.join(references)}] without impersonating a user\n"
    return Response(500, html.escape(text, quote=False).encode(errors="replace"), media_type="text/plain")
