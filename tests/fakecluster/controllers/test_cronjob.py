from datetime import UTC, datetime, timedelta

import pytest

from fakecluster import InputError
from tests.support.objects import manifest
from tests.support.rest import eventually
from tests.support.workloads import events, gone, job, name, owned_by, owners, told

SCHEDULED_AT = "batch.kubernetes.io/cronjob-scheduled-timestamp"
ENDLESS, FAILING = told(exit_after="never"), told(exit_code=1)


def cron_job(schedule="0 * * * *", annotations=None, name="report", **spec):
    template = {"metadata": {"labels": {"team": "shop"}}, "spec": job(annotations, backoffLimit=0)["spec"]}
    return manifest("batch/v1", "CronJob", name, spec={"schedule": schedule, "jobTemplate": template, **spec})


def last_ran(kube, obj, moment):
    """A real controller cannot be hurried, but it catches up at once on a time that it has missed."""
    kube.patch(obj, {"status": {"lastScheduleTime": moment}}, "status")


def let_the_controller_catch_up(kube, obj):
    """It can drop an active Job that does not exist only once its cache has the present status.

    kube-controller-manager 1.34 never lists a Job as active if it made it with a stale cache and so lost the write.
    """
    active = kube.get(obj)["status"]["active"]
    kube.patch(obj, {"status": {"active": [*active, active[0] | {"name": "none", "uid": "none"}]}}, "status")
    eventually(lambda: kube.get(obj)["status"]["active"] == active)


def times(jobs):
    return [each["metadata"]["annotations"][SCHEDULED_AT] for each in jobs]


def reasons(cluster):
    return {each["reason"] for each in cluster.list("events") if each["involvedObject"]["kind"] == "CronJob"}


def test_one_job_makes_up_for_many_missed_times(cluster):
    report = cluster.create(cron_job("@yearly", timeZone="Etc/GMT+12"))
    last_ran(cluster, report, "1900-06-01T00:00:00Z")
    status = eventually(lambda: (status := cluster.get(report)["status"])["lastSuccessfulTime"] and status)
    (made,) = cluster.list(job())
    due = datetime((datetime.now(UTC) - timedelta(hours=12)).year, 1, 1, 12, tzinfo=UTC)
    assert name(made) == f"report-{int(due.timestamp()) // 60}"
    assert times([made]) == [f"{due.year}-01-01T00:00:00-12:00"]
    assert (owners(made), made["metadata"]["labels"]) == ([("CronJob", "report")], {"team": "shop"})
    assert status == {"lastScheduleTime": f"{due:%FT%TZ}", "lastSuccessfulTime": made["status"]["completionTime"]}
    assert events(cluster, report, "SuccessfulCreate") == [f"Created job {name(made)}"]
    assert events(cluster, report, "SawCompletedJob") == [f"Saw completed job: {name(made)}, condition: Complete"]
    assert events(cluster, report, "TooManyMissedTimes")[0].startswith("too many missed start times.")


@pytest.mark.parametrize("policy", ["Allow", "Forbid", "Replace"])
def test_concurrency(cluster, policy):
    def active():
        return [each["name"] for each in cluster.get(report)["status"].get("active", ())]

    report = cluster.create(cron_job("@every 1000h", ENDLESS, concurrencyPolicy=policy))
    long_ago = datetime.now(UTC) - timedelta(hours=1500)
    last_ran(cluster, report, f"{long_ago:%FT%TZ}")
    (first,) = eventually(active)
    let_the_controller_catch_up(cluster, report)
    last_ran(cluster, report, f"{long_ago + timedelta(hours=1):%FT%TZ}")
    if policy == "Forbid":
        assert "concurrency policy is Forbid" in events(cluster, report, "JobAlreadyActive")[0]
        cluster.delete(manifest("batch/v1", "Job", first), propagationPolicy="Background")
        missing = [f"Active job went missing: {each}" for each in ("none", first)]
        eventually(lambda: sorted(events(cluster, report, "MissingJob")) == missing)
    second = f"report-{int(first.removeprefix('report-')) + 60}"
    expected = [first, second] if policy == "Allow" else [second]
    eventually(lambda: active() == list(map(name, cluster.list(job()))) == expected)


def test_jobs_made_by_hand_count_in_the_history(cluster):
    """As those of `kubectl create job --from=cronjob/report` do."""
    report = cluster.create(cron_job(suspend=True, successfulJobsHistoryLimit=1, failedJobsHistoryLimit=0))
    last_ran(cluster, report, "2020-01-01T00:00:00Z")

    def by_hand(name, annotations=None):
        spec = job(annotations, backoffLimit=0)["spec"]
        return cluster.create(manifest("batch/v1", "Job", name, owned_by(report, controller=True), spec=spec))

    by_hand("endless", ENDLESS)
    assert events(cluster, report, "UnexpectedJob") == [
        "Saw a job that the controller did not create or forgot: endless"
    ]
    first = by_hand("first")
    eventually(lambda: cluster.get(report)["status"]["lastSuccessfulTime"])
    by_hand("second")
    gone(cluster, first, by_hand("third", FAILING))
    assert list(map(name, cluster.list(job()))) == ["endless", "second"]
    assert "active" not in cluster.get(report)["status"]


def test_what_starts_no_job(cluster):
    never = cluster.create(cron_job("0 0 31 2 *", name="never"))
    far = f"0 0 1 {(datetime.now(UTC).month + 5) % 12 + 1} *"
    last_ran(cluster, cluster.create(cron_job(far, name="late", startingDeadlineSeconds=60)), "2020-01-01T00:00:00Z")
    last_ran(cluster, cluster.create(cron_job(far, name="patient")), "2020-01-01T00:00:00Z")
    cause = "time difference between two schedules is less than 1 second"
    assert events(cluster, never, "InvalidSchedule") == [f"invalid schedule: 0 0 31 2 * : {cause}"]
    eventually(lambda: cluster.get(cron_job(name="patient"))["status"]["lastSuccessfulTime"])
    assert [owners(each) for each in cluster.list(job())] == [[("CronJob", "patient")]]


def test_a_day_of_an_hourly_cron_job(frozen):
    frozen.apply(cron_job(annotations=told(exit_after="10m")))
    started = []
    for _ in range(24):
        frozen.clock.advance("1h")
        (active,) = frozen.get("cronjob", "report")["status"]["active"]
        started.append(frozen.get("job", active["name"])["metadata"]["creationTimestamp"])
    assert started == [f"2026-01-01T{hour:02}:00:00Z" for hour in range(1, 24)] + ["2026-01-02T00:00:00Z"]
    assert times(frozen.list("jobs")) == started[-4:]
    assert len(frozen.list("pods")) == 4
    assert frozen.get("cronjob", "report")["status"]["lastSuccessfulTime"] == "2026-01-01T23:10:00Z"


def test_a_fork_keeps_the_schedule(frozen):
    frozen.clock.advance("7m")
    frozen.apply(cron_job("@every 90m"))
    with frozen.fork() as fork:
        fork.clock.advance("4h")
        assert times(fork.list("jobs")) == ["2026-01-01T01:37:00Z", "2026-01-01T03:07:00Z"]


@pytest.mark.parametrize(("deadline", "expected"), [(None, ["2026-01-01T05:00:00Z"]), (600, [])])
def test_resuming_starts_the_last_missed_job_unless_it_is_too_late(frozen, deadline, expected):
    frozen.apply(cron_job(suspend=True, startingDeadlineSeconds=deadline))
    frozen.clock.advance("5h30m")
    frozen.patch("cronjob", "report", {"spec": {"suspend": False}})
    assert times(frozen.list("jobs")) == expected
    frozen.clock.advance("30m")
    assert times(frozen.list("jobs")) == [*expected, "2026-01-01T06:00:00Z"]


def test_a_new_schedule_waits_for_its_next_time(frozen):
    frozen.apply(cron_job("@daily"))
    frozen.clock.advance("5h30m")
    frozen.patch("cronjob", "report", {"spec": {"schedule": "@hourly"}})
    frozen.clock.advance("1h")
    assert times(frozen.list("jobs")) == ["2026-01-01T06:00:00Z"]


def test_a_loaded_cron_job_may_name_its_zone_in_the_schedule(frozen):
    old = cron_job("CRON_TZ=Asia/Tokyo 0 12 * * *") | {"status": {"lastScheduleTime": "2021-03-04T03:00:00Z"}}
    with pytest.raises(InputError, match="cannot use TZ or CRON_TZ"):
        frozen.apply(old)
    old["metadata"] |= {"uid": "1", "creationTimestamp": "2021-01-01T00:00:00Z"}
    frozen.load(old)
    assert {"UnsupportedSchedule", "TooManyMissedTimes"} <= reasons(frozen)
    frozen.clock.advance("1d")
    assert times(frozen.list("jobs")) == ["2025-12-31T03:00:00Z", "2026-01-01T03:00:00Z"]
    frozen.patch("cronjob", "report", {"spec": {"suspend": True}})
    with pytest.raises(InputError, match="cannot use both"):
        frozen.patch("cronjob", "report", {"spec": {"timeZone": "UTC"}})
