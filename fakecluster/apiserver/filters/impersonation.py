"""Warns a client that sends `Impersonate-User` that impersonation is not modelled."""

from fakecluster.apiserver.handler import Handler, Result
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.request import Request, Response


def with_impersonation(handler: Handler) -> Handler:
    async def impersonate(request: Request) -> Result:
        asks, result = "Impersonate-User" in request.headers, await handler(request)
        if asks and isinstance(result, Response):
            warning = not_modelled("impersonation", "you are the administrator")
            return result._replace(warnings=[*result.warnings, warning])
        return result

    return impersonate
