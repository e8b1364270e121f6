"""A real server's events last an hour too, so these run on the fake alone."""

import pytest

from fakecluster import FakeCluster
from tests.support.objects import manifest, pod
from tests.support.workloads import HOLD, name


def event(name, **metadata):
    return manifest(
        "v1", "Event", name, metadata, involvedObject={"kind": "Pod", "namespace": "default", "name": "web"}
    )


def left(cluster):
    return [name(each) for each in cluster.list("events") if each["involvedObject"]["kind"] == "Pod"]


def test_an_event_goes_an_hour_after_its_last_write_also_in_a_fork(frozen):
    frozen.apply([event("held", **HOLD), event("repeated")])
    frozen.clock.advance("30m")
    frozen.patch("event", "repeated", {"count": 2})
    with frozen.fork() as fork:
        for cluster in (frozen, fork):
            cluster.clock.advance("30m")
            assert left(cluster) == ["held", "repeated"]
            cluster.clock.advance("1m")
            assert left(cluster) == ["repeated"]
            cluster.clock.advance("30m")
            assert left(cluster) == []


def test_a_loaded_event_has_an_hour_from_then(frozen):
    frozen.load(event("late", uid="1", creationTimestamp="2026-06-01T00:00:00Z"))
    frozen.clock.advance("59m")
    assert left(frozen) == ["late"]
    frozen.clock.advance("2m")
    assert left(frozen) == []


def test_a_pod_that_still_waits_still_has_its_event(frozen):
    frozen.apply(pod(requests={"cpu": "100"}))
    for _ in range(18):
        frozen.clock.advance("10m")
        assert [each["reason"] for each in frozen.list("events")] in (["FailedScheduling"] * n for n in (1, 2))


@pytest.mark.parametrize("controllers", ["none", "all,-event-expiry"])
def test_the_switch(controllers):
    with FakeCluster(controllers=controllers, frozen_clock=True) as cluster:
        cluster.apply(event("kept"))
        cluster.clock.advance("1d")
        assert left(cluster) == ["kept"]
