"""Judges a descheduler by the bindings before and after each sweep."""

from conformance.invariants.fit import is_schedulers_turn, scheduler_accepts
from conformance.invariants.objects import Obj, View, key
from conformance.invariants.sweeps import Sweep, sweep_violations
from conformance.runner.audits.audit import Audit
from conformance.runner.failures import Unmet
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Scenario, Step
from conformance.scenario.needs import DEFAULT_THRESHOLD
from schedcore.model.resources import RESOURCE_BINDINGS
from schedcore.model.times import parse_duration


class DeschedulerAudit(Audit):
    def __init__(self, run: ScenarioRun, scenario: Scenario) -> None:
        super().__init__(run, scenario)
        self._members: dict[str, View] = {}
        self._bindings: list[Obj] = []
        self._began = 0.0
        self._rests_at: float | None = None
        """The threshold of the last step, if that was a sweep which left nothing to do."""

    async def before(self, step: Step) -> None:
        async def look() -> None:
            for member in self.scenario.members:
                view = self._members[member] = await self.view(member)
                for pod in filter(is_schedulers_turn, view.live_pods if member not in self.scenario.extended else ()):
                    if any(scheduler_accepts(pod, node, view) for node in view.nodes):  # A real retry takes a while.
                        raise Unmet(step.source, "the cluster comes to rest", f"pod {key(pod)} is yet to be placed")

        if step.action == "deschedule":
            await self.run.eventually(look)
            await self.run.settle(step.source)
            self._bindings, self._began = await self.run.api().list(RESOURCE_BINDINGS), self.run.environment.now()

    async def after(self, step: Step | None) -> None:
        if not (step and step.action == "deschedule"):
            self._rests_at = None
            return
        body, controllers = step.body.value, set(self.scenario.hub_controllers)
        threshold = parse_duration(body.get("threshold", DEFAULT_THRESHOLD))
        excused = {member for how in ("failing", "dead", "slow") for member in body.get(how, ())}
        is_disturbed = bool(step.during or body.get("conflict") or body.get("refuseUpdates"))
        # One failure makes Karmada's descheduler drop all answers. A hub's scheduler may give replicas back at once.
        if is_disturbed or (excused and self.is_core) or controllers != {"propagation", "status"}:
            excused = set(self.scenario.members)
        edges = self._began - threshold, self.run.environment.now() - threshold
        after = await self.run.api().list(RESOURCE_BINDINGS)
        is_repeat = self._rests_at == threshold
        self.report(step, sweep_violations(Sweep(self._bindings, after, self._members, edges, excused, is_repeat)))
        is_clean = not (step.during or body.keys() - {"threshold"})
        self._rests_at = threshold if is_clean else None
