"""The report of a test that fails in a round of `explore_faults`."""

import pytest

from tests.support.commands import ROOT


@pytest.mark.slow
def test_a_failure_names_its_fault_and_how_to_repeat_it(project):
    output = project(
        """
        from submitter import submit_with_a_generated_name

        def check(rounds):
            for cluster in rounds:
                submit_with_a_generated_name()
                assert len(cluster.list("jobs")) == 1

        def test_all(fake_cluster):
            check(fake_cluster.explore_faults())

        def test_one(fake_cluster):
            check(fake_cluster.explore_faults(only="lost-reply create jobs.batch 1"))

        def test_another_failure(fake_cluster):
            assert fake_cluster.list("jobs")
        """,
        PYTHONPATH=ROOT / "examples/retries",
    )
    notes = [line.removeprefix("E").strip() for line in output.splitlines() if line.startswith("E") and "round" in line]
    request = "create number 1 of jobs.batch (POST /apis/batch/v1/namespaces/default/jobs)"
    assert notes == 2 * [
        f"This round has a lost reply at {request}.",
        'To repeat only this round, call explore_faults(only="lost-reply create jobs.batch 1").',
    ]
    assert output.count("POST /apis/batch/v1/namespaces/default/jobs: no answer") == 2
    assert "3 failed" in output
