"""Refuses what the user's roles do not allow. As `k8s.io/apiserver/pkg/endpoints/filters/authorization.go`."""

from fakecluster.apiserver.auth.authorization import access_of, require
from fakecluster.apiserver.handler import Handler, Result
from fakecluster.apiserver.request import Request, Response
from schedcore.kube.api import ApiError
from schedcore.kube.lister import Lister


def with_authorization(handler: Handler, cluster: Lister) -> Handler:
    async def authorize(request: Request) -> Result:
        try:
            require(cluster, request, access_of(request))
        except ApiError as error:
            return Response.of_error(error)
        return await handler(request)

    return authorize
