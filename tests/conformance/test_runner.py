"""Every expectation can fail. Each case makes one golden expectation wrong, and reads the report."""

import shutil

import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.scenario.selection import GOLDEN, select
from schedcore.errors import InputError
from schedcore.kube.api import Api

NET, PVC, EVICT = "network-ip/", "pvc-sizing/", "replica-eviction/"


def edited(tmp_path, name, old, new):
    family = name.partition("/")[0]
    path = shutil.copytree(GOLDEN / family, tmp_path / family).parent / f"{name}.yaml"
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    return select([str(path)])[0]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected", "found"),
    [
        (NET + "by-name", "node: node-b", "node: node-a", "pod default/web is placed on node-a", "it is on node-b"),
        (NET + "by-name", "node: node-b", "pending: true", "is refused and stays pending", "it is on node-b"),
        (NET + "by-name", "not match vlan-20", "is full", "node-a is refused with", "refused: Network vlan-10"),
        (NET + "by-name", "  node-a: ", "  node-b: ", "node-b is refused with", "fits"),
        (NET + "network-full", "pending: true", "node: node-a", "is placed on node-a", "it is pending: 0/1 nodes"),
        (NET + "network-full", "no free IPs", "is gone", 'refused with "Network full is gone"', "no free IPs"),
        (NET + "network-full", "pending: true", "pending: true\n      message: cpu", 'a message with "cpu"', "0/1"),
        (NET + "one-network-for-both", '"Network vlan-10 not', '"not', "exactly", "refused: Network vlan-10 not"),
        (NET + "reserved-address", "address: 192.0.2.11", "address: 192.0.2.12", "address 192.0.2.12", "192.0.2.11"),
        (NET + "order-of-nodes", "[node-c, node-a]", "[node-a, node-c]", '["node-a", "node-c"] pass', '["node-c", "no'),
        (NET + "preemption-cannot-help", "unresolvable: [node-b, ", "unresolvable: [", "cannot help on", "node-b"),
        (NET + "score-by-free-addresses", "node-b: 5", "node-b: 6", "node-b scores 6", "5"),
        (NET + "bind-checks-again", "error: Network tiny", "error: Network huge", "an error with", "Network tiny"),
        (NET + "bind-checks-again", "error: Network tiny no free IPs", "node: node-a", "no error", "no free IPs"),
        (NET + "unknown-network", "reason: Scheduled", "reason: FailedScheduling", "0 of event", "1, among: Warning"),
        (NET + "unknown-network", "type: Warning", "type: Normal", "at least 1 of event", "0, among: Warning"),
        (NET + "address-freed-by-deletion", "- delete:", "- apply:", "Pod first is gone", "it exists"),
        (PVC + "fits", "phase: Bound", "phase: Lost", 'status.phase: "Lost"', '"Bound"'),
        (EVICT + "aggregated", "web: {east: 5}", "web: {east: 4}", 'has {"east": 4}', '{"east": 5}'),
        (EVICT + "two-members", "{west: 2, east: 3}", "{east: 3, west: 2}", '{"east": 3, ', '{"west": 2, '),
        (EVICT + "aggregated", "ready: 5", "ready: 6", "6 ready and 3 unschedulable pods in east", "5 ready"),
        (EVICT + "below-threshold", "age: 3m", "age: 6m", "binding web stays at", '"replicas": 5'),
        (EVICT + "all-ready", "asked: []", "asked: [east]", '["east"] are asked', "[] were"),
        (EVICT + "stuck-replicas", "source: karmada", "source: other", "source other-descheduler", "0, among: Normal"),
    ],
)
@pytest.mark.slow
def test_a_wrong_expectation_fails(session, tmp_path, name, old, new, expected, found):
    with pytest.raises(ScenarioFailure) as raised:
        session.run(edited(tmp_path, name, old, new))
    place, expected_line, found_line, *_ = str(raised.value).splitlines()
    assert place.startswith(f"{tmp_path / name}.yaml:")
    assert expected in expected_line
    assert found in found_line


def test_a_manifest_that_the_server_refuses_is_bad_input(session, tmp_path):
    scenario = edited(tmp_path, PVC + "fits", "accessModes: [ReadWriteOnce]", "accessModes: []")
    line = 1 + (tmp_path / PVC / "fits.yaml").read_text().splitlines().index("        accessModes: []")
    with pytest.raises(InputError, match=rf"fits\.yaml:{line}: PersistentVolumeClaim \"data\" is invalid"):
        session.run(scenario)


def test_a_direct_step_reaches_what_the_scheduler_would_refuse_first(session, write_scenario):
    text = """
        features: [predicate-choice]
        extender: {predicates: [resources]}
        cluster:
          nodes: [{name: small, cpu: 1}, {name: large, cpu: 2}]
        steps:
          - filter:
              pod:
                apiVersion: v1
                kind: Pod
                metadata: {name: web}
                spec: {containers: [{name: app, image: pause, resources: {requests: {cpu: 2}}}]}
            expect: {passed: []}
    """
    with pytest.raises(ScenarioFailure, match="large  fits\n    small  refused: Insufficient cpu"):
        session.run(select([str(write_scenario(text))])[0])


def test_a_pod_may_go_while_it_is_aged(session, write_scenario, monkeypatch):
    async def patch_too_late(api, resource, key, *rest, patch=Api.patch):
        if "status" in rest and key.name == "web":
            gone.append(await api.delete(resource, {"metadata": key._asdict()}, gracePeriodSeconds=0))
        return await patch(api, resource, key, *rest)

    gone = []
    monkeypatch.setattr(Api, "patch", patch_too_late)
    text = """
        cluster:
          manifests:
            - {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: pause}]}}
        invariants: [wishes-met]
        steps: [age: 1m]
    """
    session.run(select([str(write_scenario(text))])[0])
    assert len(gone) == 1
