"""Runs scenarios one after another on one target."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial

from conformance.runner import descheduler_steps, drain_steps, extender_steps, setup_steps
from conformance.runner.expectations import check_state
from conformance.runner.failures import ScenarioFailure, Unmet
from conformance.runner.play import Play
from conformance.scenario.model import Scenario, Step
from conformance.subjects.relay import Relay
from conformance.subjects.subject import Subject
from conformance.targets.target import Layout, Target
from schedcore.kube.api import ApiError

_ACTIONS: dict[str, Callable[[Play, Step], Awaitable[None]]] = {
    "apply": setup_steps.apply,
    "delete": setup_steps.delete,
    "age": setup_steps.age,
    "schedule": extender_steps.schedule,
    "filter": extender_steps.filter_nodes,
    "prioritize": extender_steps.prioritize,
    "bind": extender_steps.bind,
    "drain": drain_steps.drain,
    "deschedule": descheduler_steps.deschedule,
}


class Session:
    """It has an event loop of its own, on which the runner and the subject work. Close it when done."""

    def __init__(self, target: Target, subject: Subject, patience: float | None = None) -> None:
        self._target = target
        self._subject = subject
        self._patience = patience or target.patience
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._stack = AsyncExitStack()
        self._relays: list[Relay] = []
        self._stack.push_async_callback(target.close)

    def close(self) -> None:
        with self._loop:
            self._loop.run(self._stack.aclose())

    def missing_features(self, scenario: Scenario) -> list[str]:
        return sorted(scenario.features - self._target.features - self._subject.features)

    def run(self, scenario: Scenario) -> None:
        """Raises ScenarioFailure if the subject is at fault, and InputError if the scenario or the set-up is."""
        try:
            self._loop.run(self._run(scenario))
        except ApiError as error:
            raise scenario.source.error(f"the cluster failed: {error}") from None

    async def _run(self, scenario: Scenario) -> None:
        while len(self._relays) < max(len(scenario.extended), 1):  # A plane that is kept goes on calling its relay.
            self._relays.append(await self._stack.enter_async_context(Relay.start()))
        first, of_members = self._relays[0], dict(zip(scenario.extended, self._relays, strict=False))
        configs = {name: relay.scheduler_config() for name, relay in of_members.items()}
        frozen = "frozen-clock" in scenario.features
        layout = Layout(first.scheduler_config(), list(scenario.members), scenario.hub_controllers, frozen, configs)
        async with AsyncExitStack() as stack:
            stage = await stack.enter_async_context(self._target.stage(layout))
            served = [(stage.members[name], relay) for name, relay in of_members.items()]
            extenders = []
            for api, relay in served if scenario.members else [(stage.main, first)]:
                extenders.append(await stack.enter_async_context(self._subject.extender(api, scenario.predicates)))
                stack.enter_context(relay.to(extenders[-1].urls))
            await _play(Play(stage, self._subject, first, extenders, self._patience), scenario)


async def _play(play: Play, scenario: Scenario) -> None:
    title = "setting up"
    try:
        for member, manifests in (*scenario.members.items(), (None, scenario.cluster)):
            await setup_steps.write(play, member, manifests)
        await play.settle(scenario.source)
        for number, step in enumerate(scenario.steps, start=1):
            title = f"step {number} ({step.action})"
            play.evidence.clear()
            if step.action in _ACTIONS:
                await _ACTIONS[step.action](play, step)
            await play.settle(step.source)
            await play.eventually(partial(check_state, play, step))
    except Unmet as unmet:
        raise ScenarioFailure(unmet, title, play.evidence) from None
