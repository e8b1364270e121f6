"""The filters, in their order. As `DefaultBuildHandlerChain` of `k8s.io/apiserver/pkg/server`."""

from fakecluster.apiserver.filters.authentication import with_authentication
from fakecluster.apiserver.filters.authorization import with_authorization
from fakecluster.apiserver.filters.faults import Injector, with_faults
from fakecluster.apiserver.filters.impersonation import with_impersonation
from fakecluster.apiserver.filters.recovery import with_recovery
from fakecluster.apiserver.filters.request_log import RequestLog, with_request_log
from fakecluster.apiserver.handler import Handler
from fakecluster.apiserver.server import ApiServer


def with_filters(server: ApiServer, requests: RequestLog, injector: Injector) -> Handler:
    """The handler for clients. A request passes the last filter here first."""
    handler = with_recovery(with_authorization(server.handle, server.lister))
    handler = with_faults(handler, injector)
    handler = with_impersonation(handler, server.lister)
    handler = with_request_log(handler, requests)
    return with_authentication(handler, server.authenticator)
