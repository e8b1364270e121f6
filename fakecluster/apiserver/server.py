"""The API server behind its filters: routes each request to its endpoint."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import TypeAlias

from fakecluster import errors
from fakecluster.apiserver.admission.chain import Chain
from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.admission.registry import PLUGINS
from fakecluster.apiserver.auth.authenticator import Authenticator
from fakecluster.apiserver.auth.components import COMPONENT_USERS
from fakecluster.apiserver.auth.users import ADMIN
from fakecluster.apiserver.codec import encoding
from fakecluster.apiserver.endpoints import deletes, discovery, openid, reads, reviews, watches, writes
from fakecluster.apiserver.endpoints.routes import route
from fakecluster.apiserver.endpoints.streaming import port_forward, remote_command
from fakecluster.apiserver.endpoints.subresources import binding, eviction, logs, scale, token
from fakecluster.apiserver.handler import Result
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import MAX_BODY_BYTES, Request, Response, RoutedRequest
from fakecluster.apiserver.storage.store import Store
from fakecluster.apiserver.transports.inprocess import InProcessApi
from fakecluster.kubelet.answers import Answers
from fakecluster.runtime import gaps
from fakecluster.runtime.outbound import Outbound
from fakecluster.runtime.randomness import RandomStreams
from fakecluster.runtime.signing import Signer
from schedcore.kube.api import ApiError

_Endpoint: TypeAlias = Callable[[Registry, RoutedRequest], Awaitable[Result]]

_VERBS: dict[str, _Endpoint] = {
    "get": reads.get,
    "list": reads.list_objects,
    "watch": watches.watch,
    "create": writes.create,
    "update": writes.update,
    "patch": writes.patch,
    "delete": deletes.delete,
    "deletecollection": deletes.delete_collection,
}
_OF_THE_WHOLE_OBJECT = ("", "status", "finalize", "ephemeralcontainers", "resize", "approval")
"""The subresources whose request and response body is the object itself."""


class ApiServer:
    """A request waits only for a webhook or for costly CEL. It holds no lock then, and commits by compare-and-swap.

    A coroutine that awaits nothing real never yields, so every other request is atomic.
    """

    def __init__(
        self,
        store: Store,
        now: Callable[[], float],
        streams: RandomStreams,
        plugins: Iterable[Plugin] = PLUGINS,
        outbound: Outbound | None = None,
        signer: Signer | None = None,
        parent_catalog: Catalog | None = None,
    ) -> None:
        self.store = store
        self.streams = streams
        self.outbound = outbound or Outbound()
        self.answers = Answers()
        self.catalog = Catalog(store, parent_catalog)
        self.admission = Chain(plugins)
        self.api = InProcessApi(self.handle, user=ADMIN)
        """For the cluster's own components and its Python methods, which skip the filters but pass admission."""
        self._registry = Registry(
            store, now, streams, self.admission, self.catalog, self.outbound, self.api.named("kube-apiserver")
        )
        self.reserved = self._registry.reserved
        self.lister = self._registry.lister
        self.authenticator = Authenticator(signer or Signer(), self.lister, now)
        bind = partial(binding.bind, self.catalog)
        self._endpoints: dict[tuple[str, str], _Endpoint] = {
            ("*", "scale"): scale.handle,
            ("bindings", ""): bind,
            ("pods", "binding"): bind,
            ("pods", "eviction"): eviction.evict,
            ("pods", "log"): logs.read,
            ("pods", "exec"): partial(remote_command.connect, self.answers),
            ("pods", "attach"): partial(remote_command.connect, self.answers),
            ("pods", "portforward"): partial(port_forward.connect, self.answers),
            ("serviceaccounts", "token"): partial(token.create, self.authenticator.signer),
            ("componentstatuses", ""): _component_statuses,
            **{(name, ""): partial(reviews.review, self.authenticator) for name in reviews.RESOURCES},
        }
        """The endpoint of each resource and subresource that is not plain storage."""

    def fork(self) -> "ApiServer":
        """A server on a copy of the store, which draws the same names, UIDs and addresses, and calls no webhook."""
        fork = ApiServer(
            self.store.fork(),
            self._registry.now,
            self.streams.fork(),
            self.admission.plugins,
            Outbound(self.outbound.routes, is_trial=True),
            signer=self.authenticator.signer,
            parent_catalog=self.catalog,
        )
        fork.reserved.update(self.reserved)
        return fork

    async def handle(self, request: Request) -> Result:
        warnings: list[str] = []
        try:
            if request.is_too_large or len(request.body) > MAX_BODY_BYTES:
                raise errors.body_too_large(MAX_BODY_BYTES)
            is_document = request.method == "GET" and not request.info.plural
            if is_document and (response := self._document(request)):
                return response
            routed = route(self.catalog, request)
            warnings = routed.warnings
            encoding.check(routed)
            return await self._endpoint(routed)(self._registry, routed)
        except ApiError as error:
            return Response.of_error(error, warnings)
        finally:
            if warnings and request.user not in COMPONENT_USERS:
                gaps.report(warnings)

    def _document(self, request: Request) -> Response | None:
        return discovery.answer(self.catalog, request) or openid.answer(self.authenticator.signer, request)

    def _endpoint(self, request: RoutedRequest) -> _Endpoint:
        served, subresource = request.served, request.subresource
        if endpoint := self._endpoints.get((served.table, subresource)) or self._endpoints.get(("*", subresource)):
            return endpoint
        if subresource in _OF_THE_WHOLE_OBJECT:
            return _VERBS[request.verb]
        raise errors.not_modelled(f"the subresource {served.entries[subresource]['name']}")


async def _component_statuses(registry: Registry, request: RoutedRequest) -> Result:
    request.warnings.append(not_modelled("component statuses", "there are none"))
    return await _VERBS[request.verb](registry, request)
