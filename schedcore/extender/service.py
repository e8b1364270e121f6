"""The extender's routes."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from aiohttp import web

from schedcore.extender.binder import Binder, BindRefused
from schedcore.extender.messages import MAX_SCORE, BadMessage
from schedcore.extender.requests import BindRequest, Offer
from schedcore.inventory.settings import Settings
from schedcore.kube.api import ApiError
from schedcore.kube.cache import Cache
from schedcore.kube.client import HttpApi
from schedcore.model import pods
from schedcore.model.resources import CLAIMS, HOSTS, NETWORKS, NODES, PODS, STORAGE_CLASSES, VOLUMES
from schedcore.predicates import registry
from schedcore.predicates.verdict import chain
from schedcore.priorities import free_addresses, free_storage
from schedcore.priorities.score import mean
from schedcore.serving import json_response, read_body
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

ROUTES = {"filter": "/k8s/predicates", "prioritize": "/k8s/priorities", "bind": "/k8s/bind"}
MAX_BODY_BYTES = 128 * 2**20
_FOLLOWED = dict.fromkeys((HOSTS, NETWORKS, NODES, CLAIMS, VOLUMES, STORAGE_CLASSES), "") | {PODS: pods.UNFINISHED}
_PRIORITIES = (free_addresses.prepare, free_storage.prepare)


class Extender:
    """Enter `cache`, and give `handle` to an HTTP server."""

    def __init__(
        self,
        api: HttpApi,
        predicates: Iterable[str] = registry.EXTENDER_DEFAULT,
        settings: Settings | None = None,
    ) -> None:
        self.cache = Cache(api, _FOLLOWED)
        self._state = ClusterState(settings)
        for resource in _FOLLOWED:
            self.cache.subscribe(resource, partial(self._state.observe, resource))
        self._predicates = registry.select(predicates)
        self._binder = Binder(api, self.cache, self._state, self._predicates)
        self._verbs: dict[str, Callable[[bytes], Awaitable[Any]]] = {
            ROUTES["filter"]: self._filter,
            ROUTES["prioritize"]: self._prioritize,
            ROUTES["bind"]: self._bind,
        }

    async def handle(self, request: web.BaseRequest) -> web.Response:
        unready = self.cache.unready()
        if request.path == "/healthz" or (request.path == "/readyz" and not unready):
            return web.Response(text="ok")
        if request.path == "/readyz":
            return web.Response(text=f"not ready: {unready}", status=503)
        verb = self._verbs.get(request.path)
        if verb is None:
            return _error(f"no such route; the verbs are {', '.join(self._verbs)}", 404)
        if request.method != "POST":
            return _error("only POST is allowed", 405)
        if unready:
            return _error(f"Global scheduler not init: {unready}", 400)
        body = await read_body(request, MAX_BODY_BYTES)
        if body is None:
            return _error(f"the request is larger than the limit of {MAX_BODY_BYTES // 2**20} MiB", 413)
        try:
            return json_response(await verb(body))
        except (BadMessage, BindRefused, ApiError) as error:
            message = str(error)
        except (AttributeError, TypeError, ValueError) as error:
            # The rules trust objects to have the shapes that an API server enforces.
            log.warning("could not judge a request to %s", request.path, exc_info=True)
            message = f"the pod or a node is malformed: {error}"
        # A prioritize reply is a list, with no key for an error.
        return _error(f"Decode json body: {message}", 400) if verb == self._prioritize else _error(message, 200)

    async def _filter(self, body: bytes) -> Any:
        offer = Offer.decode(body)
        check = chain(self._predicates, offer.pod, self._state)
        return offer.filter_reply({name: check(self._state.node(name, obj)) for name, obj in offer.nodes.items()})

    async def _prioritize(self, body: bytes) -> Any:
        offer = Offer.decode(body)
        score = mean(_PRIORITIES, offer.pod, self._state, MAX_SCORE)
        return [{"Host": name, "Score": score(self._state.node(name, obj))} for name, obj in offer.nodes.items()]

    async def _bind(self, body: bytes) -> Any:
        await self._binder.bind(BindRequest.decode(body))
        return {"Error": ""}


def _error(message: str, status: int) -> web.Response:
    return json_response({"Error": message}, status)
