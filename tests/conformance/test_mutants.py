"""The scenarios have teeth: each of these faults in the subject fails the scenario that is there to catch it."""

import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.scenario.selection import select
from schedcore.descheduler import sweep
from schedcore.descheduler.shares import Share
from schedcore.estimator import unschedulable
from schedcore.extender.binder import Binder
from schedcore.inventory.addresses import AddressBook
from schedcore.inventory.networks import Network
from schedcore.inventory.storage import StorageBook
from schedcore.model import pods
from schedcore.model.times import parse_timestamp
from schedcore.predicates import registry
from schedcore.predicates.verdict import FITS


def open_range(self, address):
    return int(self.first) < int(address) < int(self.last)


def no_floor(self, stuck):
    return self.assigned - stuck


def stuck_since_or_at(pod, deadline):
    condition = pods.unschedulable_condition(pod)
    return condition is not None and parse_timestamp(condition["lastTransitionTime"]) <= deadline


MUTANTS = [
    ("network-ip/host-disabled", registry.PREDICATES, "host-status", lambda pod, state: FITS),
    ("network-ip/by-name", registry.PREDICATES, "network", lambda pod, state: FITS),
    ("network-ip/address-range-ends", Network, "__contains__", open_range),
    ("network-ip/by-id", Network, "answers_to", lambda self, name: name == self.name),
    ("network-ip/address-in-use", AddressBook, "hold", lambda self, holder, pod: None),
    ("network-ip/address-freed-by-deletion", AddressBook, "release", lambda self, holder: None),
    ("network-ip/bind-checks-again", Binder, "_admit", lambda self, pod, node: {}),
    ("pvc-sizing/too-large", registry.PREDICATES, "local-volume", lambda pod, state: FITS),
    ("pvc-sizing/earlier-volumes-count", StorageBook, "taken_bytes", lambda self, node, besides=(): 0),
    ("pvc-sizing/marked-claim", StorageBook, "taken_bytes", lambda self, node, besides=(): self.volume_bytes(node)),
    ("replica-eviction/static-weights", sweep, "is_eligible", lambda binding: True),
    ("replica-eviction/ready-floor", Share, "after_removing", no_floor),
    ("replica-eviction/more-stuck-than-replicas", Share, "after_removing", no_floor),
    ("replica-eviction/member-behind", Share, "is_behind", False),
    ("replica-eviction/reported-ready", Share, "is_short", True),
    ("replica-eviction/threshold-edge", unschedulable, "_is_stuck_since_before", stuck_since_or_at),
    ("replica-eviction/terminating-pods", unschedulable, "is_deleting", lambda pod: False),
]


@pytest.mark.parametrize(("name", "holder", "attribute", "fault"), MUTANTS, ids=[mutant[0] for mutant in MUTANTS])
def test_a_mutant_is_caught(session, monkeypatch, name, holder, attribute, fault):
    (scenario,) = select([name])
    session.run(scenario)
    (monkeypatch.setitem if isinstance(holder, dict) else monkeypatch.setattr)(holder, attribute, fault)
    with pytest.raises(ScenarioFailure):
        session.run(scenario)
