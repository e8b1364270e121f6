"""Runs scenarios one after another on one target."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack
from functools import partial

from conformance.runner import (
    descheduler_steps,
    drain_steps,
    estimator_steps,
    extender_steps,
    protocol_steps,
    racing_steps,
    setup_steps,
)
from conformance.runner.audits import audit_of
from conformance.runner.deployed import DeployedExtender
from conformance.runner.disturbances import disturbed
from conformance.runner.expectations import check_state
from conformance.runner.failures import Failure, ScenarioFailure, Unmet
from conformance.runner.history import History
from conformance.runner.placements import placements
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Scenario, Step
from conformance.scenario.needs import needs
from conformance.subjects.link import Link
from conformance.subjects.relay import Relay
from conformance.subjects.subject import Misbehaved, Subject
from conformance.targets.target import Layout, Target
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj

_ACTIONS: dict[str, Callable[[ScenarioRun, Step], Awaitable[None]]] = {
    "apply": setup_steps.apply,
    "delete": setup_steps.delete,
    "age": setup_steps.age,
    "burst": racing_steps.burst,
    "race": racing_steps.race,
    "schedule": extender_steps.schedule,
    "filter": extender_steps.filter_nodes,
    "prioritize": extender_steps.prioritize,
    "bind": extender_steps.bind,
    "call": protocol_steps.call,
    "drain": drain_steps.drain,
    "deschedule": descheduler_steps.deschedule,
    "estimate": estimator_steps.estimate,
}
_SETTING_UP = "setting up"


class Session:
    """It has an event loop of its own, on which the runner and the subject work. Close it when done."""

    def __init__(self, target: Target, subject: Subject, timeout: float | None = None) -> None:
        self._target = target
        self._subject = subject
        self._timeout = timeout or target.timeout
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._stack = AsyncExitStack()
        self._relays: list[Relay] = []
        self.kubernetes = ""
        """The version that the target's API server gave, once a scenario has had one."""
        self._stack.push_async_callback(target.close)
        self._stack.push_async_callback(subject.close)

    def close(self) -> None:
        with self._loop:
            self._loop.run(self._stack.aclose())

    def missing_features(self, scenario: Scenario) -> list[str]:
        return sorted(needs(scenario) - self._target.features - self._subject.features)

    def plan_for(self, scenarios: Iterable[Scenario]) -> None:
        """Lets the target size its clusters for all that is to come."""
        for scenario in scenarios:
            if not self.missing_features(scenario):
                self._target.plan_for(_layout(scenario, {}, {}))

    def run(
        self,
        scenario: Scenario,
        *,
        patience: float | None = None,
        seconds: float | None = None,
        call_seconds: float | None = None,
    ) -> None:
        """Raises ScenarioFailure for a fault of the subject, InputError for one of the scenario, or Unsupported.

        `patience` replaces the time-out for invariants, and `call_seconds` that for a call to the extender.
        Steps that take more than `seconds` in all raise TimeoutError.
        """
        try:
            self._loop.run(self._run(scenario, patience, seconds, call_seconds))
        except ApiError as error:
            raise scenario.source.error(f"the cluster failed: {error}") from None

    async def _run(
        self, scenario: Scenario, patience: float | None, seconds: float | None, call_seconds: float | None
    ) -> None:
        subject, needed = self._subject, needs(scenario)
        while len(self._relays) < max(len(scenario.members), 1):  # A reused control plane keeps its relay.
            self._relays.append(await self._stack.enter_async_context(Relay.start(subject.dialect)))
        for relay in self._relays:
            relay.seconds = min(relay.dialect.seconds, call_seconds or relay.dialect.seconds)
        first = self._relays[0]
        relays: dict[str | None, Relay] = {
            name: relay
            for name, relay in zip(scenario.members, self._relays, strict=False)
            if name in scenario.extended
        }
        if not scenario.members and needed & {"estimator", "extender"} != {"estimator"}:
            relays[None] = first
        config = first.scheduler_config() if None in relays else {}
        configs = {name: relay.scheduler_config() for name, relay in relays.items() if name}
        async with AsyncExitStack() as stack:
            environment = await stack.enter_async_context(self._target.environment(_layout(scenario, config, configs)))
            self.kubernetes = self.kubernetes or (await environment.main.api.request("GET", "/version"))["gitVersion"]
            link = await stack.enter_async_context(Link.to(environment.main)) if "outages" in needed else None
            extenders = []
            for name, relay in relays.items():
                cluster = environment.members[name] if name else environment.main
                deployed = DeployedExtender(
                    subject, cluster, link.cluster if link else cluster, relay, scenario.predicates
                )
                stack.push_async_callback(deployed.stop)
                await deployed.start()
                extenders.append(deployed)
            sweep = (
                await stack.enter_async_context(subject.descheduler(environment, self._timeout))
                if scenario.members
                else None
            )
            run = ScenarioRun(environment, subject, extenders, sweep, self._timeout, patience, link)
            await stack.enter_async_context(run.estimator_stack)
            async with asyncio.timeout(seconds):
                await _run_steps(run, scenario)


def _layout(scenario: Scenario, config: Obj, member_configs: Mapping[str, Obj]) -> Layout:
    frozen = "frozen-clock" in scenario.features
    manifests = scenario.written(with_offers=True)
    return Layout(config, list(scenario.members), scenario.hub_controllers, frozen, member_configs, manifests)


async def _run_steps(run: ScenarioRun, scenario: Scenario) -> None:
    titles = [f"step {number} ({step.action})" for number, step in enumerate(scenario.steps, start=1)]
    title, at = _SETTING_UP, scenario.source
    history, audit = History(run), audit_of(run, scenario)
    try:
        await history.begin(title)
        await _set_up(run, scenario)
        await audit.after(None)
        for title, step in zip(titles, scenario.steps, strict=True):
            at = step.source
            await history.begin(title, step)
            run.evidence.clear()
            await audit.before(step)
            async with disturbed(run, step):
                if step.action in _ACTIONS:
                    await _ACTIONS[step.action](run, step)
                await run.settle(at)
                if step.during == "outage":
                    await audit.during_outage(step)
            await audit.after(step)
            await run.eventually(partial(check_state, run, step))
            run.previous_action = step.action
        run.check_programs(at)
    except (Unmet, Misbehaved) as seen:
        fault = seen if isinstance(seen, Misbehaved) or seen.final else audit.hang(at) or seen
        seats, save_logs = await placements(run), run.environment.save_logs
        ended = {each.title: str(code) for each in run.subject.programs if (code := each.exit_code()) is not None}
        failure = Failure(
            place=str((fault.at if isinstance(fault, Unmet) else at).place),
            step=title,
            expected=fault.expected,
            found=fault.found,
            steps=[_SETTING_UP, *titles],
            evidence=run.evidence | {"exit codes": ended},
            output={program.title: program.output() for program in run.subject.programs},
            seats=seats,
            logs=await save_logs(scenario.name) if save_logs else "",
            history=await history.moments(),
        )
        raise ScenarioFailure(failure) from None


async def _set_up(run: ScenarioRun, scenario: Scenario) -> None:
    for deployed in run.extenders:
        await deployed.until_started()
    run.check_programs(scenario.source)
    for member, manifests in (*scenario.members.items(), (None, scenario.cluster)):
        await setup_steps.write(run, member, manifests)
    await run.settle(scenario.source)
