"""`explore_faults` tries a fault at each request. It passes the right retry loops, and fails the wrong ones."""

import counter
import pytest
import submitter

VISITS = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "visits"}, "data": {"count": "0"}}


def wrong(function):
    return pytest.param(function, marks=pytest.mark.xfail(raises=AssertionError, strict=True))


@pytest.mark.parametrize("submit", [submitter.submit, wrong(submitter.submit_with_a_generated_name)])
def test_one_job_is_made(fake_cluster, submit):
    for cluster in fake_cluster.explore_faults():
        submit()
        assert len(cluster.list("jobs")) == 1


@pytest.mark.fake_cluster(manifests=VISITS)
@pytest.mark.parametrize("increment", [counter.increment, wrong(counter.increment_without_reading_again)])
def test_no_update_is_lost(fake_cluster, increment):
    for cluster in fake_cluster.explore_faults(faults="conflict"):
        increment("visits")
        assert cluster.get("cm", "visits")["data"] == {"count": "1"}
