"""The one request path."""

import random
from collections.abc import Callable, Mapping
from copy import copy

import msgspec

from fakecluster import errors
from fakecluster.apiserver.codec import encoding
from fakecluster.apiserver.endpoints import deletes, discovery, reads, reviews, writes
from fakecluster.apiserver.endpoints.routes import route
from fakecluster.apiserver.endpoints.subresources import binding, eviction, logs, scale
from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import Request, Response, RoutedRequest
from fakecluster.apiserver.storage.store import Store
from fakecluster.runtime.credentials import new_token
from schedcore.kube.api import JSON, MERGE_PATCH, Api, ApiError
from schedcore.model.objects import Obj
from schedcore.model.resources import PODS

_VERBS: dict[str, Callable[[Registry, RoutedRequest], Response | WatchStream]] = {
    "get": reads.get,
    "list": reads.list_objects,
    "watch": WatchStream,
    "create": writes.create,
    "update": writes.update,
    "patch": writes.patch,
    "delete": deletes.delete,
    "deletecollection": deletes.delete_collection,
}
_SUBRESOURCES = {"scale": scale.handle, "eviction": eviction.evict, "log": logs.read}
_OF_THE_WHOLE_OBJECT = ("", "status", "finalize", "ephemeralcontainers", "resize", "approval")
"""The routes that take and give the object itself."""


class ApiServer(Api):
    """Controllers use it as their `Api`. No request ever waits, so each one is atomic."""

    def __init__(
        self, store: Store, now: Callable[[], float], rng: random.Random, service_accounts: bool = False
    ) -> None:
        self.store = store
        self._agent = "fakecluster"
        self.token = new_token()
        self.catalog = Catalog(store)
        self._registry = Registry(store, now, rng, service_accounts, self.send_own)

    def fork(self) -> "ApiServer":
        """A server on a copy of the store, with randomness of its own."""
        return ApiServer(self.store.fork(), self._registry.now, random.Random(), self._registry.service_accounts)

    def named(self, program: str) -> "ApiServer":
        twin = copy(self)
        twin._agent = program
        return twin

    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        return self._answer(Request(method, path, query, body, media_type, agent=self._agent))

    def send_own(self, method: str, path: str, body: Obj | None) -> Obj:
        """A request of the server's own."""
        data = b"" if body is None else msgspec.json.encode(body)
        message = Request(method, path, {}, data, MERGE_PATCH if method == "PATCH" else JSON, agent="kube-apiserver")
        reply: Obj = msgspec.json.decode(self._answer(message))
        return reply

    def handle(self, message: Request, located: RoutedRequest | None = None) -> Response | WatchStream:
        """`located` is what `locate` has just given for the message."""
        warnings: list[str] = []
        try:
            request = located or self.locate(message)
            if request is None and message.method == "GET" and (reply := discovery.answer(self.catalog, message)):
                return reply
            request = request or route(self.catalog, message)  # This says why it is about no resource.
            warnings = request.warnings
            encoding.check(request)
            return self._dispatch(request)
        except ApiError as error:
            return Response.of_error(error, warnings)

    def locate(self, message: Request) -> RoutedRequest | None:
        """What the message asks for, if it is about a resource."""
        try:
            return route(self.catalog, message)
        except ApiError:
            return None

    def _dispatch(self, request: RoutedRequest) -> Response | WatchStream:
        served, registry = request.served, self._registry
        name = served.entries[request.subresource]["name"]
        if request.subresource in _OF_THE_WHOLE_OBJECT and "watch" in served.entries[""]["verbs"]:
            return _VERBS[request.verb](registry, request)
        if request.subresource in _SUBRESOURCES:
            return _SUBRESOURCES[request.subresource](registry, request)
        if name in ("pods/binding", "bindings"):
            return binding.bind(registry, request, self.catalog.of(PODS))
        if name.endswith("reviews"):
            return reviews.review(request, self.token)
        if name == "componentstatuses":
            request.warnings.append(not_modelled("component statuses", "there are none"))
            return _VERBS[request.verb](registry, request)
        raise errors.not_modelled(f"the subresource {name}")

    def _answer(self, message: Request) -> bytes:
        reply = self.handle(message)
        assert isinstance(reply, Response), "in-process callers follow changes through a View"
        if reply.code >= 300:
            raise ApiError.from_status(msgspec.json.decode(reply.body))
        return reply.body
