"""What the audits have in common."""

from collections.abc import Iterable

from conformance.invariants import INVARIANTS, Violation
from conformance.invariants.objects import View
from conformance.runner.audits.views import view_of
from conformance.runner.failures import Unmet
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Scenario, Step
from schedcore.files.documents import Located


class Audit:
    """This one checks nothing, for a scenario without invariants."""

    def __init__(self, run: ScenarioRun, scenario: Scenario) -> None:
        self.run = run
        self.scenario = scenario
        self.is_core = scenario.profile == "core"
        self._kinds = {manifest["kind"] for manifests in scenario.written().values() for manifest in manifests}

    async def before(self, step: Step) -> None:
        pass

    async def during_outage(self, step: Step) -> None:
        """The step has taken effect, and the subject cannot know. It may give an error, but no wrong answer."""

    async def after(self, step: Step | None) -> None:
        """None stands for the setting up. Raises Unmet."""

    def hang(self, at: Located) -> Unmet | None:
        """A call of the present step that the subject never answered, which is the cause of whatever else is amiss."""
        return None

    async def view(self, member: str | None = None) -> View:
        return await view_of(self.run.api(member), self._kinds)

    def report(self, step: Step | None, violations: Iterable[Violation]) -> None:
        """Raises Unmet for the first that the scenario cares about."""
        for name, found in violations:
            if name in self.scenario.invariants:
                at = step.source if step else self.scenario.source["invariants"]
                raise Unmet(at, INVARIANTS[name].sentence, found, final=not INVARIANTS[name].is_awaited)
