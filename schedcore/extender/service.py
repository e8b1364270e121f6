"""The extender's routes, and its life."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, Self

from aiohttp import web
from prometheus_client import Counter, Gauge, Histogram

from schedcore.extender.binder import Binder, BindRefused
from schedcore.extender.leadership import Leadership
from schedcore.extender.messages import BadMessage
from schedcore.extender.retries import Retries
from schedcore.extender.verbs import Verbs
from schedcore.inventory.settings import Settings
from schedcore.kube.api import ApiError
from schedcore.kube.client import HttpApi
from schedcore.kube.informer import Informers
from schedcore.kube.leader_election import Elector, LeaderElectionConfig
from schedcore.model import pods
from schedcore.model.resources import CLAIMS, HOSTS, NETWORKS, NODES, PODS, STORAGE_CLASSES, VOLUMES
from schedcore.predicates import network, registry
from schedcore.process.monitoring import Monitor
from schedcore.process.serving import json_response, read_body
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

ROUTES = {"filter": "/k8s/predicates", "prioritize": "/k8s/priorities", "preempt": "/k8s/preempt", "bind": "/k8s/bind"}
MAX_BODY_BYTES = 128 * 2**20
FOLLOWED = dict.fromkeys((HOSTS, NETWORKS, NODES, CLAIMS, VOLUMES, STORAGE_CLASSES), "") | {PODS: pods.UNFINISHED}
_VERB_AT = {route: verb for verb, route in ROUTES.items()}
_WITHOUT_ERROR_KEY = ("prioritize", "preempt")
_LAST_REQUESTS_SECONDS = 10


class Extender:
    """Give `handle` to an HTTP server, and within that server's life enter the extender with `async with`."""

    def __init__(
        self,
        api: HttpApi,
        predicates: Iterable[str] = registry.EXTENDER_DEFAULT,
        settings: Settings | None = None,
        election: LeaderElectionConfig | None = None,
    ) -> None:
        self.cache, state, rules = Informers(api, FOLLOWED), ClusterState(settings), registry.select(predicates)
        self.state = state
        for resource in FOLLOWED:
            self.cache.subscribe(resource, partial(state.observe, resource))
        self._elector = Elector(api, election) if election else None
        wish_of = partial(network.Wish, state=state)
        leadership = Leadership(api, self.cache, self._elector, wish_of) if self._elector else None
        self._retries = Retries(api, self.cache, state, rules)
        binder = Binder(api, self.cache, state, rules, leadership, self._retries.reconsider)
        self._verbs = Verbs(state, rules, binder, self._retries)
        self._stack = AsyncExitStack()
        self._open_requests: set[asyncio.Task[Any]] = set()
        self._is_stopping = False
        self.monitor = Monitor("schedcore_extender", self._unready)
        self._requests = self.monitor.metric(Counter, "requests", "Calls, by verb and outcome.", "verb", "outcome")
        self._seconds = self.monitor.metric(Histogram, "request_seconds", "How long a call took.", "verb")
        self._retried = self.monitor.metric(Counter, "retries", "Refused pods that were put up for another try.")
        leader = self.monitor.metric(Gauge, "leader", "1 if this replica may bind.")
        leader.set_function(lambda: self._elector is None or self._elector.is_leader)

    async def __aenter__(self) -> Self:
        await self._stack.enter_async_context(self.cache)
        self._stack.callback(asyncio.create_task(self._retries.run(self._retried.inc)).cancel)
        if self._elector:
            await self._stack.enter_async_context(self._elector)
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        """Answers the requests that are under way, and only then gives up the Lease."""
        self._is_stopping = True
        async with self._stack:
            if self._open_requests:
                await asyncio.wait(self._open_requests, timeout=_LAST_REQUESTS_SECONDS)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        verb = _VERB_AT.get(request.path)
        if verb is None:
            return self.monitor.answer(request) or _error(f"no such route; the verbs are {', '.join(_VERB_AT)}", 404)
        if request.method != "POST":
            return _error("only POST is allowed", 405)
        if task := asyncio.current_task():
            self._open_requests.add(task)
        try:
            with self._seconds.labels(verb).time():
                outcome, response = await self._answer(verb, request)
            self._requests.labels(verb, outcome).inc()
            with suppress(ConnectionError):  # Sent from here, so that a stop waits for it.
                await response.prepare(request)
                await response.write_eof()
            return response
        finally:
            self._open_requests.discard(task)

    async def _answer(self, verb: str, request: web.BaseRequest) -> tuple[str, web.Response]:
        if unready := self._unready():
            return "unready", _error(f"Global scheduler not init: {unready}", 400)
        body = await read_body(request, MAX_BODY_BYTES)
        if body is None:
            return "malformed", _error(f"the request is larger than the limit of {MAX_BODY_BYTES // 2**20} MiB", 413)
        act: Callable[[bytes], Awaitable[Any]] = getattr(self._verbs, verb)
        try:
            return "ok", json_response(await act(body))
        except (BindRefused, ApiError) as error:
            outcome, message = "refused", str(error)
        except BadMessage as error:
            outcome, message = "malformed", str(error)
        except Exception as error:
            # The rules trust objects to have the shapes that an API server enforces.
            log.warning("could not judge a %s request", verb, exc_info=True)
            outcome, message = "malformed", f"the pod or a node is malformed, or a rule broke: {error!r}"
        log.info("%s failed: %s", verb, message, extra={"verb": verb, "outcome": outcome})
        return outcome, _error(f"Decode json body: {message}", 400) if verb in _WITHOUT_ERROR_KEY else _error(
            message, 200
        )

    def _unready(self) -> str | None:
        return "it is stopping" if self._is_stopping else self.cache.unready()


def _error(message: str, status: int) -> web.Response:
    return json_response({"Error": message}, status)
