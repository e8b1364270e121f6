"""What the parity cases cannot show: policies and Pod Security together with controllers, and costly expressions."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fakecluster import FakeCluster, InputError
from fakecluster.apiserver.cel.evaluator import Evaluator
from tests.parity.api.harness.widgets import definition, record, version, widget
from tests.support.objects import config_map, deployment, manifest
from tests.support.policies import binding, policy, rule
from tests.support.rest import eventually

WORKLOADS = {"resourceRules": [rule("statefulsets", "apps"), rule("deployments", "apps"), rule("pods/status")]}


def warning(kind, cause, source, column):
    return f"{kind}: ERROR: <input>:1:{column + 1}: {cause}\n | {source}\n | {'.' * column}^"


def checked(kube, obj):
    """The warnings of a policy, by the place of their expression."""
    kube.create(obj)
    status = eventually(lambda: "typeChecking" in (found := kube.get(obj)["status"]) and found)
    kube.delete(obj)
    assert status["observedGeneration"] == 1
    return {each["fieldRef"]: each["warning"] for each in status["typeChecking"].get("expressionWarnings", ())}


def test_the_types_of_a_policy_are_checked(kube):
    sound = [
        "object.spec.replicas > 1 && object.metadata.creationTimestamp < timestamp('2030-01-01T00:00:00Z')",
        "object.spec.template.spec.containers.all(c, c.livenessProbe.httpGet.port == 'web')",
        "object.metadata.namespace == params.data.name && variables.labels.all(key, key != '')",
    ]
    misspelt, limits = "object.spec.paused", "object.spec.template.spec.containers.all(c, has(c.resources.limits))"
    obj = policy(
        "p",
        *sound,
        f"{misspelt} == true",
        {"expression": "true", "messageExpression": "string(params.dta)"},
        limits,
        matchConstraints=WORKLOADS,
        paramKind={"apiVersion": "v1", "kind": "ConfigMap"},
        variables=[{"name": "labels", "expression": "object.metadata.labels"}],
    )
    kinds = ("apps/v1, Kind=Deployment", "apps/v1, Kind=StatefulSet")
    assert checked(kube, obj) == {
        "spec.validations[3].expression": warning(kinds[1], "undefined field 'paused'", f"{misspelt} == true", 11)
        + "\n",
        "spec.validations[4].messageExpression": "\n".join(
            warning(kind, "undefined field 'dta'", "string(params.dta)", 13) + "\n" for kind in kinds
        ),
        "spec.validations[5].expression": "\n".join(
            warning(kind, "undefined field 'limits'", limits, 47) + "\n" for kind in kinds
        ),
    }
    assert checked(kube, policy("q", "object.a == 1", matchConstraints={"resourceRules": [rule("*")]})) == {}


def test_a_custom_kind_is_checked_by_its_schema(kube):
    hosts = {"resourceRules": [rule("hosts", "schedcore.dev", apiVersions=["v1alpha1"])]}
    source = "object.metadata.labels.a == 1 || has(object.spec.sise)"
    first = warning(
        "schedcore.dev/v1alpha1, Kind=Host",
        "found no matching overload for '_==_' applied to '(string, int)'",
        source,
        25,
    )
    second = warning("", "undefined field 'sise'", source, 36).removeprefix(": ")
    assert checked(kube, policy("p", source, matchConstraints=hosts)) == {
        "spec.validations[0].expression": f"{first}\n{second}\n"
    }


def replica_failure(cluster):
    cluster.settle()
    conditions = cluster.get("deployment", "web")["status"]["conditions"]
    return next((each["message"] for each in conditions if each["type"] == "ReplicaFailure"), "")


def test_a_policy_binds_the_controllers_until_it_is_unbound(frozen):
    check = {"expression": "false", "messageExpression": "request.userInfo.username"}
    frozen.apply([policy("p", check, matchConstraints={"resourceRules": [rule("pods")]}), binding("p"), deployment()])
    assert replica_failure(frozen).endswith("denied request: system:serviceaccount:kube-system:replicaset-controller")
    frozen.delete("validatingadmissionpolicybinding", "p")
    assert not replica_failure(frozen)


def test_pod_security_binds_the_controllers_until_it_is_relaxed(frozen):
    def enforce(level):
        frozen.patch("namespace", "default", {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": level}}})

    enforce("restricted")
    frozen.apply(deployment())
    assert 'violates PodSecurity "restricted:latest"' in replica_failure(frozen)
    enforce("baseline")
    assert not replica_failure(frozen)


def test_a_changed_policy_binds_the_next_request(frozen):
    frozen.apply([policy("p", "true"), binding("p"), config_map("a")])
    frozen.apply(policy("p", "false"))
    with pytest.raises(InputError, match="failed expression: false"):
        frozen.apply(config_map("b"))


def test_a_snapshot_from_when_nothing_was_enforced_opens_whole():
    """Its pods exceed its quota and violate its Pod Security level, and its policy does not compile."""
    path = Path(__file__).with_name("snapshot-unenforced.json")
    with FakeCluster(controllers="resource-quota") as cluster:
        cluster.load(path)
        for item in json.loads(path.read_text())["items"]:
            metadata = item["metadata"]
            stored = cluster.get(item["kind"], metadata["name"], metadata.get("namespace", ""))
            assert (stored["metadata"]["uid"], stored.get("spec")) == (metadata["uid"], item.get("spec"))
        assert cluster.get("quota", "quota")["status"] == {"hard": {"pods": "1"}, "used": {"pods": "2"}}
        with pytest.raises(InputError, match="compilation error"):
            cluster.apply(manifest("v1", "Secret", "key"))


UNIQUE = "{0}.all(a, {0}.exists_one(b, a == b))"
NUMBERS = {"type": "array", "maxItems": 200, "items": {"type": "integer"}}
WIDGETS = {"resourceRules": [rule("widgets", "example.com")]}
ALLOWED = "authorizer.requestResource.check('create').allowed()"
COSTLY = {
    "a rule": [
        definition(version(record(list=NUMBERS | {"x-kubernetes-validations": [{"rule": UNIQUE.format("self")}]})))
    ],
    "a policy": [
        definition(version(record(list=NUMBERS))),
        policy("p", f"{ALLOWED} && {UNIQUE.format('object.spec.list')}", matchConstraints=WIDGETS),
        binding("p"),
    ],
}


@pytest.mark.parametrize("setup", COSTLY.values(), ids=COSTLY)
def test_a_costly_expression_stalls_no_other_request(setup, monkeypatch):
    """The evaluation is held up at its 15,000th iteration, and the cluster must answer meanwhile."""
    iterate, is_held, may_go_on, count = Evaluator._iterations, threading.Event(), threading.Event(), iter(range(10**6))

    def held(*args):
        for scope in iterate(*args):
            if next(count) == 15_000:
                is_held.set()
                assert may_go_on.wait(60), "the event loop was stalled"
            yield scope

    with FakeCluster() as cluster, ThreadPoolExecutor(1) as pool:
        cluster.apply(setup)
        monkeypatch.setattr(Evaluator, "_iterations", held)
        write = pool.submit(cluster.apply, widget({"list": [*range(130), 129]}))
        assert is_held.wait(30)
        cluster.apply(config_map())
        may_go_on.set()
        with pytest.raises(InputError, match=r"failed (rule|expression)"):
            write.result()
