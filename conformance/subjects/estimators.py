"""The members' estimators for one sweep, which also show whom the descheduler asked."""

from collections.abc import AsyncIterator, Callable, Collection, Mapping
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
    members: Mapping[str, HttpApi], failing: Collection[str], now: Callable[[], float]
) -> AsyncIterator[RunningEstimators]:
    running = RunningEstimators()

    def answer(member: str, estimator: Estimator, question: Question) -> int:
        answers = running.answers.setdefault(member, [])
        try:
            if member in failing:
                raise EstimateError("the scenario makes this estimator fail")
            count = estimator.unschedulable_replicas(question)
        except EstimateError as error:
            answers.append(f"error: {error}")
            raise
        answers.append(f"{count} unschedulable")
        return count

    async with AsyncExitStack() as stack:
        for member, api in members.items():
            cache = await stack.enter_async_context(Cache(api, FOLLOWED))
            await cache.catch_up()
            server = serve_estimator(partial(answer, member, Estimator(cache, member, now)))
            running.addresses[member] = f"{LOOPBACK}:{await stack.enter_async_context(server)}"
        yield running
