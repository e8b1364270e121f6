"""The members' estimators for one sweep, which also show whom the descheduler asked."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from schedcore.estimator import sources
from schedcore.estimator.server import serve_estimator
from schedcore.estimator.unschedulable import EstimateError, Estimator, Unavailable
from schedcore.estimator.wire import Question
from schedcore.kube.api import WatchingApi
from schedcore.kube.informer import Informers
from schedcore.process.serving import LOOPBACK


@dataclass
class Panel:
    estimators: Mapping[str, Estimator]
    troubles: Mapping[str, str]
    """By member: `failing`, `dead` or `slow`."""
    meanwhile: Callable[[], Awaitable[None]]
    """It runs before each answer."""
    answers: dict[str, list[str]] = field(default_factory=dict)
    """What each member that was asked has answered, in words."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    async def answer(self, member: str, question: Question) -> int:
        """Raises EstimateError."""
        answers = self.answers.setdefault(member, [])
        await self.meanwhile()
        if self.troubles.get(member) == "slow":
            answers.append("no answer")
        try:
            await self.suffer(member)
            count = self.estimators[member].unschedulable_replicas(question)
        except EstimateError as error:
            answers.append(f"error: {error}")
            raise
        answers.append(f"{count} unschedulable")
        return count

    async def suffer(self, member: str) -> None:
        """Raises EstimateError if the member has a trouble. A slow one waits until the caller or the sweep ends."""
        if self.troubles.get(member) == "slow":
            await self.ended.wait()
            raise Unavailable("too late")
        if member in self.troubles:
            raise EstimateError("the scenario makes this estimator fail")


class Listener:
    """One estimator's port, which stays its own while it refuses connections. Close it when done."""

    def __init__(self, answer: Callable[[Question], Awaitable[int]]) -> None:
        self._answer = answer
        self._holding = AsyncExitStack()
        self.port = 0
        self.is_listening = False

    async def listen(self) -> None:
        await self.close()
        self.port = await self._holding.enter_async_context(serve_estimator(self._answer, port=self.port))
        self.is_listening = True

    async def refuse(self) -> None:
        await self.close()
        unheard = self._holding.enter_context(socket.socket())  # Bound and not listening, so nobody else can answer.
        unheard.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        unheard.bind((LOOPBACK, self.port))
        self.port = unheard.getsockname()[1]

    async def close(self) -> None:
        self.is_listening = False
        await self._holding.aclose()


@asynccontextmanager
async def convene(
    members: Mapping[str, WatchingApi],
    troubles: Mapping[str, str],
    now: Callable[[], float],
    meanwhile: Callable[[], Awaitable[None]],
) -> AsyncIterator[Panel]:
    async with AsyncExitStack() as stack:
        estimators = {}
        for member, api in members.items():
            informers = await stack.enter_async_context(Informers(api, sources.REQUIRED))
            await informers.synced()
            estimators[member] = Estimator(informers, member, now)
        panel = Panel(estimators, troubles, meanwhile)
        stack.callback(panel.ended.set)
        yield panel
