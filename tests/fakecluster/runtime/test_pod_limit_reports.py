"""Where a user learns of the pod limit."""

import json
import sys

import pytest

from fakecluster import FakeFleet
from schedcore.errors import InputError
from tests.support.commands import read_until, run, running
from tests.support.workloads import workload

MESSAGE = "Deployment default/web wants 5,000,000 pods, and fakecluster's limit is 200,000"


@pytest.fixture
def huge_file(tmp_path):
    path = tmp_path / "web.json"
    path.write_text(json.dumps(workload("Deployment", replicas=5_000_000)))
    return path


def test_settle_raises_for_as_long_as_the_limit_is_exceeded(frozen, huge_file):
    frozen.apply(huge_file)
    for wait in (frozen.settle, frozen.settle, lambda: frozen.clock.advance("1h")):
        with pytest.raises(InputError, match=MESSAGE):
            wait()
    frozen.apply(workload("Deployment", replicas=2))
    frozen.settle()
    assert len(frozen.list("pods")) == 2


def test_the_members_of_a_fleet_share_the_limit():
    with FakeFleet(frozen_clock=True) as fleet:
        members = [fleet.add_member(name) for name in "abc"]
        fleet.hub.apply(workload("Deployment", replicas=3))
        fleet.propagate("web", {"a": 1, "b": 1, "c": 1})
        fleet.hub.apply(workload("Deployment", replicas=450_000))
        with pytest.raises(InputError, match="default/web wants 150,000 pods, all workloads want 450,000"):
            fleet.settle()
        assert [len(member.list("pods")) for member in members] == [1, 1, 1]
        fleet.hub.apply(workload("Deployment", replicas=6))
        fleet.settle()
        assert [len(member.list("pods")) for member in members] == [2, 2, 2]


def test_a_member_that_is_removed_no_longer_counts(huge_file):
    with FakeFleet(frozen_clock=True) as fleet:
        fleet.add_member("a").apply(huge_file)
        with pytest.raises(InputError, match=MESSAGE):
            fleet.remove_member("a")  # It settles while the member is still there.
        fleet.settle()


@pytest.mark.slow
def test_run_does_not_start_its_command(huge_file):
    result = run("fakecluster", "run", "--load", huge_file, sys.executable, "-c", "print('started')")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"Error: {MESSAGE}" in result.stderr


@pytest.mark.slow
def test_serve_says_so_and_serves(huge_file, tmp_path):
    with running("fakecluster", "serve", "--kubeconfig", tmp_path / "kubeconfig", "--load", huge_file) as process:
        read_until(process, MESSAGE)
        read_until(process, "Ready")
