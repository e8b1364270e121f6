"""Finds a request's user from its credentials. As `k8s.io/apiserver/pkg/endpoints/filters/authentication.go`."""

from fakecluster.apiserver.auth.authenticator import Authenticator
from fakecluster.apiserver.auth.service_accounts import InvalidToken
from fakecluster.apiserver.auth.users import ANONYMOUS, UserInfo
from fakecluster.apiserver.handler import Handler, Result
from fakecluster.apiserver.request import Request, Response
from schedcore.kube.api import ApiError

_SPACED = "the provided Authorization header contains extra space before the bearer token, and is ignored"


def with_authentication(handler: Handler, authenticator: Authenticator) -> Handler:
    async def authenticate(request: Request) -> Result:
        user = _user_of(request, authenticator)
        if user is None:
            return Response.of_error(ApiError(401, "Unauthorized", "Unauthorized"))
        request.user = user
        is_spaced = user is ANONYMOUS and request.headers.get("Authorization", "").lower().startswith("bearer  ")
        result = await handler(request)
        if is_spaced and isinstance(result, Response):
            return result._replace(warnings=[*result.warnings, _SPACED])
        return result

    return authenticate


def _user_of(request: Request, authenticator: Authenticator) -> UserInfo | None:
    """The first credential that is valid counts. Only a request that shows none is anonymous."""
    if request.certificate and (user := authenticator.of_certificate(request.certificate)):
        return user
    scheme, token, *_ = *request.headers.get("Authorization", "").strip().split(" "), ""
    if scheme.lower() != "bearer" or not token:
        return None if request.certificate else ANONYMOUS
    try:
        return authenticator.of_token(token)[0]
    except InvalidToken:
        return None
