"""The scenarios have teeth: each of these faults in the subject fails the scenario that is there to catch it."""

import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.scenario.selection import select
from schedcore.descheduler import sweep
from schedcore.descheduler.shares import Share
from schedcore.drain import rules, utilization
from schedcore.estimator import unschedulable
from schedcore.extender.binder import Binder
from schedcore.extender.requests import PreemptRequest
from schedcore.extender.verbs import Verbs
from schedcore.inventory.addresses import AddressBook
from schedcore.inventory.networks import Network
from schedcore.inventory.storage import StorageBook
from schedcore.kube.events import Recorder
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


async def keep_every_candidate(self, body):
    request = PreemptRequest.decode(body)
    return request.reply(request.victims)


def of_no_pods(node, cases, options, measure=utilization.measure):
    return measure(node, (), options)


async def record_nothing(self, *event):
    pass


DRAIN_RULES = {
    "custom-controller": "replicated",
    "daemon-set-pods": "daemon",
    "finished-pods": "finished",
    "force": "replicated",
    "harmless-local-storage": "local-storage",
    "local-storage": "local-storage",
    "long-terminating": "overdue",
    "minimum-replicas": "owner",
    "mirror-pods": "mirror",
    "not-safe-to-evict": "not-safe",
    "on-completion": "on-completion",
    "owner-is-gone": "owner",
    "safe-to-evict": "safe",
    "system-pod-with-a-budget": "system",
    "system-pods": "system",
    "unreadable-owner": "owner",
}

MUTANTS = [
    *((each.name, registry.PREDICATES, each.predicates[0], lambda pod, state: FITS) for each in select(["node-fit"])),
    *((f"drain/{name}", rules.RULES, rule, lambda case: None) for name, rule in DRAIN_RULES.items()),
    ("drain/room-elsewhere", registry.SCHEDULER, "resources", lambda pod, state: FITS),
    ("drain/inventory-elsewhere", registry.PREDICATES, "network", lambda pod, state: FITS),
    ("drain/replicated-pods-move", rules.Case, "owner_kind", ""),
    *(
        (f"drain/utilization{suffix}", utilization, "measure", of_no_pods)
        for suffix in ("", "-of-gpus", "-at-the-threshold")
    ),
    ("drain/utilization-without-daemons", rules.Case, "is_daemon", False),
    ("network-ip/host-disabled", registry.PREDICATES, "host-status", lambda pod, state: FITS),
    ("network-ip/by-name", registry.PREDICATES, "network", lambda pod, state: FITS),
    ("network-ip/address-range-ends", Network, "__contains__", open_range),
    ("network-ip/by-id", Network, "answers_to", lambda self, name: name == self.name),
    ("network-ip/address-in-use", AddressBook, "hold", lambda self, holder, pod: None),
    ("network-ip/address-freed-by-deletion", AddressBook, "release", lambda self, holder: None),
    ("network-ip/bind-checks-again", Binder, "_admit", lambda self, pod, node: {}),
    ("network-ip/no-victim-without-an-address", Verbs, "preempt", keep_every_candidate),
    ("pvc-sizing/too-large", registry.PREDICATES, "local-volume", lambda pod, state: FITS),
    ("pvc-sizing/earlier-volumes-count", StorageBook, "_size_of", lambda self, volume: 0),
    ("pvc-sizing/marked-claim", StorageBook, "_is_due", lambda self, claim: False),
    ("replica-eviction/static-weights", sweep, "is_eligible", lambda binding: True),
    ("replica-eviction/conflict", sweep, "_ATTEMPTS", 1),
    ("replica-eviction/failed-update", Recorder, "warning", record_nothing),
    ("replica-eviction/moves-to-free-addresses", registry.PREDICATES, "network", lambda pod, state: FITS),
    ("replica-eviction/ready-floor", Share, "after_removing", no_floor),
    ("replica-eviction/more-stuck-than-replicas", Share, "after_removing", no_floor),
    ("replica-eviction/member-behind", Share, "is_behind", False),
    ("replica-eviction/reported-ready", Share, "is_short", True),
    ("replica-eviction/threshold-edge", unschedulable, "_is_stuck_since_before", stuck_since_or_at),
    ("replica-eviction/terminating-pods", unschedulable, "is_deleting", lambda pod: False),
]


@pytest.mark.parametrize(("name", "holder", "attribute", "fault"), MUTANTS, ids=[mutant[0] for mutant in MUTANTS])
@pytest.mark.slow
def test_a_mutant_is_caught(session, monkeypatch, name, holder, attribute, fault):
    (scenario,) = select([name])
    session.run(scenario)
    (monkeypatch.setitem if isinstance(holder, dict) else monkeypatch.setattr)(holder, attribute, fault)
    with pytest.raises(ScenarioFailure):
        session.run(scenario)
