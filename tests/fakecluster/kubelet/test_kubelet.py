"""The `kube` tests show that a real API server takes what ours reports."""

from datetime import timedelta

import pytest
from kubernetes.client import CoreV1Api

from fakecluster.kubelet.runner import PodRunner
from tests.support.objects import IP, container, deployment, node, pod
from tests.support.rest import STRATEGIC, Rest, eventually, url
from tests.support.workloads import (
    HOLD,
    conditions,
    gone,
    job,
    reaches,
    shows,
    tell,
    told,
)

SIDECAR = container("proxy", restartPolicy="Always")


def states(obj):
    """For each container: `running`, or the reason why not."""
    statuses = obj["status"].get("initContainerStatuses", []) + obj["status"].get("containerStatuses", [])
    return {
        each["name"]: next(detail.get("reason", state) for state, detail in each["state"].items()) for each in statuses
    }


def summary(obj):
    (status,) = obj["status"]["containerStatuses"]
    return obj["status"]["phase"], states(obj)["app"], conditions(obj)["Ready"][0] == "True", status["restartCount"]


def web(cluster):
    return summary(cluster.get("pod", "web"))


def test_pods_get_addresses(cluster):
    created = [pod("a"), pod("b"), pod("chosen", annotations={IP: "192.0.2.7"}), pod("host", hostNetwork=True)]
    cluster.create(*created)
    statuses = [reaches(cluster, each, phase="Running")["status"] for each in created]
    host = cluster.get(node("a"))["status"]["addresses"][0]["address"]
    assert {status["hostIP"] for status in statuses} == {host}
    addresses = [status["podIP"] for status in statuses]
    assert (len(set(addresses)), addresses[2:]) == (4, ["192.0.2.7", host])


@pytest.mark.parametrize(
    ("policy", "settings", "expected"),
    [
        ("Always", {}, ("Running", "running", True, 0)),
        ("Always", {"start_after": "never"}, ("Pending", "ContainerCreating", False, 0)),
        ("Always", {"ready_after": "never"}, ("Running", "running", False, 0)),
        ("Always", {"pull_error": "denied"}, ("Pending", "ImagePullBackOff", False, 0)),
        ("Always", {"exit_code": 1, "restart": "never"}, ("Failed", "Error", False, 0)),
        ("OnFailure", {"exit_code": 0}, ("Succeeded", "Completed", False, 0)),
        ("OnFailure", {"exit_code": 1}, ("Running", "CrashLoopBackOff", False, 1)),
        ("Never", {"exit_code": 137, "exit_reason": "OOMKilled"}, ("Failed", "OOMKilled", False, 0)),
    ],
)
def test_annotations_decide_how_a_pod_runs(cluster, policy, settings, expected):
    obj = cluster.create(pod(annotations=told(**settings), restartPolicy=policy))
    assert eventually(lambda: summary(cluster.get(obj)) == expected)
    cluster.delete(obj)
    assert gone(cluster, obj)


def test_init_containers_run_in_order_and_a_sidecar_ends_last(cluster):
    steps = [container("first"), SIDECAR, container("second")]
    obj = cluster.create(pod(annotations=told(exit_after__second="never"), initContainers=steps, restartPolicy="Never"))
    waiting = shows(cluster, obj, "Initialized", "False", "ContainersNotInitialized")
    assert waiting["message"] == "containers with incomplete status: [second]"
    assert states(cluster.get(obj)) == {
        "first": "Completed",
        "proxy": "running",
        "second": "running",
        "app": "PodInitializing",
    }
    tell(cluster, obj, exit_after__second="", exit_code=0)
    assert set(states(reaches(cluster, obj, phase="Succeeded")).values()) == {"Completed"}


def test_a_readiness_gate(cluster):
    obj = cluster.create(pod(readinessGates=[{"conditionType": "example.com/balanced"}]))
    assert shows(cluster, obj, "Ready", "False", "ReadinessGatesNotReady")
    cluster.patch(
        obj, {"status": {"conditions": [{"type": "example.com/balanced", "status": "True"}]}}, "status", STRATEGIC
    )
    assert shows(cluster, obj, "Ready", "True")


def test_a_changed_image_restarts_the_container(cluster):
    obj = reaches(cluster, cluster.create(pod()), phase="Running")
    cluster.patch(obj, {"spec": {"containers": [{"name": "app", "image": "new"}]}}, form=STRATEGIC)
    eventually(lambda: summary(cluster.get(obj)) == ("Running", "running", True, 1))
    status = cluster.get(obj)["status"]
    assert (status["containerStatuses"][0]["image"], status["podIP"]) == ("new", obj["status"]["podIP"])


def test_the_annotations_of_a_node_apply_to_its_pods_unless_they_have_their_own(cluster):
    tell(cluster, node("a"), ready_after="never", log="from the node")
    cluster.create(pod("plain"), pod("own", annotations=told(ready_after="")))
    assert shows(cluster, pod("plain"), "Ready", "False", "ContainersNotReady")
    assert shows(cluster, pod("own"), "Ready", "True")
    assert cluster.get(pod("plain"))["metadata"]["annotations"] == told(log__app="from the node")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"ready_after": "soon"}, "fakecluster.dev/ready-after: 'soon' is not a duration"),
        ({"exit_code": "256"}, "fakecluster.dev/exit-code: '256' is not an exit code"),
        ({"redy_after": "1s"}, "fakecluster.dev/redy-after: there is no such setting"),
        ({"log__ap": "text"}, "fakecluster.dev/log.ap: the pod has no container 'ap'"),
    ],
)
def test_a_bad_annotation_is_reported_and_passed_over(frozen, settings, complaint):
    frozen.apply(pod(annotations=told(**settings)))
    (warning,) = (each for each in frozen.list("events") if each["reason"] == "InvalidAnnotation")
    assert warning["message"].startswith(complaint)
    assert web(frozen) == ("Running", "running", True, 0)


def test_a_slow_pod(frozen):
    frozen.kubelet.pods().slow(start="30s", ready=10, stop=timedelta(seconds=20))
    frozen.apply(pod())
    seen = []
    for seconds in (29, 1, 9, 1):
        frozen.clock.advance(seconds)
        seen.append(web(frozen)[1:3])
    assert seen == [("ContainerCreating", False), ("running", False), ("running", False), ("running", True)]
    CoreV1Api(frozen.api_client()).delete_namespaced_pod("web", "default")
    frozen.clock.advance(19)
    assert web(frozen)[:2] == ("Running", "running")
    frozen.clock.advance(1)
    assert frozen.list("pods") == []


def test_a_pod_that_will_not_stop_is_killed_when_its_grace_ends(frozen):
    frozen.apply(pod(annotations=told(stop_after="never"), metadata=HOLD))
    frozen.settle()
    CoreV1Api(frozen.api_client()).delete_namespaced_pod("web", "default")
    frozen.clock.advance("1m")
    ended = frozen.get("pod", "web")["status"]["containerStatuses"][0]["state"]["terminated"]
    assert (ended["exitCode"], ended["finishedAt"]) == (137, "2026-01-01T00:00:30Z")


def test_the_back_off_doubles_up_to_five_minutes_and_is_reset_after_ten(frozen):
    frozen.apply(pod())
    frozen.kubelet.pod("web").crash_loop()
    for restarts, delay in enumerate((10, 20, 40, 80, 160, 300, 300), 1):
        frozen.clock.advance(delay - 1)
        assert web(frozen) == ("Running", "CrashLoopBackOff", False, restarts)
        frozen.clock.advance(1)
    frozen.kubelet.pod("web").recover()
    assert web(frozen) == ("Running", "running", True, 9)
    frozen.clock.advance("11m")
    frozen.kubelet.pod("web").crash_loop(137, reason="OOMKilled")
    (status,) = frozen.get("pod", "web")["status"]["containerStatuses"]
    assert status["state"]["waiting"]["message"].startswith(
        "back-off 10s restarting failed container=app pod=web_default("
    )
    assert (status["restartCount"], status["lastState"]["terminated"]["reason"]) == (10, "OOMKilled")


@pytest.mark.slow
@pytest.mark.parametrize("after", [0, 45])
def test_a_long_advance_leaves_a_crash_loop_as_short_ones_do(fake_cluster_factory, after):
    def state_after(steps):
        cluster = fake_cluster_factory(nodes=1, frozen_clock=True)
        cluster.kubelet.pods().crash_loop(after=after)
        cluster.apply(deployment(replicas=1))
        for step in steps:
            cluster.clock.advance(step)
        (event,) = (each for each in cluster.list("events") if each["reason"] == "BackOff")
        statuses = [cluster.list(kind)[0]["status"] for kind in ("pods", "deployments")]
        return statuses, event["count"], event["firstTimestamp"], event["lastTimestamp"]

    assert state_after(["5h"]) == state_after(["10m"] * 30)


def test_a_month_of_a_crash_loop_takes_few_steps(frozen, monkeypatch):
    steps, reconcile = [], PodRunner.reconcile
    monkeypatch.setattr(PodRunner, "reconcile", lambda self, key: steps.append(key) or reconcile(self, key))
    frozen.apply(pod(annotations=told(exit_code=1)))
    frozen.clock.advance("720h")
    assert web(frozen) == ("Running", "CrashLoopBackOff", False, 6 + (720 * 3600 - 310) // 300)
    assert len(steps) < 20


@pytest.mark.parametrize(("policy", "phase"), [("Never", "Succeeded"), ("Always", "Running")])
def test_a_pod_that_is_a_helm_hook_completes_if_it_can(frozen, policy, phase):
    frozen.apply(pod(annotations={"helm.sh/hook": "test"}, restartPolicy=policy))
    assert web(frozen)[0] == phase


def test_a_node_is_described_in_full_and_keeps_what_it_was_given(frozen):
    given = node("arm", labels={"kubernetes.io/arch": "arm64"})
    given["status"] |= {"nodeInfo": {"kubeletVersion": "v1.33.0"}}
    frozen.apply(given)
    info, other = (frozen.get("node", name)["status"]["nodeInfo"] for name in ("arm", "node-1"))
    assert [name for name, value in info.items() if not value] == ["kubeProxyVersion"]
    assert (info["architecture"], info["kubeletVersion"], other["kubeletVersion"]) == ("arm64", "v1.33.0", "v1.34.3")
    assert info["machineID"] != other["machineID"]


@pytest.mark.parametrize(
    ("policy", "phase", "state"), [("Always", "Pending", "CrashLoopBackOff"), ("Never", "Failed", "Error")]
)
def test_an_init_container_that_fails(frozen, policy, phase, state):
    frozen.kubelet.pods(container="setup").crash_loop()
    frozen.apply(pod(initContainers=[container("setup")], restartPolicy=policy))
    obj = frozen.get("pod", "web")
    assert (obj["status"]["phase"], states(obj)) == (phase, {"setup": state, "app": "PodInitializing"})


def test_the_active_deadline_of_a_pod(frozen):
    frozen.apply(pod(activeDeadlineSeconds=60))
    frozen.clock.advance(59)
    assert web(frozen)[0] == "Running"
    frozen.clock.advance(1)
    assert (web(frozen)[0], frozen.get("pod", "web")["status"]["reason"]) == ("Failed", "DeadlineExceeded")


def test_a_rule_follows_the_image(frozen):
    frozen.kubelet.pods(image="pau*").fail_pull()
    frozen.apply(pod())
    assert web(frozen) == ("Pending", "ImagePullBackOff", False, 0)
    frozen.apply(pod(containers=[container(image="mended")]))
    assert web(frozen) == ("Running", "running", True, 0)


def test_the_latest_call_wins(frozen):
    frozen.apply([pod(metadata={"labels": {"app": "web"}}), pod("other")])
    by_label, by_name = frozen.kubelet.pods("app in (web, shop)"), frozen.kubelet.pod("web")
    for call, ready in (
        (by_label.unready, False),
        (by_name.recover, True),
        (by_label.unready, False),
        (by_label.recover, True),
    ):
        call()
        assert (web(frozen)[2], summary(frozen.get("pod", "other"))[2]) == (ready, True)
    by_name.log("first")
    by_label.log("second").complete()
    assert frozen.get("pod", "web")["metadata"]["annotations"] == told(log__app="second")
    assert web(frozen)[0] == "Succeeded"


def test_failing_every_pod_of_a_deployment_comes_to_rest(frozen):
    frozen.apply(deployment(replicas=1))
    frozen.kubelet.pods("app=web").fail()
    assert sorted(summary(each)[:2] for each in frozen.list("pods")) == [
        ("Failed", "Error"),
        ("Running", "CrashLoopBackOff"),
    ]


def test_a_job_can_be_kept_running(frozen):
    frozen.kubelet.pods().keep_running()
    frozen.apply(job())
    frozen.clock.advance("1h")
    assert frozen.get("job", "task")["status"]["ready"] == 1


def test_a_status_that_a_test_writes_stays(frozen):
    frozen.apply(pod())
    frozen.settle()
    patch = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    CoreV1Api(frozen.api_client()).patch_namespaced_pod_status("web", "default", patch)
    frozen.clock.advance("1h")
    assert web(frozen)[2] is False


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda kubelet: kubelet.pod("wbe").fail(), LookupError, "Pod default/wbe not found"),
        (lambda kubelet: kubelet.pod("web", container="ap").fail(), LookupError, "has no container 'ap'"),
        (lambda kubelet: kubelet.node_down("node-9"), LookupError, "Node node-9 not found"),
        (lambda kubelet: kubelet.pods("app in web"), ValueError, "unable to parse"),
        (lambda kubelet: kubelet.pods().slow(start=-1), ValueError, "not a duration"),
        (lambda kubelet: kubelet.pods().slow(), TypeError, "needs start, ready or stop"),
        (lambda kubelet: kubelet.pods().fail(0), ValueError, "other than 0"),
    ],
)
def test_a_bad_call_is_refused(frozen, call, error, message):
    frozen.apply(pod())
    with pytest.raises(error, match=message):
        call(frozen.kubelet)


def test_logs(frozen):
    frozen.apply(pod(containers=[container("app"), container("helper")]))
    frozen.kubelet.pod("web").log("one\ntwo\n")
    frozen.kubelet.pod("web", container="helper").log("three\n")
    with Rest(frozen.kubeconfig) as client:
        frozen.settle()
        assert client.ok("GET", url(pod(), "log"), container="app", tailLines=1) == b"two\n"
        assert client.ok("GET", url(pod(), "log"), container="helper", limitBytes=2) == b"th"
        assert (
            "previous terminated" in client.call("GET", url(pod(), "log"), container="app", previous=1).body["message"]
        )
