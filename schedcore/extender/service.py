"""The extender's routes, and its life."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, Self

from aiohttp import web
from prometheus_client import Counter, Gauge, Histogram

from schedcore.extender import LEASE
from schedcore.extender.binder import Binder, BindRefused
from schedcore.extender.leadership import Leadership, MayNotAct
from schedcore.extender.messages import BadMessage
from schedcore.extender.requests import PreemptRequest
from schedcore.extender.reservations import Reservations
from schedcore.extender.retries import Retries
from schedcore.extender.vacancies import Vacancies
from schedcore.extender.verbs import Verbs
from schedcore.inventory.settings import Settings
from schedcore.kube.api import ApiError, WatchingApi
from schedcore.kube.events import Correlator
from schedcore.kube.informer import Informers
from schedcore.kube.leader_election import Elector, LeaderElectionConfig
from schedcore.model import pods
from schedcore.model.objects import dig, reference_to
from schedcore.model.resources import CLAIMS, HOSTS, NETWORKS, NODES, PODS, STATEFUL_SETS, STORAGE_CLASSES, VOLUMES
from schedcore.predicates import network, registry
from schedcore.process.monitoring import Monitor
from schedcore.process.serving import json_response, read_body
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

ROUTES = {"filter": "/k8s/predicates", "prioritize": "/k8s/priorities", "preempt": "/k8s/preempt", "bind": "/k8s/bind"}
MAX_BODY_BYTES = 128 * 2**20
FOLLOWED = {
    **dict.fromkeys((HOSTS, NETWORKS, NODES, CLAIMS, VOLUMES, STORAGE_CLASSES, STATEFUL_SETS), ""),
    PODS: pods.UNFINISHED,
}
DEFAULT_ELECTION = LeaderElectionConfig(LEASE)
_VERB_AT = {route: verb for verb, route in ROUTES.items()}
_WITHOUT_ERROR_KEY = ("prioritize", "preempt")
_LAST_REQUESTS_SECONDS = 10
_EVENT_SECONDS = 2


class Extender:
    """Give `handle` to an HTTP server, and within that server's life enter the extender with `async with`."""

    def __init__(
        self,
        api: WatchingApi,
        predicates: Iterable[str] = registry.EXTENDER_DEFAULT,
        settings: Settings | None = None,
        election: LeaderElectionConfig | None = DEFAULT_ELECTION,
    ) -> None:
        informers, state, rules = Informers(api, FOLLOWED), ClusterState(settings), registry.select(predicates)
        self.informers, self.state = informers, state
        for resource in FOLLOWED:
            informers.subscribe(resource, partial(state.observe, resource))
        self._elector = Elector(api, election) if election else None
        self._leadership = leadership = Leadership(api, informers, self._elector, partial(network.Wish, state=state))
        self._reservations = Reservations(api, informers, state, rules)
        self._retries = Retries(api, informers, state, self._reservations)
        binder = Binder(api, informers, state, rules, leadership, self._retries.reconsider)
        vacancies = Vacancies(api, informers, state, rules, self._reservations)
        self._verbs = Verbs(state, rules, leadership, binder, self._reservations, self._retries, vacancies)
        self._events = Correlator(api, "schedcore-extender", time.time)
        self._stack = AsyncExitStack()
        self._open_requests: set[asyncio.Task[Any]] = set()
        self._is_stopping = False
        self.monitor = Monitor("schedcore_extender", self.unready)
        self._requests = self.monitor.metric(Counter, "requests", "Calls, by verb and outcome.", "verb", "outcome")
        self._seconds = self.monitor.metric(Histogram, "request_seconds", "How long a call took.", "verb")
        self._retried = self.monitor.metric(Counter, "retries", "Refused pods that were put up for another try.")
        leader = self.monitor.metric(Gauge, "leader", "1 if this replica may bind.")
        leader.set_function(lambda: leadership.is_leader)

    async def __aenter__(self) -> Self:
        await self._stack.enter_async_context(self.informers)
        if self._elector:
            await self._stack.enter_async_context(self._elector)
        self._stack.callback(self._leadership.close)
        for work in (self._reservations.run(), self._retries.run(self._leadership, self._retried.inc)):
            self._stack.callback(asyncio.create_task(work).cancel)
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        """Answers the requests that are under way, and only then gives up the Lease."""
        self._is_stopping = True
        async with self._stack:
            if self._open_requests:
                await asyncio.wait(self._open_requests, timeout=_LAST_REQUESTS_SECONDS)

    async def catch_up(self) -> None:
        """Wait until this replica leads, and knows of every earlier write."""
        await self._leadership.acquired()
        await self.informers.catch_up()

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
        self._leadership.has_work()
        body = await read_body(request, MAX_BODY_BYTES)
        if body is None:
            return "malformed", _error(f"the request is larger than the limit of {MAX_BODY_BYTES // 2**20} MiB", 413)
        if unready := self.unready():
            message = f"the extender is not ready: {unready}"
            if verb == "preempt":
                await self._defer_preemption(body, message)
            return "unready", _failure(verb, message)
        act: Callable[[bytes], Awaitable[Any]] = getattr(self._verbs, verb)
        try:
            return "ok", json_response(await act(body))
        except (BindRefused, MayNotAct, ApiError) as error:
            outcome, message = "refused", str(error)
        except BadMessage as error:
            outcome, message = "malformed", str(error)
        except Exception as error:
            # The rules trust objects to have the shapes that an API server enforces.
            log.warning("could not judge a %s request", verb, exc_info=True)
            outcome, message = "malformed", f"the pod or a node is malformed, or a rule broke: {error!r}"
        log.info("%s failed: %s", verb, message, extra={"verb": verb, "outcome": outcome})
        return outcome, _failure(verb, f"Decode json body: {message}" if verb in _WITHOUT_ERROR_KEY else message)

    async def _defer_preemption(self, body: bytes, cause: str) -> None:
        """The scheduler learns only that the call failed, and does not repeat it. So we record why, and retry later."""
        with suppress(BadMessage, TimeoutError):
            pod = PreemptRequest.decode(body).pod
            if isinstance(dig(pod, "metadata", "uid"), str):
                self._retries.note_unanswered(pod)
                async with asyncio.timeout(_EVENT_SECONDS):
                    await self._events.warning(reference_to(PODS.typed(pod)), "FailedScheduling", cause)

    def unready(self) -> str | None:
        return "it is stopping" if self._is_stopping else self._leadership.unready()


def _failure(verb: str, message: str) -> web.Response:
    """kube-scheduler discards the body unless the status is 200, so that is the status wherever it reads `Error`."""
    return _error(message, 400 if verb in _WITHOUT_ERROR_KEY else 200)


def _error(message: str, status: int) -> web.Response:
    return json_response({"Error": message}, status)
