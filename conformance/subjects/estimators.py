"""The members' estimators for one sweep, which also show whom the descheduler asked."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from schedcore.estimator.server import serve_estimator
from schedcore.estimator.unschedulable import FOLLOWED, EstimateError, Estimator
from schedcore.estimator.wire import Question
from schedcore.kube.cache import Cache
from schedcore.kube.client import HttpApi
from schedcore.serving import LOOPBACK


@dataclass
class RunningEstimators:
    addresses: dict[str, str] = field(default_factory=dict)
    answers: dict[str, list[str]] = field(default_factory=dict)
    """What each member that was asked has answered, in words."""


@asynccontextmanager
async def run_estimators(
    members: Mapping[str, HttpApi],
    troubles: Mapping[str, str],
    now: Callable[[], float],
    meanwhile: Callable[[], Awaitable[None]],
) -> AsyncIterator[RunningEstimators]:
    """A member's trouble is `failing`, `dead` or `slow`. `meanwhile` runs before each answer."""
    running, ended = RunningEstimators(), asyncio.Event()

    async def answer(member: str, estimator: Estimator, question: Question) -> int:
        answers = running.answers.setdefault(member, [])
        await meanwhile()
        try:
            if troubles.get(member) == "slow":
                await ended.wait()
            if member in troubles:
                raise EstimateError("too late" if ended.is_set() else "the scenario makes this estimator fail")
            count = estimator.unschedulable_replicas(question)
        except EstimateError as error:
            answers.append(f"error: {error}")
            raise
        answers.append(f"{count} unschedulable")
        return count

    async with AsyncExitStack() as stack:
        for member, api in members.items():
            if troubles.get(member) == "dead":
                unheard = stack.enter_context(socket.socket())  # Bound and not listening, so nobody else can answer.
                unheard.bind((LOOPBACK, 0))
                port = unheard.getsockname()[1]
            else:
                cache = await stack.enter_async_context(Cache(api, FOLLOWED))
                await cache.catch_up()
                server = serve_estimator(partial(answer, member, Estimator(cache, member, now)))
                port = await stack.enter_async_context(server)
            running.addresses[member] = f"{LOOPBACK}:{port}"
        stack.callback(ended.set)
        yield running
