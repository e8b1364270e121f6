"""Drawing, shrinking and the search, without the command."""

import json
import sys
from pathlib import Path

import pytest

from conformance.explore import findings, reductions
from conformance.explore.histories import history
from conformance.explore.shrinking import Shrinker
from conformance.explore.trials import Player
from conformance.runner.failures import Failure
from conformance.scenario.loader import load
from conformance.scenario.needs import needs
from conformance.scenario.selection import select
from conformance.settings import Dialect, ExtenderSettings, Settings
from conformance.targets.registry import TARGETS
from fakecluster import builders
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.model.objects import key_of
from tests.conformance.explore_mutants import scope_of

FILTER_ONLY = frozenset({"extender", "descheduler", "estimator"})


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("profile", "subject"), [("hardened", None), ("hardened", FILTER_ONLY), ("core", None)])
def test_every_history_is_a_scenario_that_the_target_and_the_subject_can_run(target, profile, subject):
    features = TARGETS[target].features | (subject or scope_of(0).features - TARGETS["fake"].features)
    for number in range(10):
        _, drawn = history(scope_of(1)._replace(profile=profile, features=features), number)
        assert needs(load(Path("explore/history"), [Located.of(drawn, "drawn")])) <= features


def test_no_history_creates_a_pod_or_a_claim_twice():
    kinds = "Pod", "PersistentVolumeClaim"
    for number in range(200):
        _, drawn = history(scope_of(2026, ("pvc-sizing",)), number)
        applied = (each for step in drawn["steps"] for each in step.get("apply", step.get("burst", ())))
        created = [(each["kind"], key_of(each)) for each in applied if each["kind"] in kinds and "spec" in each]
        assert len(created) == len(set(created)), number


def test_a_history_depends_on_its_seed_and_its_number_alone():
    first = history(scope_of(1), 5)
    assert history(scope_of(1), 0) != first != history(scope_of(2), 5)
    assert history(scope_of(1), 5) == first


def test_what_is_left_out_is_not_drawn():
    def text(*without):
        return json.dumps([history(scope_of(1)._replace(without=frozenset(without)), n) for n in range(0, 100, 5)])

    marks = '"restart"', '"outage"', '"lost-reply"', '"replicas": 2', "prompt-retries"
    left = text("restarts", "outages", "faults", "replicas", "prompt-retries")
    assert [(mark in text(), mark in left) for mark in marks] == [(True, False)] * len(marks)


def failure_at_the_end(drawn, expected="no address is held twice"):
    titles = [str(number) for number in range(len(drawn["steps"]) + 1)]
    return Failure("", titles[-1], expected, "something else", titles)


def test_shrinking_keeps_just_what_the_failure_needs():
    histories = (history(scope_of(1), number)[1] for number in range(50))
    drawn = next(each for each in histories if any("race" in step for step in each["steps"]))
    pod = next(step["race"]["pods"][-1] for step in drawn["steps"] if "race" in step)

    def play(candidate):
        return failure_at_the_end(candidate) if pod["metadata"]["name"] in str(candidate) else None

    shrinker = Shrinker(drawn, failure_at_the_end(drawn), play)
    shrinker.run()
    assert reductions.size(shrinker.history) == (1, 1)
    assert shrinker.history["steps"][0]["race"]["pods"][0]["metadata"]["name"] == pod["metadata"]["name"]


@pytest.mark.parametrize(
    ("expected", "may_be_slowness"), [("no address is held twice", False), ("no pod waits that fits", True)]
)
def test_a_failure_that_does_not_come_again_is_not_confirmed(session, expected, may_be_slowness):
    drawn = {"version": 1, "purpose": "p", "profile": "core", "invariants": ["wishes-met"], "steps": [{"age": "1s"}]}
    finding = findings.investigate(Player(session), drawn, failure_at_the_end(drawn, expected), 1, 0, print)
    assert (finding.is_confirmed, finding.may_be_slowness) == (False, may_be_slowness)


@pytest.mark.slow
def test_a_call_of_the_scheduler_that_hangs_is_the_failure_and_can_be_hurried():
    command = sys.executable, str(Path(__file__).with_name("unruly.py")), "hangs-on-web", "{port}"
    extender = ExtenderSettings(Dialect({"filter": "k8s/predicates"}, seconds=600), command)
    drawn = {"version": 1, "purpose": "p", "profile": "core", "invariants": ["no-needless-wait"]}
    drawn |= {"cluster": {"nodes": ["node-a"]}, "steps": [{"apply": [builders.pod("web")]}]}
    with Player.of(Settings(extender=extender, timeout=30, start_timeout=60)) as player:
        failure = player.play(drawn, call_seconds=0.5)
    assert (failure.step, failure.found) == ("step 1 (apply)", "the extender did not answer within 0.5 s")


def test_a_finding_replaces_no_other_file(tmp_path):
    first, second = (findings.Finding({"steps": [number]}, None, True) for number in range(2))
    assert [findings.save(each, tmp_path, "f").name for each in (first, second, first)] == [
        "f.yaml",
        "f-2.yaml",
        "f.yaml",
    ]


POD = "{apiVersion: v1, kind: Pod, metadata: {name: p}}"
BAD = {
    'no invariant "wishes-mett"': "invariants: [wishes-mett]\nsteps: [{age: 1s}]",
    "needs a scenario with members": "invariants: [sweeps-rest]\nsteps: [{age: 1s}]",
    "judges the estimator": "invariants: [wishes-met, stuck-count]\nsteps: [{age: 1s}]",
    "needs the feature bind": "invariants: [no-stranded-pod]\nsteps: [{age: 1s}]",
    "needs the feature faults": "invariants: [wishes-met]\nsteps: [{age: 1s, during: lost-reply}]",
    "which is away": f"steps: [{{filter: {{pod: {POD}}}, during: outage, expect: {{passed: []}}}}]",
    "must be a Pod": "steps: [{expect: {verdicts: [{apiVersion: v1, kind: Node, metadata: {name: a}}]}}]",
    "could never fail": f"steps: [{{burst: [{POD}]}}]",
}


@pytest.mark.parametrize("message", BAD)
def test_a_history_that_could_not_be_judged_is_refused(write_scenario, message):
    with pytest.raises(InputError, match=rf"case.yaml:\d: .*{message}"):
        select([str(write_scenario(BAD[message]))])
