"""The one request path."""

import random
from collections.abc import Callable, Mapping
from urllib.parse import unquote

import msgspec

from fakecluster import refusals
from fakecluster.api import discovery, reads
from fakecluster.api.catalog import Catalog
from fakecluster.api.request import Reply, Request, route
from fakecluster.api.watches import Watch
from fakecluster.api.writes import Writer
from fakecluster.store.store import Store
from schedcore.kube.api import JSON, Api


class ApiServer(Api):
    """Controllers use it as their `Api`. No request ever waits, so each one is atomic."""

    def __init__(self, store: Store, now: Callable[[], float], rng: random.Random) -> None:
        self.store = store
        self.catalog = Catalog(store)
        self._writer = Writer(store, now, rng)

    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        reply = self.handle(method, path, query, body, media_type)
        assert isinstance(reply, Reply), "in-process callers follow changes through a View"
        return reply.body

    def handle(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> Reply | Watch:
        """Raises ApiError."""
        segments = [unquote(segment) for segment in path.split("/") if segment]
        if method == "GET" and segments in (["healthz"], ["livez"], ["readyz"]):
            return Reply(200, b"ok", media_type="text/plain")
        if method == "GET" and (document := discovery.document(self.catalog, segments)):
            return Reply(200, msgspec.json.encode(document))
        try:
            return self._dispatch(method, Request(*route(self.catalog, segments), query, body, media_type or JSON))
        except RecursionError:
            raise refusals.bad_request("the body is nested too deeply") from None

    def _dispatch(self, method: str, request: Request) -> Reply | Watch:
        verb = _verb(method, request)
        if verb not in request.served.entries[request.subresource]["verbs"]:
            raise refusals.not_allowed()
        match verb:
            case "get":
                return request.reply(200, reads.existing(self.store, request).data)
            case "list":
                return reads.list_objects(self.store, request)
            case "watch":
                return Watch(self.store, request)
            case "create":
                return self._writer.bind(request) if request.subresource else self._writer.create(request)
            case "update":
                return self._writer.update(request)
            case "patch":
                return self._writer.patch(request)
            case "delete":
                return self._writer.delete(request)
        return self._writer.delete_collection(request)


def _verb(method: str, request: Request) -> str | None:
    if request.key.name:
        verbs = {"GET": "get", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
        return "create" if method == "POST" and request.subresource else verbs.get(method)
    if method == "GET":
        return "watch" if request.flag("watch") else "list"
    across_namespaces = request.served.resource.namespaced and not request.key.namespace
    return None if across_namespaces else {"POST": "create", "DELETE": "deletecollection"}.get(method)
