"""Faults in the descheduler and the estimator, each with the scenario or the test that must catch it."""

import asyncio

import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.scenario.selection import select
from fakecluster.karmada.view import HubView
from schedcore.descheduler import sweep
from schedcore.descheduler.removals import Removal
from schedcore.estimator import inventory
from schedcore.estimator.service import EstimatorService
from tests.conformance.test_quirks import mutate
from tests.schedcore import test_descheduler_service as descheduler
from tests.schedcore import test_estimator_service as estimator
from tests.schedcore.test_descheduler_service import fleet  # noqa: F401 (a fixture)
from tests.schedcore.test_estimator_service import member  # noqa: F401 (a fixture)


def forgets_when_fewer_are_stuck(self, share, still_unschedulable):
    taken = self.previous_replicas - share.assigned
    return taken if still_unschedulable >= taken else 0


def never_forgets(self, share, still_unschedulable):
    return self.previous_replicas - share.assigned


def by_nodes_alone(state, replica, rooms):
    return sum(most for _, most in rooms)


MUTANTS = {
    "keeps-no-record": ("member-behind-unreported", sweep, "with_removals", lambda binding, removals: binding),
    "forgets-early": ("member-behind-unreported", Removal, "lingering", forgets_when_fewer_are_stuck),
    "never-forgets": ("stuck-again", Removal, "lingering", never_forgets),
    "hub-keeps-the-workload-to-itself": ("never-offered-without-addresses", HubView, "template", lambda *_: None),
    "room-ignores-addresses": ("never-offered-without-addresses", inventory, "replicas_within", by_nodes_alone),
}


@pytest.mark.parametrize(("name", "holder", "attribute", "fault"), MUTANTS.values(), ids=MUTANTS)
@pytest.mark.slow
def test_a_mutant_is_caught(session, monkeypatch, name, holder, attribute, fault):
    (scenario,) = select([f"replica-eviction/{name}"])
    session.run(scenario)
    monkeypatch.setattr(holder, attribute, fault)
    with pytest.raises(ScenarioFailure):
        session.run(scenario)


STALE = {
    "answers without its API server": (
        estimator.test_it_gives_no_room_from_what_it_knew_before_an_outage,
        (EstimatorService._check_current, "self._informers.unready()", "None"),
    ),
    "trusts a silent watch": (
        estimator.test_a_watch_that_has_just_gone_silent_gives_no_wrong_count,
        (EstimatorService.unschedulable_replicas, "return sum(", "return len(stuck) or sum("),
    ),
}


@pytest.mark.parametrize(("test", "mutation"), STALE.values(), ids=STALE)
def test_a_stale_estimator_is_caught(request, monkeypatch, test, mutation):
    mutate(monkeypatch, *mutation)
    with pytest.raises((AssertionError, pytest.fail.Exception), match=r"DID NOT RAISE|3 == 1"):
        asyncio.run(test(request.getfixturevalue("member")))


@pytest.mark.slow
def test_a_descheduler_that_does_without_its_lease_is_caught(request):
    fault = "from schedcore.descheduler import service; service.Elector = lambda api, election: None"
    with pytest.raises(AssertionError, match="without its Lease"):
        descheduler.check_it_waits_for_its_lease(request.getfixturevalue("fleet"), fault)
