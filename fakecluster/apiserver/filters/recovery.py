"""Turns a bug of ours into a 500, and logs it. As `WithPanicRecovery`."""

import logging

from fakecluster.apiserver.handler import Handler, Result
from fakecluster.apiserver.request import Request, Response
from schedcore.kube.api import ApiError

log = logging.getLogger(__name__)


def with_recovery(handler: Handler) -> Handler:
    async def recover(request: Request) -> Result:
        try:
            return await handler(request)
        except Exception as error:
            log.exception("%s %s failed", request.method, request.path)
            return Response.of_error(ApiError(500, "InternalError", f"a bug in fakecluster: {error!r}"))

    return recover
