"""What led up to a failure: each step with its requests, and the pods on the nodes after it.

A passing scenario pays only for a time and a revision at each step. The rest is looked up when one fails.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from typing import NamedTuple

from conformance.runner.extender_calls import describe
from conformance.runner.failures import Call, Moment
from conformance.runner.placements import placements
from conformance.runner.probe import PREFIX
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Step
from schedcore.kube.api import ApiError, path_of
from schedcore.model.objects import name_of
from schedcore.model.resources import LEASES, NAMESPACES

_MOST_STEPS, _MOST_CALLS, _MOST_NAMES = 50, 40, 6


class _Begun(NamedTuple):
    title: str
    step: Step | None
    at: float
    revisions: dict[str, str]
    """Of each cluster that has nodes, once the step has ended."""


class History:
    def __init__(self, run: ScenarioRun) -> None:
        self._run = run
        self._steps: list[_Begun] = []

    async def begin(self, title: str, step: Step | None = None) -> None:
        for member in (self._run.environment.members or [""]) if self._steps else ():
            with suppress(ApiError):
                listed = await self._run.api(member).request("GET", path_of(NAMESPACES), limit="1")
                self._steps[-1].revisions[member] = listed["metadata"]["resourceVersion"]
        self._steps.append(_Begun(title, step, time.monotonic(), {}))

    async def moments(self) -> list[Moment]:
        """The last one has no pods, since the failure itself has them."""
        shown = self._steps[-_MOST_STEPS:]
        calls = sorted(self._calls(self._steps[0].at), key=itemgetter(0))
        ends = [*(each.at for each in shown[1:]), time.monotonic()]
        moments = []
        for begun, end in zip(shown, ends, strict=True):
            own = [call for at, call in calls if begun.at <= at < end]
            left_out = max(len(own) - _MOST_CALLS, 0)
            seats = await placements(self._run, begun.revisions)
            moments.append(Moment(begun.title, _objects(begun.step), own[left_out:], left_out, seats))
        return moments

    def _calls(self, start: float) -> Iterator[tuple[float, Call]]:
        run = self._run
        for deployed in run.extenders:
            for exchange in deployed.relay.exchanges:
                if described := describe(exchange, deployed.cluster):
                    yield exchange.at, Call(round(exchange.at - start, 4), "extender", *described)
        for write in run.environment.writes():
            if write.resource == LEASES.name or write.name.startswith(PREFIX):
                continue
            what = " ".join(filter(None, (write.verb, write.resource, write.name)))
            what += " (dry run)" if write.is_dry_run else ""
            answer, is_refused = str(write.code or "no answer"), not write.code or write.code >= 400
            yield write.at, Call(round(write.at - start, 4), f"API {write.member}".strip(), what, answer, is_refused)


def _objects(step: Step | None) -> str:
    """What the step is about, in a few words."""
    if step is None:
        return ""
    names = [f"{each.value['kind']} {name_of(each.value)}" for each in step.manifests.get(step.action, ())]
    more = [f"{len(names) - _MOST_NAMES} more"] if len(names) > _MOST_NAMES else []
    return ", ".join(names[:_MOST_NAMES] + more) + (f" in {step.member}" if step.member else "")
