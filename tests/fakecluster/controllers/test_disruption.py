import pytest

from tests.support.objects import deployment, manifest, pod
from tests.support.rest import url
from tests.support.workloads import (
    conditions,
    events,
    job,
    reaches,
    shows,
    tell,
    told,
    workload,
)

COUNTS = ("expectedPods", "desiredHealthy", "currentHealthy", "disruptionsAllowed")


def budget(app="web", **spec):
    spec = {"selector": {"matchLabels": {"app": app}}, **spec}
    return manifest("policy/v1", "PodDisruptionBudget", "guard", {"namespace": "default"}, spec=spec)


def has(kube, *counts, **more):
    return reaches(kube, budget(), **dict(zip(COUNTS, counts, strict=True)), **more)


@pytest.mark.parametrize(
    ("limit", "desired"),
    [
        ({"minAvailable": 2}, 2),
        ({"minAvailable": "50%"}, 3),
        ({"maxUnavailable": 1}, 4),
        ({"maxUnavailable": "50%"}, 2),
    ],
)
def test_the_numbers(cluster, limit, desired):
    cluster.create(deployment(replicas=5), budget(**limit))
    assert conditions(has(cluster, 5, desired, 5, 5 - desired)) == {"DisruptionAllowed": ("True", "SufficientPods")}
    tell(cluster, cluster.list(pod())[0], ready_after="never")
    assert has(cluster, 5, desired, 4, 4 - desired)


def test_an_eviction_uses_up_the_budget_until_the_pod_is_replaced(cluster):
    def evict(pod_name):
        return cluster.call("POST", url(pod(pod_name), "eviction"), manifest("policy/v1", "Eviction", pod_name)).code

    cluster.create(workload("StatefulSet", annotations=told(stop_after="never"), replicas=2), budget(maxUnavailable=1))
    assert has(cluster, 2, 1, 2, 1)
    assert evict("web-0") == 201
    assert conditions(has(cluster, 2, 1, 1, 0, disruptedPods=0)) == {"DisruptionAllowed": ("False", "InsufficientPods")}
    assert evict("web-1") == 429
    tell(cluster, pod("web-0"), stop_after="")
    assert has(cluster, 2, 1, 2, 1)


def test_a_pod_whose_eviction_was_granted_counts_as_gone(cluster):
    cluster.create(workload("StatefulSet", replicas=2), budget(minAvailable=1))
    now = has(cluster, 2, 1, 2, 1)["metadata"]["creationTimestamp"]
    granted = {"web-0": now, "web-1": "2020-01-01T00:00:00Z", "absent": now}
    cluster.patch(budget(), {"status": {"disruptedPods": granted}}, "status")
    assert has(cluster, 2, 1, 1, 0, disruptedPods={"web-0": now})


def test_pods_with_no_controller_have_no_expected_number(cluster):
    cluster.create(budget(maxUnavailable=1))
    assert events(cluster, budget(), "NoPods") == ["No matching pods found"]
    cluster.create(pod(metadata={"labels": {"app": "web"}}))
    assert has(cluster, 0, 0, 1, 0)
    assert "were found to be unmanaged" in events(cluster, budget(), "UnmanagedPods")[0]


def test_a_controller_with_no_scale_allows_nothing(cluster):
    cluster.create(job(told(exit_after="never")), budget("task", maxUnavailable=1))
    failed = shows(cluster, budget(), "DisruptionAllowed", "False", "SyncFailed")
    assert failed["message"] == "jobs.batch does not implement the scale subresource"
