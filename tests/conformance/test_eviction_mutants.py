"""Faults in what a descheduler remembers, each with the scenario that must catch it."""

import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.scenario.selection import select
from schedcore.descheduler import sweep
from schedcore.descheduler.removals import Removal


def forgets_when_fewer_are_stuck(self, share, still_unschedulable):
    taken = self.previous_replicas - share.assigned
    return taken if still_unschedulable >= taken else 0


def never_forgets(self, share, still_unschedulable):
    return self.previous_replicas - share.assigned


MUTANTS = {
    "keeps-no-record": ("member-behind-unreported", sweep, "with_removals", lambda binding, removals: binding),
    "forgets-early": ("member-behind-unreported", Removal, "lingering", forgets_when_fewer_are_stuck),
    "never-forgets": ("stuck-again", Removal, "lingering", never_forgets),
}


@pytest.mark.parametrize(("name", "holder", "attribute", "fault"), MUTANTS.values(), ids=MUTANTS)
def test_a_mutant_is_caught(session, monkeypatch, name, holder, attribute, fault):
    (scenario,) = select([f"replica-eviction/{name}"])
    session.run(scenario)
    monkeypatch.setattr(holder, attribute, fault)
    with pytest.raises(ScenarioFailure):
        session.run(scenario)
