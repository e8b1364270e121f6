"""The members' estimators for one sweep, which also show whom the descheduler asked."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from schedcore.estimator import sources
from schedcore.estimator.unschedulable import EstimateError, Estimator, Unavailable
from schedcore.estimator.wire import Question
from schedcore.kube.client import HttpApi
from schedcore.kube.informer import Informers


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
        """Raises EstimateError. A slow member holds a call until its caller gives up, or the sweep has ended."""
        trouble = self.troubles.get(member)
        if trouble == "dead":
            raise Unavailable("the scenario makes this estimator unreachable")
        answers = self.answers.setdefault(member, [])
        await self.meanwhile()
        if trouble == "slow":
            answers.append("no answer")
            await self.ended.wait()
            raise Unavailable("too late")
        try:
            if trouble:
                raise EstimateError("the scenario makes this estimator fail")
            count = self.estimators[member].unschedulable_replicas(question)
        except EstimateError as error:
            answers.append(f"error: {error}")
            raise
        answers.append(f"{count} unschedulable")
        return count


@asynccontextmanager
async def convene(
    members: Mapping[str, HttpApi],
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
