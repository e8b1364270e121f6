"""The search finds each mutant. To spare time, it starts at a history that is known to show it."""

import time

import pytest

from conformance.explore import reductions
from conformance.explore.findings import investigate
from conformance.explore.histories import history
from conformance.explore.trials import Player
from conformance.invariants import BY_SENTENCE
from conformance.runner.audits.extender import PASSES, REFUSES
from conformance.settings import Settings
from tests.conformance.explore_mutants import MUTANTS, first_failure, scope_of

pytestmark = pytest.mark.slow
KNOWN = {
    "summed-pools": (1, 1),
    "stranded-pod": (1, 1),
    "no-lease": (6, 0),
    "stale-estimator": (2, 3),
    "overlapping-networks": (0, 0),
    "fourth-network-unseen": (3, 0),
    "fourth-pool-unseen": (9, 1),
    "deleted-host-stays": (0, 0),
    "deleted-network-stays": (1, 0),
    "pair-of-addresses-lost": (3, 0),
    "bind-holds-nothing": (3, 0),
    "restart-forgets-refused-pods": (1, 11),
    "stale-extender": (3, 0),
    "changed-host-retries-nothing": (3, 1),
    "third-binding-unseen": (2, 7),
    "third-member-unseen": (3, 7),
}
"""The seed, and the number of the history."""
MOST_HISTORIES = 150
"""Another release of Faker draws other histories, and the search then goes on for up to so many."""


@pytest.fixture(scope="module")
def player():
    with Player.of(Settings(timeout=30)) as player:
        yield player


def found(player, monkeypatch, name):
    seed, first = KNOWN[name]
    MUTANTS[name].apply(monkeypatch)
    number, failure = first_failure(player, MUTANTS[name], seed, range(first, first + MOST_HISTORIES), patience=0.5)
    return history(scope_of(seed), number)[1], failure


@pytest.mark.parametrize("name", MUTANTS)
def test_a_mutant_is_found(player, monkeypatch, name):
    _, failure = found(player, monkeypatch, name)
    assert failure.expected in (*BY_SENTENCE, PASSES, REFUSES)


def test_a_finding_is_small_and_passes_once_the_fault_is_cured(player):
    with pytest.MonkeyPatch.context() as monkeypatch:
        drawn, failure = found(player, monkeypatch, "overlapping-networks")
        finding = investigate(player, drawn, failure, 3, time.time() + 1200, lambda smaller: None)
    objects, steps = reductions.size(finding.history)
    assert (finding.is_confirmed, objects <= 10, steps <= 5) == (True, True, True)
    assert player.play(finding.history) is None
