"""Faults for `conformance explore` to find. Run as a module, it prints how many histories each takes, by seed.

python -m tests.conformance.explore_mutants [NAME]...
"""

import logging
import sys
import time
from typing import NamedTuple

import pytest

from conformance.explore.draws import Scope
from conformance.explore.histories import FAMILIES, history
from conformance.explore.trials import Player
from conformance.settings import Settings
from conformance.subjects.embedded import Schedcore
from conformance.targets.fake import FakeTarget
from schedcore.descheduler.sweep import Descheduler
from schedcore.estimator.service import EstimatorService
from schedcore.extender import contention
from schedcore.extender.binder import Binder
from schedcore.extender.leadership import Leadership
from schedcore.extender.retries import Retries
from schedcore.extender.service import Extender
from schedcore.inventory import address_space, hosts, networks, pools
from schedcore.inventory.catalog import Catalog
from tests.conformance.test_quirks import mutate

NETWORKS, STORAGE, FLEET, ESTIMATOR = FAMILIES
EXTENDER = NETWORKS, STORAGE


class Mutant(NamedTuple):
    families: tuple[str, ...]
    """Those in which it can show."""
    changes: list[tuple]

    def apply(self, monkeypatch):
        for change in self.changes:
            mutate(monkeypatch, *change)


EARLIER_FAULTS = {
    "summed-pools": Mutant((STORAGE,), [(pools.shortage, "len(room.pools) > 1", "False")]),
    "stranded-pod": Mutant((STORAGE,), [(contention.for_storage, "if each.claims]", "if False]")]),
    "no-lease": Mutant(EXTENDER, [(Extender.__init__, "if election else None", "if False else None")]),
    "stale-estimator": Mutant(
        (ESTIMATOR,),
        [
            (EstimatorService._check_current, "self._informers.unready()", "None"),
            (EstimatorService.unschedulable_replicas, "deployment = self", "return len(stuck)\n    deployment = self"),
        ],
    ),
    "overlapping-networks": Mutant(EXTENDER, [(address_space.join_overlapping, "in hosts:", "in ():")]),
}
MISSED_BY_THE_GOLDEN_SCENARIOS = {
    "fourth-network-unseen": Mutant(EXTENDER, [(Catalog.networks_of, "in names if", "in names[:3] if")]),
    "fourth-pool-unseen": Mutant((STORAGE,), [(hosts.Host.parse.__func__, "in spec.storages", "in spec.storages[:3]")]),
    "deleted-host-stays": Mutant(
        EXTENDER, [(Catalog.set_host, "_set(self.hosts", "if obj is None: return\n    _set(self.hosts")]
    ),
    "deleted-network-stays": Mutant(EXTENDER, [(Catalog.set_network, "_set(", "obj and _set(")]),
    "pair-of-addresses-lost": Mutant(EXTENDER, [(networks._bounds, "num_addresses <= 2", "num_addresses <= 1")]),
    "bind-holds-nothing": Mutant(EXTENDER, [(Binder._attempt, "self._state.assume(", "(")]),
    "restart-forgets-refused-pods": Mutant(EXTENDER, [(Retries.run, "self._recall()", "pass")]),
    "stale-extender": Mutant(EXTENDER, [(Leadership.unready, "self._informers.unready() or ", "")]),
    "changed-host-retries-nothing": Mutant(EXTENDER, [(Retries.__init__, "(HOSTS, NETWORKS,", "(NETWORKS,")]),
    "third-binding-unseen": Mutant(
        (FLEET,),
        [
            (
                Descheduler.sweep,
                "await self._api.list(RESOURCE_BINDINGS)",
                "(await self._api.list(RESOURCE_BINDINGS))[:2]",
            )
        ],
    ),
    "third-member-unseen": Mutant(
        (FLEET,), [(Descheduler._attempt, "in shares.shares_of(binding)", "in shares.shares_of(binding)[:2]")]
    ),
}
MUTANTS = EARLIER_FAULTS | MISSED_BY_THE_GOLDEN_SCENARIOS


def scope_of(seed, families=tuple(FAMILIES)):
    return Scope(seed, families, "hardened", FakeTarget.features | Schedcore.features)


def first_failure(player, mutant, seed, numbers, patience=None):
    """The number of the history, and its failure. Histories that the mutant cannot touch are left out."""
    for number in numbers:
        family, drawn = history(scope_of(seed), number)
        if family in mutant.families and (failure := player.play(drawn, patience=patience)):
            return number, failure
    return None


def main(names):
    logging.disable(logging.ERROR)
    with Player.of(Settings()) as player:
        for name in names or MUTANTS:
            with pytest.MonkeyPatch.context() as monkeypatch:
                MUTANTS[name].apply(monkeypatch)
                began = time.process_time()
                found = [first_failure(player, MUTANTS[name], seed, range(120)) for seed in range(10)]
            counts = [each and each[0] + 1 for each in found]
            print(f"{name}: {counts}, in {time.process_time() - began:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
