import pytest

from tests.support.objects import deployment, manifest, pod
from tests.support.rest import eventually
from tests.support.workloads import (
    REPLICA_SET,
    conditions,
    events,
    gone,
    images,
    name,
    owners,
    pods,
    reaches,
    release,
    shows,
    tell,
    told,
    workload,
)

COUNTS = ("replicas", "updatedReplicas", "readyReplicas", "unavailableReplicas")
NOTE = "deployment.kubernetes.io/"
WEB = deployment()
UNREADY = told(ready_after="never")


def has(kube, *counts):
    reaches(kube, WEB, **dict(zip(COUNTS, counts, strict=True)))
    return eventually(lambda: len(pods(kube)) == counts[0])


def revisions(kube):
    return {int(each["metadata"]["annotations"][f"{NOTE}revision"]): each for each in kube.list(REPLICA_SET)}


def has_sizes(kube, sizes):
    def check():
        assert {number: each["spec"]["replicas"] for number, each in revisions(kube).items()} == sizes
        return True

    return eventually(check)


def test_what_a_deployment_makes(cluster):
    obj = deployment(replicas=2)
    obj["metadata"]["annotations"] = {
        "kubernetes.io/change-cause": "first",
        "kubectl.kubernetes.io/last-applied-configuration": "{}",
    }
    cluster.create(obj)
    progress = shows(cluster, WEB, "Progressing", "True", "NewReplicaSetAvailable")
    (replica_set,) = cluster.list(REPLICA_SET)
    labels = {"app": "web", "pod-template-hash": name(replica_set).removeprefix("web-")}
    assert replica_set["metadata"]["labels"] == replica_set["spec"]["selector"]["matchLabels"] == labels
    assert replica_set["metadata"]["annotations"] == {
        "kubernetes.io/change-cause": "first",
        f"{NOTE}revision": "1",
        f"{NOTE}desired-replicas": "2",
        f"{NOTE}max-replicas": "3",
    }
    assert progress["message"] == f'ReplicaSet "{name(replica_set)}" has successfully progressed.'
    stored = cluster.get(WEB)
    assert (stored["metadata"]["annotations"][f"{NOTE}revision"], stored["metadata"]["generation"]) == ("1", 1)
    assert conditions(stored)["Available"] == ("True", "MinimumReplicasAvailable")
    assert events(cluster, WEB, "ScalingReplicaSet") == [f"Scaled up replica set {name(replica_set)} from 0 to 2"]


@pytest.mark.parametrize("strategy", ["RollingUpdate", "Recreate"])
def test_a_rollout_and_a_rollback(cluster, strategy):
    cluster.create(deployment(strategy={"type": strategy}))
    assert has(cluster, 3, 3, 3, 0)
    release(cluster, WEB, "pause:2")
    assert has_sizes(cluster, {1: 0, 2: 3})
    assert has(cluster, 3, 3, 3, 0)
    assert set(images(cluster).values()) == {"pause:2"}
    release(cluster, WEB, "pause")
    assert has_sizes(cluster, {2: 0, 3: 3})
    assert revisions(cluster)[3]["metadata"]["annotations"][f"{NOTE}revision-history"] == "1"


def test_recreate_waits_until_the_old_pods_have_stopped(cluster):
    cluster.create(workload("Deployment", annotations=told(stop_after="never"), strategy={"type": "Recreate"}))
    assert has(cluster, 1, 1, 1, 0)
    release(cluster, WEB, "pause:2")
    assert reaches(cluster, WEB, replicas=0)
    assert has_sizes(cluster, {1: 0})
    (old,) = cluster.list(pod())
    cluster.delete(old, gracePeriodSeconds=0)
    assert has_sizes(cluster, {1: 0, 2: 1})


def test_a_stuck_rollout_keeps_within_its_limits_and_scales_in_proportion(cluster):
    cluster.create(deployment(replicas=10, strategy={"rollingUpdate": {"maxSurge": 3, "maxUnavailable": 2}}))
    assert has(cluster, 10, 10, 10, 0)
    release(cluster, WEB, "pause:2", UNREADY)
    assert has(cluster, 13, 5, 8, 5)
    cluster.patch(WEB, {"spec": {"replicas": 15}})
    assert has_sizes(cluster, {1: 11, 2: 7})
    assert has(cluster, 18, 7, 11, 7)
    cluster.patch(WEB, {"spec": {"replicas": 0}})
    assert has_sizes(cluster, {1: 0, 2: 0})


def test_unavailable_old_pods_do_not_hold_up_a_rollout(cluster):
    cluster.create(workload("Deployment", annotations=UNREADY, replicas=3))
    assert has(cluster, 3, 3, 0, 3)
    assert shows(cluster, WEB, "Available", "False", "MinimumReplicasUnavailable")
    release(cluster, WEB, "pause:2")
    assert has(cluster, 3, 3, 3, 0)


def test_a_paused_deployment_scales_but_does_not_roll(cluster):
    cluster.create(deployment(replicas=1))
    assert has(cluster, 1, 1, 1, 0)
    cluster.patch(WEB, {"spec": {"paused": True}})
    release(cluster, WEB, "pause:2")
    cluster.patch(WEB, {"spec": {"replicas": 2}})
    assert has(cluster, 2, 0, 2, 0)
    assert shows(cluster, WEB, "Progressing", "Unknown", "DeploymentPaused")
    cluster.patch(WEB, {"spec": {"paused": False}})
    assert has_sizes(cluster, {1: 0, 2: 2})
    assert shows(cluster, WEB, "Progressing", "True", "NewReplicaSetAvailable")


def test_the_history_is_limited(cluster):
    cluster.create(deployment(replicas=1, revisionHistoryLimit=1))
    for image in ("pause:2", "pause:3"):
        assert has(cluster, 1, 1, 1, 0)
        release(cluster, WEB, image)
    assert has_sizes(cluster, {2: 0, 3: 1})


def test_a_rollout_that_gets_no_further_times_out(cluster):
    cluster.create(workload("Deployment", annotations=UNREADY, progressDeadlineSeconds=1))
    timed_out = shows(cluster, WEB, "Progressing", "False", "ProgressDeadlineExceeded")
    assert timed_out["message"] == f'ReplicaSet "{name(revisions(cluster)[1])}" has timed out progressing.'
    tell(cluster, cluster.list(pod())[0], ready_after="")
    assert shows(cluster, WEB, "Progressing", "True", "NewReplicaSetAvailable")


def test_pods_that_are_refused_show_as_a_failure(cluster):
    cluster.create(workload("Deployment", pod_spec={"priorityClassName": "late"}))
    assert "no PriorityClass with name late" in shows(cluster, WEB, "ReplicaFailure", "True", "FailedCreate")["message"]
    assert events(cluster, revisions(cluster)[1], "FailedCreate")[0].startswith("Error creating: pods ")
    cluster.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "late", value=1))
    assert has(cluster, 1, 1, 1, 0)
    assert eventually(lambda: "ReplicaFailure" not in conditions(cluster.get(WEB)))


def test_a_new_deployment_adopts_what_its_namesake_left(cluster):
    cluster.create(deployment(replicas=2))
    assert has(cluster, 2, 2, 2, 0)
    before = pods(cluster).keys()
    cluster.delete(WEB, propagationPolicy="Orphan")
    assert gone(cluster, WEB)
    cluster.create(deployment(replicas=2))
    assert has(cluster, 2, 2, 2, 0)
    assert (pods(cluster).keys(), owners(revisions(cluster)[1])) == (before, [("Deployment", "web")])


def test_a_taken_name_counts_as_a_collision(cluster):
    cluster.create(deployment(replicas=0))
    assert has_sizes(cluster, {1: 0})
    cluster.patch(revisions(cluster)[1], {"spec": {"template": {"metadata": {"labels": {"edited": "yes"}}}}})
    assert has_sizes(cluster, {1: 0, 2: 0})
    assert reaches(cluster, WEB, collisionCount=1)


def test_a_pod_is_available_after_min_ready_seconds(frozen):
    frozen.apply(deployment(minReadySeconds=30))
    frozen.clock.advance(29)
    status = frozen.get("deployment", "web")["status"]
    assert (status["readyReplicas"], status.get("availableReplicas")) == (3, None)
    frozen.clock.advance(1)
    assert frozen.get("deployment", "web")["status"]["availableReplicas"] == 3


def test_the_deadline_counts_from_the_last_progress(frozen):
    frozen.apply(workload("Deployment", annotations=UNREADY, replicas=2))
    frozen.clock.advance("9m")
    frozen.kubelet.pod(name(frozen.list("pods")[0])).recover()
    frozen.clock.advance("9m59s")
    assert conditions(frozen.get("deployment", "web"))["Progressing"] == ("True", "ReplicaSetUpdated")
    frozen.clock.advance(2)
    assert conditions(frozen.get("deployment", "web"))["Progressing"] == ("False", "ProgressDeadlineExceeded")
