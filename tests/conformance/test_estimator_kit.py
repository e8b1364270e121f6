"""Faults that the estimator family must catch, and faults that a foreign descheduler once got away with."""

import shlex

import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.scenario.selection import select
from conformance.settings import Settings
from conformance.subjects import sweeps
from schedcore.errors import InputError
from schedcore.estimator import inventory, quota
from schedcore.estimator.available import Room
from schedcore.estimator.nodes import Nodes
from schedcore.estimator.unschedulable import Estimator
from schedcore.kube.informer import Informers
from tests.conformance.test_quirks import mutate
from tests.conformance.test_subjects import DESCHEDULER, UNRULY, failure_of, report, statuses
from tests.support.commands import command

MUTANTS = {
    "ignores the pods on a node": ("follows-pods", Nodes._times, "- used", ""),
    "ignores taints": ("taints", Nodes.admitting, "taints.prepare, ", ""),
    "counts a host in maintenance": ("host-out-of-service", Nodes.admitting, "in_service(node).fits", "True"),
    "ignores what a quota has used": ("quota", quota._left, "used.get(name, 0)", "0"),
    "ignores assumed workloads": ("assumed-workloads", Room.for_sets, "in demand.assumed", "in ()"),
    "charges them to any quota": ("assumed-and-quota", Room.for_sets, "assumed.namespace == namespace", "True"),
    "counts an address for each host": ("free-addresses", inventory._addressed, "pool.free - gone", "pool.free"),
    "makes room for one volume": ("local-storage", inventory._Storage._new_volumes_for, " * replicas", ""),
    "ignores the threshold": ("stuck-replicas", Estimator.stuck_pods, "max(question.threshold, 0)", "-9"),
    "lists once and never watches": ("follows-nodes", Informers._watch, 'kind != "BOOKMARK"', "False"),
}


@pytest.mark.parametrize("mutant", MUTANTS)
def test_a_mutant_is_caught(session, monkeypatch, mutant):
    name, *mutation = MUTANTS[mutant]
    mutate(monkeypatch, *mutation)
    with pytest.raises(ScenarioFailure, match="the estimator answers"):
        session.run(select([f"estimator/{name}"])[0])


@pytest.mark.slow
def test_our_own_estimator_command(tmp_path):
    flags = "--kubeconfig={kubeconfig}", "--cluster-name={cluster}", "--server-port={port}"
    line = command("schedcore", "estimator", *flags, "--health-probe-bind-address=0", "--metrics-bind-address=0")
    options = "--estimator-command", shlex.join(line), "--timeout=30", "--start-timeout=60"
    found = report(tmp_path, "estimator/fixed-address", "network-ip/by-id", *options)
    assert statuses(found) == {"estimator/fixed-address": "passed", "network-ip/by-id": "skipped"}


@pytest.mark.parametrize(("way", "found"), [("exits", "it exited with code 3"), ("never-listens", "UNAVAILABLE")])
@pytest.mark.slow
def test_an_estimator_that_does_not_serve_fails_even_where_an_error_is_expected(way, found):
    settings = Settings(estimator=(*UNRULY, way, "{port}"), start_timeout=60 if way == "exits" else 0.2)
    assert found in failure_of("estimator/wrong-cluster", settings).found


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{estimate: {}, expect: {count: 1}}", "asks exactly one of: available, sets, unschedulable"),
        ("{estimate: {available: {}}, expect: {pods: [{ready: 0, unschedulable: 0}]}}", "one of: count, error"),
        ("{estimate: {unschedulable: soon}, expect: {count: 1}}", "is not a duration"),
        ("{estimate: {unschedulable: 1m, assumed: []}, expect: {count: 1}}", "have no effect on stuck replicas"),
        ("{estimate: {available: {nodeClaim: {toleration: []}}}, expect: {count: 1}}", 'unknown key "toleration"'),
    ],
)
def test_a_faulty_step(write_scenario, step, message):
    with pytest.raises(InputError, match=f"case.yaml:4: .*{message}"):
        select([str(write_scenario(f"steps: [{step}]"))])


ALL_OR_NOTHING = """
from schedcore.descheduler import sweep
from schedcore.estimator.unschedulable import EstimateError
count = sweep.Descheduler._count
async def give_up_on_the_binding(*arguments):
    try:
        return await count(*arguments)
    except EstimateError as error:
        raise ValueError(error)
sweep.Descheduler._count = give_up_on_the_binding
"""
WAITS_FOR_A_CONNECTION = """
import functools, grpc._channel
call = grpc._channel._UnaryUnaryMultiCallable
call.future = functools.partialmethod(call.future, wait_for_ready=True)
"""


def descheduler(fault, timeout, start_timeout=60):
    program = command("schedcore", *DESCHEDULER, f"--scheduler-estimator-timeout={timeout}", prelude=fault)
    return Settings(descheduler=tuple(program), start_timeout=start_timeout)


@pytest.mark.slow
def test_a_descheduler_that_one_hanging_estimator_stops_is_caught():
    """Karmada's is one: an error of one member discards the answers of the others."""
    failure = failure_of("replica-eviction/estimator-slow", descheduler(ALL_OR_NOTHING, "500ms"), timeout=1)
    assert (failure.step, failure.found) == ("step 3 (deschedule)", '{"east": 4, "west": 4}')


@pytest.mark.slow
def test_a_descheduler_that_waits_for_a_dead_estimator_is_caught(monkeypatch):
    monkeypatch.setattr(sweeps, "_SLOW_SECONDS", 0)
    settings = descheduler(WAITS_FOR_A_CONNECTION, "1h", start_timeout=2)
    failure = failure_of("replica-eviction/estimator-dead", settings, timeout=1)
    assert (failure.step, "the descheduler sweeps" in failure.expected) == ("step 3 (deschedule)", True)
