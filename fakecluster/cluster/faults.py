"""`cluster.faults`: breaks the requests of clients on demand."""

import math
from collections.abc import Collection
from datetime import timedelta
from http import HTTPStatus
from typing import Literal, TypedDict, Unpack

from fakecluster.apiserver.filters.faults import Fault, Injector
from fakecluster.apiserver.filters.request_log import RequestMatcher
from fakecluster.apiserver.server import ApiServer
from fakecluster.runtime import loop
from fakecluster.runtime.owner import Owner
from schedcore.kube.api import ApiError
from schedcore.model.times import seconds_of

_REASONS = {410: "Expired", 413: "RequestEntityTooLarge", 422: "Invalid", 500: "InternalError", 504: "Timeout"}
"""Where Kubernetes' name for a code is not HTTP's."""


class Target(TypedDict, total=False):
    """Which requests a fault hits. What is left out matches all, but a fault with no `times` hits once."""

    verb: str | Collection[str] | None
    resource: str | None
    name: str | None
    namespace: str | None
    times: int | None
    """None for every match, until the fault is removed."""
    after: int
    """How many matching requests to spare first."""


class Faults:
    """Thread-safe. A misspelt verb or resource raises ValueError or LookupError."""

    def __init__(self, server: ApiServer, injector: Injector) -> None:
        self._server = server
        self._injector = injector
        self._owner = Owner()

    def fail(
        self, code: int = 500, *, reason: str = "", message: str = "", retry_after: int = 0, **target: Unpack[Target]
    ) -> Fault:
        """Answer with this status, and do nothing else."""
        if not 400 <= code <= 599:
            raise ValueError(f"{code} is no failure; choose a code from 400 to 599")
        phrase = HTTPStatus(code).phrase if code in set(HTTPStatus) else ""
        reason = reason or _REASONS.get(code) or phrase.replace(" ", "")
        details = {"retryAfterSeconds": retry_after} if retry_after else None
        return self._add(ApiError(code, reason, message or "a fault that the test injected", details), target)

    def delay(self, duration: str | float | timedelta, **target: Unpack[Target]) -> Fault:
        """Hold the request for this long on the cluster's clock, and then serve it."""
        return self._add(seconds_of(duration), target)

    def drop(self, **target: Unpack[Target]) -> Fault:
        """Close the connection without serving the request."""
        return self._add("drop", target)

    def lose_reply(self, **target: Unpack[Target]) -> Fault:
        """Serve the request, and then close the connection without answering."""
        return self._add("lose reply", target)

    def outage(self, code: int | None = None) -> Fault:
        """Cut every watch, and until the fault is removed drop every request, or answer it with `code`."""
        fault = self.drop(times=None) if code is None else self.fail(code, times=None)
        self.cut_watches()
        return fault

    def cut_watches(self, resource: str | None = None, namespace: str | None = None) -> int:
        """End the open watches, as a restarting server would, and return how many there were."""
        self._owner.check()
        matcher = RequestMatcher.of(self._server.catalog, None, resource, None, namespace)

        async def cut() -> int:
            chosen = [watch for watch, request in self._injector.watches.items() if matcher.matches(request)]
            for watch in chosen:
                watch.end()
                del self._injector.watches[watch]
            return len(chosen)

        return loop.run(cut())

    def compact(self) -> None:
        """Forget all history, so that a watch or a page from any revision so far gets 410."""
        self._owner.check()

        async def compact() -> None:
            self._server.store.compact()

        loop.run(compact())

    def clear(self) -> None:
        """Remove every fault."""
        self._owner.check()
        for fault in self._injector.faults:
            fault.remove()

    def _add(self, effect: ApiError | float | Literal["drop", "lose reply"], target: Target) -> Fault:
        self._owner.check()
        if unknown := target.keys() - Target.__annotations__.keys():
            raise TypeError(f"a fault has no option {min(unknown)!r}; it has {', '.join(Target.__annotations__)}")
        times, after = target.get("times", 1), target.get("after", 0)
        if (times is not None and times < 1) or after < 0:
            raise ValueError("times must be at least 1, or None, and after at least 0")
        verb, resource = target.get("verb"), target.get("resource")
        matcher = RequestMatcher.of(self._server.catalog, verb, resource, target.get("name"), target.get("namespace"))
        fault = Fault(effect, matcher, times or math.inf, after)

        async def add() -> None:
            self._injector.faults.append(fault)

        loop.run(add())
        return fault
