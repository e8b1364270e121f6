"""The faults that a round can have, and the requests at which a real server could show each."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.filters.request_log import LoggedRequest
from fakecluster.apiserver.handler import Disconnect, Handler, Result
from fakecluster.apiserver.request import Request, Response
from fakecluster.apiserver.storage.store import Store
from fakecluster.cluster.exploring import conflicts
from schedcore.kube.api import ApiError

_WRITES = ("create", "update", "patch", "delete", "deletecollection")
_STREAMS = ("exec", "attach", "portforward", "proxy", "log")
"""Flow control lets these subresources pass."""


class FaultKind(NamedTuple):
    what: str
    """As it reads before "at" and the request."""
    can_hit: Callable[[LoggedRequest], bool]
    """Is given the request with the answer that it got undisturbed."""
    hit: Callable[[Request, Handler, Store], Awaitable[Result]]


def _succeeded(request: LoggedRequest) -> bool:
    return request.code is not None and request.code < 300


def _is_write(request: LoggedRequest) -> bool:
    return request.verb in _WRITES and _succeeded(request) and not _is_stream(request)


def _is_stream(request: LoggedRequest) -> bool:
    return request.resource.partition("/")[2] in _STREAMS


def _is_watch(request: LoggedRequest) -> bool:
    return request.verb == "watch" and _succeeded(request)


def _needs_history(request: LoggedRequest) -> bool:
    query = request.query
    resumes = query.get("resourceVersion", "") not in ("", "0") and query.get("sendInitialEvents") != "true"
    return (_is_watch(request) and resumes) or (request.verb == "list" and bool(query.get("continue")))


async def _conflict(request: Request, handler: Handler, store: Store) -> Result:
    conflicts.write_first(request, store)
    return await handler(request)


async def _too_many_requests(request: Request, handler: Handler, store: Store) -> Result:
    """Flow control answers in plain text, not with a Status."""
    text = b"Too many requests, please try again later.\n"
    return Response(429, text, media_type="text/plain; charset=utf-8", retry_after=1)


async def _server_error(request: Request, handler: Handler, store: Store) -> Result:
    return Response.of_error(ApiError(500, "", "etcdserver: leader changed"))


async def _drop(request: Request, handler: Handler, store: Store) -> Result:
    raise Disconnect


async def _lose_reply(request: Request, handler: Handler, store: Store) -> Result:
    await handler(request)
    raise Disconnect


async def _cut(request: Request, handler: Handler, store: Store) -> Result:
    watch = await handler(request)
    if isinstance(watch, WatchStream):
        watch.end()
    return watch


async def _cut_at_a_change(request: Request, handler: Handler, store: Store) -> Result:
    watch = await handler(request)
    if isinstance(watch, WatchStream):  # This listener comes before the watch's own, so the change is not sent.
        store.listen(watch.request.served.table, lambda change, old, new: watch.end())
    return watch


async def _expire(request: Request, handler: Handler, store: Store) -> Result:
    store.compact()
    return await handler(request)


FAULTS = {
    "conflict": FaultKind("a conflict", lambda each: _is_write(each) and conflicts.names_a_version(each), _conflict),
    "429": FaultKind("a 429", lambda each: not _is_stream(each), _too_many_requests),
    "500": FaultKind("a 500", lambda each: True, _server_error),
    "drop": FaultKind("a dropped connection", lambda each: True, _drop),
    "lost-reply": FaultKind("a lost reply", _is_write, _lose_reply),
    "cut-watch": FaultKind("a cut watch", _is_watch, _cut),
    "cut-watch-late": FaultKind("a watch cut just before its first change", _is_watch, _cut_at_a_change),
    "expired": FaultKind("an expired resourceVersion", _needs_history, _expire),
}
