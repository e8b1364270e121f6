import pytest

from fakecluster.controllers.job.indexes import Intervals
from fakecluster.runtime import pod_limit
from tests.support.workloads import condition, job, told, workload

HUGE = 2**31 - 1


@pytest.fixture
def limit_of_ten(monkeypatch):
    monkeypatch.setattr(pod_limit, "MAX_PODS", 10)


def failures(cluster):
    """The messages of the FailedCreate events, once the controllers have done what they can."""
    return [each["message"] for each in cluster.list("events") if each["reason"] == "FailedCreate"]


@pytest.mark.parametrize(
    ("huge", "subject"),
    [
        (workload("Deployment", replicas=HUGE), "Deployment default/web"),
        (workload("ReplicaSet", replicas=HUGE), "ReplicaSet default/web"),
        (workload("StatefulSet", replicas=HUGE), "StatefulSet default/web"),
        (
            workload("StatefulSet", replicas=HUGE, podManagementPolicy="Parallel", ordinals={"start": HUGE}),
            "StatefulSet default/web",
        ),
        (job(parallelism=HUGE), "Job default/task"),
        (job(completions=HUGE), "Job default/task"),
        (
            job(
                completions=HUGE,
                completionMode="Indexed",
                successPolicy={"rules": [{"succeededIndexes": f"0-{HUGE - 1}"}]},
            ),
            "Job default/task",
        ),
    ],
)
def test_a_huge_workload_is_stored_gets_no_pods_and_stops_no_other(frozen, caplog, huge, subject):
    frozen.apply([huge, workload("Deployment", "small", replicas=2)])
    (message,) = failures(frozen)
    assert f"{subject} wants 2,147,483,647 pods, and fakecluster's limit is 200,000" in message
    assert [pod["metadata"]["labels"]["app"] for pod in frozen.list("pods")] == ["small", "small"]
    assert [logged in message for logged in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("modest", "pods"),
    [
        (job(parallelism=HUGE, completions=3), 3),
        (job(completions=HUGE, suspend=True), 0),
        (job(completions=HUGE, parallelism=0), 0),
        (workload("StatefulSet", replicas=2, ordinals={"start": HUGE}), 2),
        (workload("Deployment", replicas=2, strategy={"rollingUpdate": {"maxSurge": HUGE}}), 2),
    ],
)
def test_a_huge_number_that_asks_for_few_pods_is_harmless(frozen, modest, pods):
    frozen.apply(modest)
    frozen.settle()
    assert (len(frozen.list("pods")), failures(frozen)) == (pods, [])


def test_a_deployment_keeps_its_pods_shows_the_failure_and_recovers(frozen):
    for replicas in (2, 5_000_000):
        frozen.apply(workload("Deployment", replicas=replicas))
    assert "5,000,000 pods" in condition(frozen.get("Deployment", "web"), "ReplicaFailure")["message"]
    assert len(frozen.list("pods")) == 2
    frozen.apply(workload("Deployment", replicas=3))
    frozen.settle()
    status = frozen.get("Deployment", "web")["status"]
    assert status["readyReplicas"] == 3
    assert "ReplicaFailure" not in [each["type"] for each in status["conditions"]]


def test_workloads_that_add_up_get_no_pods_and_are_logged_once(frozen, caplog):
    frozen.apply([workload("Deployment", f"web-{number}", replicas=3000) for number in range(70)])
    assert frozen.list("pods") == []
    assert len(failures(frozen)) == 70
    (logged,) = caplog.messages
    assert "Deployment default/web-0 wants 3,000 pods, all workloads want 210,000" in logged


def test_scaling_one_kind_down_to_the_limit_lets_the_others_go_on(frozen, limit_of_ten):
    frozen.apply([workload("StatefulSet", "db", replicas=5), workload("DaemonSet", "agent"), job(completions=6)])
    assert frozen.list("pods") == []
    frozen.apply(workload("StatefulSet", "db", replicas=2))
    frozen.settle()
    assert len(frozen.list("pods")) == 10


def test_a_surge_counts(frozen, limit_of_ten):
    strategy = {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}}
    for annotations in (None, told(log="new")):
        frozen.apply(workload("Deployment", annotations=annotations, replicas=6, strategy=strategy))
    assert "Deployment default/web wants 12 pods" in failures(frozen)[0]


def test_a_fork_counts_what_it_inherits(frozen, limit_of_ten):
    frozen.apply(workload("Deployment", replicas=6))
    with frozen.fork() as fork:
        fork.apply(workload("ReplicaSet", "more", replicas=5))
        assert "all workloads want 11" in failures(fork)[0]


def test_the_indexes_of_a_job_are_kept_as_runs():
    done = Intervals.parse(f"1,3-5,9-{HUGE}", completions=2_000_000_000).with_added([0, 4, 6])
    assert (str(done), len(done)) == ("0,1,3-6,9-1999999999", 1_999_999_997)
    assert [index for index in range(-1, 10) if index not in done] == [-1, 2, 7, 8]
    assert done.count_shared(Intervals.parse("2-3,8-10", completions=20)) == 3
