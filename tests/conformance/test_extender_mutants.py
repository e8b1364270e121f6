"""Each fault that the extender is cured of is put back in, and the test that is there to catch it must fail."""

import asyncio
import inspect

import pytest

from schedcore.extender import contention, service
from schedcore.extender.binder import Binder
from schedcore.extender.leadership import Leadership
from schedcore.extender.reservations import Reservations
from schedcore.extender.retries import Retries
from schedcore.extender.verbs import Verbs
from tests.conformance.test_quirks import mutate
from tests.schedcore.extender import test_leadership as leadership
from tests.schedcore.extender import test_readiness as readiness
from tests.schedcore.extender import test_reservations as reservations
from tests.schedcore.extender import test_retries as retries
from tests.schedcore.extender.conftest import cluster  # noqa: F401 (a fixture)

MUTANTS = {
    "no Lease is taken": (
        leadership.test_by_default_only_one_of_two_extenders_binds,
        (service.Extender.__init__, "if election else None", "if False else None"),
    ),
    "binds are not fenced": (
        leadership.test_without_a_lease_the_bind_of_a_killed_process_cannot_land_either,
        (Leadership._fence, "self._needs_address", "lambda pod: False"),
    ),
    "a follower has volumes made": (
        leadership.test_a_follower_sends_no_pod_to_have_volumes_made,
        (Verbs.filter, "self._leadership.require()", "pass"),
    ),
    "a stale extender binds": (
        readiness.test_a_bind_is_given_up_if_a_watch_is_lost_while_it_reads_the_pod,
        (Binder._attempt, "self._leadership.require_fence()", "pass"),
    ),
    "the cause is sent with a status whose body is discarded": (
        readiness.test_while_the_api_server_is_lost,
        (service._failure, "else 200", "else 400"),
    ),
    "nodes outside the sample are forgotten": (
        retries.test_a_pod_is_retried_for_a_node_outside_the_sample_but_not_for_ever,
        (Retries._deserves_retry, "if refusal.sample_size:", "if False:"),
    ),
    "retries never end": (
        retries.test_a_pod_is_retried_for_a_node_outside_the_sample_but_not_for_ever,
        (Retries._deserves_retry, "self._rounds(refusal) < _ROUNDS", "True"),
    ),
    "a pod that has just passed takes no storage": (
        reservations.test_the_filter_waits_for_the_marks_of_a_pod_that_it_has_passed,
        (contention.for_storage, "if each.claims]", "if False]"),
    ),
    "a reservation ends with the first mark": (
        reservations.test_the_first_mark_tells_where_the_other_claims_will_go,
        (Reservations._on_claim, "not (reservation.claims or reservation.network)", "True"),
    ),
    "a pod that has just passed takes no address": (
        reservations.test_no_volume_is_made_where_an_earlier_pod_may_take_the_last_address,
        (Reservations.contested, "if needs.network:", "if False:"),
    ),
    "pods without volumes do not add up": (
        reservations.test_pods_without_volumes_leave_an_address_for_the_pod_whose_volumes_are_being_made,
        (contention.for_addresses, "if each.network]", "if each.network and _ties(needs, each)]"),
    ),
}


@pytest.mark.parametrize("mutant", MUTANTS)
@pytest.mark.slow
def test_a_mutant_is_caught(request, monkeypatch, mutant):
    test, mutation = MUTANTS[mutant]
    fixtures = {name: request.getfixturevalue(name) for name in inspect.signature(test).parameters}
    mutate(monkeypatch, *mutation)
    with pytest.raises(AssertionError):
        asyncio.run(asyncio.wait_for(test(**fixtures), 120))
