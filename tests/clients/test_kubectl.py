import pytest

from tests.parity.api.harness.cases import edited
from tests.parity.api.harness.widgets import definition, record, version, widget
from tests.support.commands import read_until
from tests.support.objects import config_map, deployment, manifest, node, pod

pytestmark = pytest.mark.real


def test_apply_validates_and_prunes_what_it_set(kubectl, served):
    misspelt = edited(deployment(), {"spec.replica": 2})
    assert 'unknown field "spec.replica"' in kubectl("apply -f -", given=misspelt, code=1)
    assert kubectl("apply -f -", given=deployment(minReadySeconds=1)) == "deployment.apps/web created\n"
    assert kubectl("apply -f -", given=deployment()) == "deployment.apps/web configured\n"
    assert kubectl("apply -f -", given=deployment()) == "deployment.apps/web unchanged\n"
    assert "minReadySeconds" not in served.get(deployment())["spec"]


def test_server_side_apply_takes_over_from_the_client_side(kubectl, served):
    kubectl("apply -f -", given=config_map(data={"a": "1", "b": "1"}))
    assert "serverside-applied" in kubectl("apply --server-side -f -", given=config_map(data={"a": "2"}))
    assert served.get(config_map())["data"] == {"a": "2"}
    rival = "apply --server-side --field-manager=rival -f -"
    assert 'conflict with "kubectl": .data.a' in kubectl(rival, given=config_map(), code=1)
    kubectl(rival, "--force-conflicts", given=config_map())


def test_a_list_file(kubectl):
    listed = {"apiVersion": "v1", "kind": "List", "items": [config_map(), deployment()]}
    assert kubectl("apply -f -", given=listed).splitlines() == [
        "configmap/settings created",
        "deployment.apps/web created",
    ]
    assert 'unknown field "odd"' in kubectl("apply -f -", given=edited(listed, {"items[0].odd": 1}), code=1)


def test_a_custom_resource(kubectl):
    kubectl("apply -f -", given=definition(version(record(size={"type": "integer", "description": "How large."}))))
    kubectl("wait --for=condition=Established crd/widgets.example.com")
    kubectl("apply -f -", given=widget({"size": 1}))
    kubectl("apply -f -", given=widget({"size": 2}))
    assert kubectl("get widgets -o jsonpath={.items[0].spec.size}") == "2"
    assert "How large." in kubectl("explain widgets.spec.size")


def test_the_life_of_a_deployment(kubectl):
    kubectl("create deployment web --image=web:1 --replicas=2")
    assert "successfully rolled out" in kubectl("rollout status deployment/web")
    heading, *rows = map(str.split, kubectl("get pods -o wide").splitlines())
    assert heading[:7] == ["NAME", "READY", "STATUS", "RESTARTS", "AGE", "IP", "NODE"]
    assert [(row[1], row[2], row[6][:5]) for row in rows] == [("1/1", "Running", "node-")] * 2
    kubectl("scale deployment/web --replicas=4")
    kubectl("wait deployment/web --for=jsonpath={.status.readyReplicas}=4")
    kubectl("set image deployment/web web=web:2")
    kubectl("rollout status deployment/web")
    kubectl("rollout undo deployment/web")
    kubectl("rollout status deployment/web")
    described = kubectl("describe deployment web")
    assert all(text in described for text in ("web:1", "4 available", "ScalingReplicaSet"))
    kubectl("delete deployment web --cascade=foreground")
    assert "No resources found" in kubectl("get pods,replicasets")


def test_watching(kubectl, served):
    served.create(config_map("first"))
    with kubectl.running("get configmaps -w") as process:
        read_until(process, "first")
        served.create(config_map("second", {"a": "1", "b": "2"}))
        assert read_until(process, r"second +(\d)")[1] == "2"


def test_diff(kubectl, served):
    kubectl("apply -f -", given=deployment())
    kubectl("rollout status deployment/web")
    assert kubectl("diff -f -", given=deployment()) == ""
    assert "+  replicas: 5" in kubectl("diff -f -", given=deployment(replicas=5), code=1)
    assert served.get(deployment())["spec"]["replicas"] == 3


def test_explain(kubectl):
    assert "imagePullPolicy\t<string>" in kubectl("explain pod.spec.containers")


def test_nodes(kubectl, served):
    kubectl("taint node node-1 dedicated=web:NoSchedule")
    served.create(pod(requests={"cpu": "1"}, nodeName="node-1"))
    described = kubectl("describe node node-1")
    assert all(text in described for text in ("dedicated=web:NoSchedule", "1 (25%)"))
    kubectl("taint node node-1 dedicated-")
    assert "taints" not in served.get(node("node-1"))["spec"]


def test_drain_waits_for_a_budget(kubectl, served):
    spec = {"minAvailable": 3, "selector": {"matchLabels": {"app": "web"}}}
    budget = served.create(deployment(), manifest("policy/v1", "PodDisruptionBudget", "web", spec=spec))
    kubectl("wait pdb/web --for=jsonpath={.status.currentHealthy}=3")
    with kubectl.running("drain node-1") as process:
        read_until(process, "would violate the pod's disruption budget")
        served.patch(budget, {"spec": {"minAvailable": 2}})
        read_until(process, "node/node-1 drained")
    kubectl("rollout status deployment/web")
    assert "node-1" not in {each["spec"]["nodeName"] for each in served.list(pod())}


def test_logs_and_what_is_not_modelled(kubectl, served):
    served.create(pod(annotations={"fakecluster.dev/log": "one\ntwo\n"}))
    kubectl("wait pod/web --for=condition=Ready")
    assert kubectl("logs web --tail=1") == "two\n"
    assert "nothing answers `true` in container app" in kubectl("exec web -- true", code=1)
    assert kubectl("auth can-i create pods") == "yes\n"
