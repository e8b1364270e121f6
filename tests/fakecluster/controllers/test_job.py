import pytest

from fakecluster import FakeCluster
from tests.support.objects import node, pod
from tests.support.rest import eventually
from tests.support.workloads import (
    conditions,
    events,
    gone,
    job,
    name,
    pods,
    reaches,
    shows,
    tell,
    told,
)

TASK = job()
RUNS_ON, FAILS = told(exit_after="never"), told(exit_code=42)
INDEX = "batch.kubernetes.io/job-completion-index"


def ends(kube, kind, reason, **status):
    """Returns the message."""
    message = shows(kube, TASK, kind, "True", reason)["message"]
    stored = reaches(kube, TASK, active=0, ready=0, terminating=0, uncountedTerminatedPods={}, **status)
    assert conditions(stored)["SuccessCriteriaMet" if kind == "Complete" else "FailureTarget"] == ("True", reason)
    assert ("completionTime" in stored["status"]) == (kind == "Complete")
    assert not any("finalizers" in each["metadata"] for each in kube.list(pod()))
    return message


def finish(kube, obj, code=0):
    tell(kube, obj, exit_after="0", exit_code=code)


def with_index(kube, index):
    return eventually(lambda: kube.list(pod(), labelSelector=f"{INDEX}={index}"))[0]


def test_a_job_that_is_told_nothing_completes(cluster):
    cluster.create(job(completions=3, parallelism=2))
    assert ends(cluster, "Complete", "CompletionsReached", succeeded=3) == "Reached expected number of succeeded pods"
    assert [each["status"]["phase"] for each in cluster.list(pod())] == ["Succeeded"] * 3
    assert events(cluster, TASK, "Completed") == ["Job completed"]


def test_parallelism_can_be_lowered_without_failures(cluster):
    cluster.create(job(RUNS_ON, completions=5, parallelism=3))
    assert reaches(cluster, TASK, active=3, ready=3)
    assert cluster.list(pod())[0]["metadata"]["finalizers"] == ["batch.kubernetes.io/job-tracking"]
    cluster.patch(TASK, {"spec": {"parallelism": 1}})
    eventually(lambda: len(pods(cluster)) == 1)
    assert reaches(cluster, TASK, active=1, terminating=0, failed=0)


def test_a_work_queue_starts_no_pod_after_the_first_success(cluster):
    cluster.create(job(RUNS_ON, parallelism=2))
    assert reaches(cluster, TASK, ready=2)
    first, second = cluster.list(pod())
    finish(cluster, first)
    assert conditions(reaches(cluster, TASK, succeeded=1, active=1)) == {}
    finish(cluster, second)
    assert ends(cluster, "Complete", "CompletionsReached", succeeded=2)


def test_an_indexed_job(cluster):
    cluster.create(job(RUNS_ON, completions=5, parallelism=5, completionMode="Indexed"))
    third = with_index(cluster, 2)
    assert (third["metadata"]["generateName"], third["metadata"]["annotations"][INDEX], third["spec"]["hostname"]) == (
        "task-2-",
        "2",
        "task-2",
    )
    source = {"fieldRef": {"apiVersion": "v1", "fieldPath": f"metadata.labels['{INDEX}']"}}
    assert third["spec"]["containers"][0]["env"] == [{"name": "JOB_COMPLETION_INDEX", "valueFrom": source}]
    for index in (0, 1, 3, 4):
        finish(cluster, with_index(cluster, index))
    assert reaches(cluster, TASK, completedIndexes="0,1,3,4", succeeded=4, active=1)
    finish(cluster, third)
    assert ends(cluster, "Complete", "CompletionsReached", completedIndexes="0-4")


def test_a_failure_beyond_the_limit_stops_the_other_pods(cluster):
    cluster.create(job(RUNS_ON, parallelism=2, backoffLimit=0))
    assert reaches(cluster, TASK, ready=2)
    failing = cluster.list(pod())[0]
    finish(cluster, failing, 1)
    assert ends(cluster, "Failed", "BackoffLimitExceeded", failed=2) == "Job has reached the specified backoff limit"
    assert eventually(lambda: list(pods(cluster)) == [name(failing)])


def test_restarts_count_against_the_limit(cluster):
    cluster.create(job(FAILS, "OnFailure", backoffLimit=1))
    assert ends(cluster, "Failed", "BackoffLimitExceeded", failed=1)


@pytest.mark.slow
def test_the_active_deadline(cluster):
    cluster.create(job(RUNS_ON, activeDeadlineSeconds=3))
    assert ends(cluster, "Failed", "DeadlineExceeded", succeeded=0) == "Job was active longer than specified deadline"
    assert eventually(lambda: not pods(cluster))


def test_suspending_deletes_the_pods(cluster):
    cluster.create(job(RUNS_ON, suspend=True))
    assert shows(cluster, TASK, "Suspended", "True", "JobSuspended")
    assert "startTime" not in cluster.get(TASK)["status"]
    cluster.patch(TASK, {"spec": {"suspend": False}})
    assert shows(cluster, TASK, "Suspended", "False", "JobResumed")
    assert reaches(cluster, TASK, ready=1)["status"]["startTime"]
    cluster.patch(TASK, {"spec": {"suspend": True}})
    eventually(lambda: not pods(cluster))
    assert reaches(cluster, TASK, active=0, terminating=0, failed=0)
    assert events(cluster, TASK, "Resumed") == ["Job resumed"]


def test_a_failure_policy_can_fail_the_job(cluster):
    rules = [
        {"action": "Ignore", "onExitCodes": {"operator": "NotIn", "values": [42]}},
        {"action": "FailJob", "onExitCodes": {"containerName": "app", "operator": "In", "values": [42]}},
    ]
    cluster.create(job(FAILS, podFailurePolicy={"rules": rules}))
    message = ends(cluster, "Failed", "PodFailurePolicy", failed=1)
    (failed,) = pods(cluster)
    assert (
        message == f"Container app for pod default/{failed} failed with exit code 42 matching FailJob rule at index 1"
    )


def test_a_failure_policy_can_excuse_a_disruption(cluster):
    rules = [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]
    cluster.create(job(RUNS_ON, backoffLimit=0, podFailurePolicy={"rules": rules}))
    assert reaches(cluster, TASK, ready=1)
    cluster.patch(node("a"), {"spec": {"taints": [{"key": "leave", "effect": "NoExecute"}]}})
    eventually(lambda: not pods(cluster))
    assert conditions(reaches(cluster, TASK, active=0, terminating=0, failed=0)) == {}


@pytest.mark.parametrize(("policy", "failed"), [("TerminatingOrFailed", 1), ("Failed", 0)])
def test_when_a_deleted_pod_counts_as_failed(cluster, policy, failed):
    cluster.create(job(RUNS_ON | told(stop_after="never"), podReplacementPolicy=policy))
    assert reaches(cluster, TASK, ready=1)
    cluster.delete(cluster.list(pod())[0])
    assert reaches(cluster, TASK, active=0, terminating=1, failed=failed)


@pytest.mark.parametrize(
    ("limit", "reason"), [({}, "FailedIndexes"), ({"maxFailedIndexes": 0}, "MaxFailedIndexesExceeded")]
)
def test_indexes_can_fail_one_by_one(cluster, limit, reason):
    cluster.create(job(RUNS_ON, completions=2, completionMode="Indexed", backoffLimitPerIndex=0, **limit))
    finish(cluster, with_index(cluster, 0))
    finish(cluster, with_index(cluster, 1), 1)
    assert ends(cluster, "Failed", reason, completedIndexes="0", failedIndexes="1", failed=1)


def test_a_success_policy_ends_the_job_early(cluster):
    policy = {"rules": [{"succeededCount": 3}, {"succeededIndexes": "1"}]}
    cluster.create(job(RUNS_ON, completions=3, parallelism=3, completionMode="Indexed", successPolicy=policy))
    assert reaches(cluster, TASK, ready=3)
    finish(cluster, with_index(cluster, 1))
    assert ends(cluster, "Complete", "SuccessPolicy", succeeded=1) == "Matched rules at index 1"


def test_a_finished_job_expires_with_its_pods(cluster):
    cluster.create(job(ttlSecondsAfterFinished=0))
    assert gone(cluster, TASK)
    assert not pods(cluster)


def test_the_pods_of_a_deleted_job_lose_their_finalizer(cluster):
    cluster.create(job(RUNS_ON))
    assert reaches(cluster, TASK, ready=1)
    cluster.delete(TASK, propagationPolicy="Orphan")
    assert eventually(lambda: not {"finalizers", "ownerReferences"} & cluster.list(pod())[0]["metadata"].keys())


@pytest.mark.parametrize(
    "limit", [{"backoffLimit": 3}, {"backoffLimitPerIndex": 3, "completions": 1, "completionMode": "Indexed"}]
)
def test_each_retry_waits_twice_as_long(frozen, limit):
    frozen.apply(job(FAILS, **limit))
    frozen.clock.advance("1h")
    started = sorted(each["metadata"]["creationTimestamp"][14:19] for each in frozen.list("pods"))
    assert started == ["00:00", "00:10", "00:30", "01:10"]
    assert frozen.get("job", "task")["status"]["failed"] == 4


def test_a_fork_and_a_snapshot_keep_the_back_off(frozen, tmp_path):
    frozen.apply(job(FAILS, backoffLimit=3))
    frozen.clock.advance(35)
    frozen.save(tmp_path / "snapshot.json")
    for each in frozen.list("pods"):
        frozen.delete("pod", name(each))
    with frozen.fork() as fork, FakeCluster(frozen_clock=True) as loaded:
        loaded.load(tmp_path / "snapshot.json")
        for each in (fork, loaded, frozen):
            each.clock.advance("2m")
            assert each.get("job", "task")["status"]["conditions"][-1]["lastTransitionTime"][14:19] == "01:10"


def test_the_time_to_live_counts_from_the_end(frozen):
    frozen.apply(job(told(exit_after="5m"), ttlSecondsAfterFinished=60))
    frozen.clock.advance("5m59s")
    assert frozen.get("job", "task")["status"]["completionTime"] == "2026-01-01T00:05:00Z"
    frozen.clock.advance(1)
    assert frozen.list("jobs") == frozen.list("pods") == []


@pytest.mark.parametrize(("annotations", "left"), [({}, 0), ({"helm.sh/hook": "pre-install"}, 1)])
def test_an_expired_job_waits_for_its_clients_until_the_test_settles(fake_cluster, monkeypatch, annotations, left):
    monkeypatch.setattr("fakecluster.controllers.job.cleanup._SHORTEST_LIFE", 3600)
    expiring = job(ttlSecondsAfterFinished=0)
    expiring["metadata"]["annotations"] = annotations
    fake_cluster.add_nodes(1)
    fake_cluster.apply(expiring)
    fake_cluster.wait_for("job", "task", condition="Complete")
    fake_cluster.settle()
    assert len(fake_cluster.list("jobs")) == len(fake_cluster.list("pods")) == left


def test_a_job_of_another_manager_is_left_alone(frozen):
    frozen.apply(job(managedBy="example.com/queue"))
    assert (frozen.get("job", "task")["status"], frozen.list("pods")) == ({}, [])
