"""Makes the server misbehave on demand. Only clients are affected, never the cluster's own controllers."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.filters.request_log import LoggedRequest, RequestMatcher
from fakecluster.apiserver.handler import Disconnect, Handler, Result
from fakecluster.apiserver.request import Request, Response
from fakecluster.runtime.clock import Timeline
from schedcore.kube.api import ApiError

Interceptor: TypeAlias = Callable[[Request, Handler], Awaitable[Result]]


@dataclass(eq=False)
class Fault:
    """In force until it is used up or removed. As a context manager it is removed at the end of the block."""

    _effect: ApiError | float | Literal["drop", "lose reply"]
    _matcher: RequestMatcher
    _times: float
    _to_skip: int
    hits: int = 0
    """How many requests it has hit."""

    def remove(self) -> None:
        self._times = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.remove()


class Injector:
    """The faults that are in force, and the open watches. `cluster.faults` changes both."""

    def __init__(self, clock: Timeline) -> None:
        self.faults: list[Fault] = []
        self.watches: dict[WatchStream, LoggedRequest] = {}
        self.interceptor: Interceptor | None = None
        """Stands between the faults and the server, in a round of `explore_faults`."""
        self._clock = clock

    async def before(self, request: LoggedRequest) -> bool:
        """Whether the response is to be lost. Raises ApiError or Disconnect if the request must not be served.

        Delays add up. Of the other faults, the oldest that matches is the only one to hit.
        """
        self.faults = [fault for fault in self.faults if fault.hits < fault._times]
        for fault in list(self.faults):
            if fault.hits >= fault._times or not fault._matcher.matches(request):
                continue
            if fault._to_skip:
                fault._to_skip -= 1
                continue
            fault.hits += 1
            match fault._effect:
                case ApiError() as error:
                    raise ApiError(error.code, error.reason, error.message, error.details)
                case "drop":
                    raise Disconnect
                case "lose reply":
                    return True
                case seconds:
                    await self._wait(seconds)
        return False

    async def _wait(self, seconds: float) -> None:
        over = asyncio.Event()
        timer = self._clock.call_later(seconds, over.set)
        try:
            await over.wait()
        finally:
            timer.cancel()


def with_faults(handler: Handler, injector: Injector) -> Handler:
    async def inject(request: Request) -> Result:
        try:
            loses_response = bool(injector.faults) and await injector.before(LoggedRequest(request))
        except ApiError as error:
            return Response.of_error(error)
        result = await (injector.interceptor(request, handler) if injector.interceptor else handler(request))
        if loses_response:
            raise Disconnect
        if isinstance(result, WatchStream):
            injector.watches[result] = LoggedRequest(request)
            result.on_close = lambda: injector.watches.pop(result, None)
        return result

    return inject
