"""Finds a request's user from its bearer token. As `k8s.io/apiserver/pkg/endpoints/filters/authentication.go`."""

import re

from fakecluster.apiserver.auth.tokens import Tokens
from fakecluster.apiserver.auth.users import ANONYMOUS, UserInfo
from fakecluster.apiserver.handler import Handler, Result
from fakecluster.apiserver.request import Request, Response
from schedcore.kube.api import ApiError

_PUBLIC = re.compile("/(healthz|livez|readyz|version/?)")
"""The paths that a real server answers without credentials."""


def with_authentication(handler: Handler, tokens: Tokens) -> Handler:
    async def authenticate(request: Request) -> Result:
        user = _user_of(request, tokens)
        if user is None:
            return Response.of_error(ApiError(401, "Unauthorized", "Unauthorized"))
        request.user = user
        return await handler(request)

    return authenticate


def _user_of(request: Request, tokens: Tokens) -> UserInfo | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return tokens.authenticate(token)
    return ANONYMOUS if not scheme and _PUBLIC.fullmatch(request.path) else None
