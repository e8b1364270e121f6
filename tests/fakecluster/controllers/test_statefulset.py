import pytest

from tests.support.objects import claim, pod, storage_class
from tests.support.rest import STRATEGIC, eventually
from tests.support.workloads import (
    REVISION,
    events,
    images,
    name,
    pods,
    reaches,
    release,
    tell,
    told,
    workload,
)

DB = workload("StatefulSet", "db")
UNREADY = told(ready_after="never")


def stateful_set(replicas=3, **spec):
    return workload("StatefulSet", "db", replicas=replicas, serviceName="peers", **spec)


def with_claims(replicas, **policy):
    templates = [{"metadata": {"name": "data"}, "spec": claim()["spec"]}]
    return stateful_set(replicas, volumeClaimTemplates=templates, persistentVolumeClaimRetentionPolicy=policy)


def has_claims(kube, *names):
    return eventually(lambda: tuple(map(name, kube.list(claim()))) == names)


def runs(kube, *wanted):
    eventually(lambda: list(images(kube).values()) == list(wanted))
    return reaches(kube, DB, readyReplicas=len(wanted))


def test_the_identity_of_a_member(cluster):
    cluster.create(storage_class(mode="Immediate"), with_claims(1))
    status = reaches(cluster, DB, replicas=1, availableReplicas=1, currentReplicas=1, updatedReplicas=1)["status"]
    (revision,), member = cluster.list(REVISION), cluster.get(pod("db-0"))
    assert status["currentRevision"] == status["updateRevision"] == name(revision)
    assert revision["metadata"]["labels"] == {"app": "db", "controller.kubernetes.io/hash": name(revision)[3:]}
    assert member["metadata"]["labels"] == {
        "app": "db",
        "controller-revision-hash": name(revision),
        "statefulset.kubernetes.io/pod-name": "db-0",
        "apps.kubernetes.io/pod-index": "0",
    }
    assert (member["spec"]["hostname"], member["spec"]["subdomain"]) == ("db-0", "peers")
    assert member["spec"]["volumes"][0] == {"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}}
    assert cluster.get(claim("data-db-0"))["metadata"]["labels"] == {"app": "db"}
    eventually(lambda: len(events(cluster, DB, "SuccessfulCreate")) == 2)
    assert sorted(events(cluster, DB, "SuccessfulCreate")) == [
        "create Claim data-db-0 Pod db-0 in StatefulSet db success",
        "create Pod db-0 in StatefulSet db successful",
    ]


def test_members_come_and_go_in_order(cluster):
    cluster.create(stateful_set(annotations=UNREADY | told(stop_after="never")))
    for count in (1, 2, 3):
        assert reaches(cluster, DB, replicas=count, readyReplicas=count - 1)
        assert len(pods(cluster)) == count
        tell(cluster, pod(f"db-{count - 1}"), ready_after="")
    assert reaches(cluster, DB, readyReplicas=3)
    cluster.patch(DB, {"spec": {"replicas": 1}})
    for count in (3, 2):
        assert reaches(cluster, DB, replicas=count, currentReplicas=count - 1)
        assert [key for key, each in pods(cluster).items() if "deletionTimestamp" in each["metadata"]] == [
            f"db-{count - 1}"
        ]
        tell(cluster, pod(f"db-{count - 1}"), stop_after="")
    assert reaches(cluster, DB, replicas=1)


def test_parallel_members_do_not_wait_and_may_start_at_any_number(cluster):
    cluster.create(stateful_set(annotations=UNREADY, podManagementPolicy="Parallel", ordinals={"start": 5}))
    assert eventually(lambda: list(pods(cluster)) == ["db-5", "db-6", "db-7"])
    cluster.patch(DB, {"spec": {"ordinals": {"start": 7}}})
    assert eventually(lambda: list(pods(cluster)) == ["db-7", "db-8", "db-9"])


def test_a_failed_member_is_made_again(cluster):
    cluster.create(stateful_set(1))
    assert runs(cluster, "pause")
    first = cluster.get(pod("db-0"))["metadata"]["uid"]
    tell(cluster, pod("db-0"), exit_code=1, restart="never")
    assert eventually(lambda: cluster.get(pod("db-0"))["metadata"]["uid"] != first)
    assert runs(cluster, "pause")


def test_a_partition_holds_back_the_lower_members(cluster):
    cluster.create(stateful_set(updateStrategy={"rollingUpdate": {"partition": 1}}))
    assert runs(cluster, "pause", "pause", "pause")
    release(cluster, DB, "new")
    assert runs(cluster, "pause", "new", "new")
    first = cluster.delete(pod("db-0"))["metadata"]["uid"]
    eventually(lambda: cluster.get(pod("db-0"))["metadata"]["uid"] != first)
    assert runs(cluster, "pause", "new", "new")
    assert reaches(cluster, DB, currentReplicas=1, updatedReplicas=2)
    cluster.patch(DB, {"spec": {"updateStrategy": {"rollingUpdate": {"partition": 0}}}})
    status = reaches(cluster, DB, currentReplicas=3, updatedReplicas=3)["status"]
    assert status["currentRevision"] == status["updateRevision"]


def test_a_rollout_stops_at_a_member_that_is_not_ready(cluster):
    cluster.create(stateful_set())
    assert runs(cluster, "pause", "pause", "pause")
    release(cluster, DB, "new", UNREADY)
    assert reaches(cluster, DB, replicas=3, readyReplicas=2, currentReplicas=2, updatedReplicas=1)
    assert images(cluster) == {"db-0": "pause", "db-1": "pause", "db-2": "new"}


def test_on_delete_updates_only_what_is_deleted(cluster):
    cluster.create(stateful_set(2, updateStrategy={"type": "OnDelete"}))
    assert runs(cluster, "pause", "pause")
    release(cluster, DB, "new")
    assert reaches(cluster, DB, updatedReplicas=0)
    cluster.delete(pod("db-0"))
    assert runs(cluster, "new", "pause")


def test_a_revision_can_be_gone_back_to_and_the_history_is_limited(cluster):
    def numbers():
        return sorted(each["revision"] for each in cluster.list(REVISION))

    cluster.create(stateful_set(1, revisionHistoryLimit=1))
    assert runs(cluster, "pause")
    (first,) = cluster.list(REVISION)
    release(cluster, DB, "second")
    assert runs(cluster, "second")
    cluster.patch(DB, first["data"], form=STRATEGIC)
    assert runs(cluster, "pause")
    assert (cluster.get(first)["revision"], numbers()) == (3, [2, 3])
    release(cluster, DB, "third")
    assert eventually(lambda: numbers() == [3, 4])


@pytest.mark.parametrize(
    ("when_scaled", "when_deleted", "after_scaling", "after_deletion"),
    [
        ("Retain", "Retain", ["data-db-0", "data-db-1"], ["data-db-0", "data-db-1"]),
        ("Delete", "Retain", ["data-db-0"], ["data-db-0"]),
        ("Retain", "Delete", ["data-db-0", "data-db-1"], []),
    ],
)
def test_the_retention_of_claims(cluster, when_scaled, when_deleted, after_scaling, after_deletion):
    cluster.create(storage_class(mode="Immediate"), with_claims(2, whenScaled=when_scaled, whenDeleted=when_deleted))
    assert runs(cluster, "pause", "pause")
    cluster.patch(DB, {"spec": {"replicas": 1}})
    assert runs(cluster, "pause")
    assert has_claims(cluster, *after_scaling)
    cluster.delete(DB)
    eventually(lambda: not pods(cluster) and not cluster.list(REVISION))
    assert has_claims(cluster, *after_deletion)


def test_each_member_waits_for_min_ready_seconds(frozen):
    frozen.apply(stateful_set(minReadySeconds=10))
    frozen.clock.advance(19)
    status = frozen.get("statefulset", "db")["status"]
    assert (status["readyReplicas"], status["availableReplicas"]) == (2, 1)
