"""Makes the server misbehave on demand. Only clients on its port are affected, never the cluster's own controllers."""

import asyncio
from dataclasses import dataclass
from typing import Literal, Self

from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.filters.request_log import LoggedRequest, RequestMatcher
from fakecluster.runtime.clock import Timeline
from schedcore.kube.api import ApiError


@dataclass(eq=False)
class Fault:
    """In force until it is used up or removed. As a context manager it is removed at the end of the block."""

    _effect: ApiError | float | Literal["drop", "lose reply"]
    _aim: RequestMatcher
    _times: float
    _spared: int
    hits: int = 0
    """How many requests it has hit."""

    def remove(self) -> None:
        self._times = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.remove()


class Disconnect(Exception):
    """The connection is to be closed without an answer."""


class Injector:
    """The server's side of the faults."""

    def __init__(self, clock: Timeline) -> None:
        self.faults: list[Fault] = []
        self.watches: dict[WatchStream, LoggedRequest] = {}
        self._clock = clock

    async def before(self, request: LoggedRequest) -> bool:
        """Whether the reply is to be lost. Raises ApiError or Disconnect, for a request that must not be served.

        Delays add up. Of the other faults, the oldest that matches is the only one to hit.
        """
        self.faults = [fault for fault in self.faults if fault.hits < fault._times]
        for fault in list(self.faults):
            if fault.hits >= fault._times or not fault._aim.covers(request):
                continue
            if fault._spared:
                fault._spared -= 1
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
