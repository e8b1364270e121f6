"""Each of these faults in the prediction of a drain fails the scenario that is there to catch it."""

import pytest

from schedcore.admission import arrival
from schedcore.drain import budgets, owners, plan, utilization
from schedcore.drain.budgets import Budgets
from schedcore.drain.scheduling import Scheduler
from schedcore.drain.simulation import Simulation
from schedcore.model.objects import dig
from tests.conformance import test_mutants


def first_budget(pod, state, covering=budgets.covering):
    return covering(pod, state)[:1]


def with_a_selector(pod, state, covering=budgets.covering):
    return [budget for budget in covering(pod, state) if dig(budget, "spec", "selector")]


def unless_safe(case, outcome, is_evicted=plan._is_evicted):
    return is_evicted(case, outcome) and case.annotation("safe-to-evict") != "true"


def by_kind_alone(api_version, kind, resource_of=owners.resource_of):
    return resource_of("", kind)


def as_if_removed(node, cordoned=arrival.cordoned):
    return cordoned(node) | {"metadata": node["metadata"] | {"labels": {}}}


MUTANTS = [
    ("budget", Budgets, "refusal", lambda self, pod: None),
    ("budget", Budgets, "gain", lambda self, pod: None),
    ("budget-needs-a-replacement", Budgets, "lose", lambda self, pod: None),
    ("budget-outranks-safe-to-evict", plan, "_is_evicted", unless_safe),
    ("budget-selectors", budgets, "covering", with_a_selector),
    ("two-budgets", budgets, "covering", first_budget),
    ("unready-pod-under-a-budget", budgets, "is_ready", lambda pod: True),
    ("hard-spread", arrival, "cordoned", as_if_removed),
    ("hard-spread", arrival, "_tainted", lambda node, key: node),
    ("ephemeral-volume", Simulation, "_renew_ephemeral_claims", lambda self, old, new: new),
    ("preemption", Scheduler, "choose_or_preempt", Scheduler.choose),
    ("owner-of-another-group", owners, "resource_of", by_kind_alone),
    ("scale-down-disabled", utilization, "annotations_of", lambda node: {}),
]


@pytest.mark.parametrize(
    ("name", "holder", "attribute", "fault"), MUTANTS, ids=[f"{each[0]}-{each[2]}" for each in MUTANTS]
)
@pytest.mark.slow
def test_a_mutant_is_caught(session, monkeypatch, name, holder, attribute, fault):
    test_mutants.test_a_mutant_is_caught(session, monkeypatch, f"drain/{name}", holder, attribute, fault)
