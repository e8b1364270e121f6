"""Every fault in a scenario is reported with its file, its line and its cause."""

import json
import shutil
from collections import Counter

import jsonschema_rs
import pytest

from conformance.scenario.model import ACTIONS
from conformance.scenario.selection import GOLDEN, select
from conformance.scenario.shape import SCHEMA_PATH
from conformance.subjects.embedded import Schedcore
from conformance.targets.registry import TARGETS
from fakecluster.karmada import hub
from schedcore.errors import InputError

POD = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: pause}]}}"
SCHEDULE = f"steps:\n- schedule: {POD}\n  expect:\n"
PASSES = f"{SCHEDULE}    node: a\n"
FLEET = "features: [multi-cluster]\nmembers: {east: {}}\nsteps:\n"
HOST = "cluster:\n  manifests:\n  - apiVersion: schedcore.dev/v1alpha1\n    kind: Host\n    metadata: {name: a}\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("stesp: []", 4, 'unknown key "stesp"; did you mean "steps"?'),
        (f"{SCHEDULE}    nodes: a", 7, 'unknown key "nodes"; did you mean "node"?'),
        (f"cluster:\n  nodes:\n  - {{name: a, cpus: 2}}\n{PASSES}", 6, 'unknown key "cpus"; did you mean "cpu"?'),
        (f"{PASSES}    refused:\n      b: {{exact: x}}", 9, 'unknown key "exact"; did you mean "exactly"?'),
        (f"cluster:\n  manifests:\n  - file: gone.yaml\n{PASSES}", 6, "there is no file"),
        (f"{PASSES}   pending: true", 8, "broken YAML"),
        (f"{PASSES}    node: b", 8, "the key 'node' is already set on line 7"),
        (f"{PASSES}---\nversion: 1", 9, "a file holds one scenario"),
        (PASSES.replace("containers", "contianers"), 5, 'Pod has no field "spec.contianers"'),
        (f"{HOST}    spec: {{enabeld: false}}\n{PASSES}", 9, 'Host has no field "spec.enabeld"'),
        (f"{HOST}    spec: {{networks: vlan}}\n{PASSES}", 9, "Host spec.networks"),
        (f"cluster:\n  nodes: [{{name: a, memory: 1GB}}]\n{PASSES}", 5, "'1GB' is not a quantity"),
        (f"cluster:\n  nodes: [a, a]\n{PASSES}", 5, "the node a is listed twice"),
        (f"features: [gpu]\n{PASSES}", 4, '"gpu" is not one of'),
        ("steps: []", 4, "steps"),
        ("steps:\n- age: 5m", 4, "no step has an expect"),
        (f"{PASSES}- age: 5 minutes", 8, "is not a duration"),
        (f"{PASSES}  age: 5m", 8, "a step has one action, and this one already has schedule"),
        (f"{PASSES}- schedule: {POD}", 8, "must expect exactly one of: node, pending"),
        (f"{SCHEDULE}    pending: true", 7, "say why the pod stays pending"),
        (f"{PASSES}    scores: {{a: 1}}", 8, '"scores" cannot be expected of this step'),
        (f"{PASSES}    address: 192.0.2.1", 8, "this needs the feature bind"),
        (
            f"{PASSES}- expect:\n    events: [{{kind: Pod, name: a, reason: X, count: 0}}]",
            9,
            "in which the subject acts",
        ),
        (f"{PASSES}- deschedule: {{}}", 8, "deschedule needs a scenario with members"),
        (f"{FLEET}- deschedule: {{}}\n  expect:\n    asked: [eats]", 9, 'no member "eats"; did you mean "east"?'),
        (f"extender:\n  predicates: [nework]\n{PASSES}", 5, "unknown predicate"),
        (PASSES.replace("kind: Pod, ", "kind: Thing, "), 5, "schedule takes exactly one Pod"),
    ],
)
def test_faults(write_scenario, text, line, cause):
    path = write_scenario(text)
    with pytest.raises(InputError) as raised:
        select([str(path)])
    assert str(raised.value).startswith(f"{path}:{line}: ")
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("version: 2\nnew: key\n", ":1: this release reads scenarios of version 1, not 2"),
        ("version: 1\npurpose: A test.\n", '"profile" is a required property'),
        ("version: 1\npurpose: A test.\nprofile: core\nfeatures: [bind]\n", "core profile cannot use the feature bind"),
    ],
)
def test_faults_in_the_head(write_scenario, head, message):
    with pytest.raises(InputError, match=message):
        select([str(write_scenario(f"{PASSES}    address: 192.0.2.1", head=head))])


def test_a_fault_in_an_included_file_is_placed_there(write_scenario):
    included = write_scenario("apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: []", "pod", head="")
    with pytest.raises(InputError, match=f"{included}:4: Pod spec: expected a mapping"):
        select([str(write_scenario(f"cluster: {{manifests: [{{file: pod.yaml}}]}}\n{PASSES}"))])


def test_a_manifest_that_only_names_an_object_needs_no_spec(write_scenario):
    text = f"{PASSES}- delete: [{{apiVersion: schedcore.dev/v1alpha1, kind: Network, metadata: {{name: a}}}}]"
    assert select([str(write_scenario(text))])[0].steps[1].action == "delete"


def test_all_faulty_files_are_reported_at_once(write_scenario):
    write_scenario("", "empty", head="")
    with pytest.raises(InputError, match=r"case\.yaml:4: unknown key.*\n.*empty\.yaml:1: the file is empty"):
        select([str(write_scenario("stesp: []").parent)])


def test_selecting(write_scenario, tmp_path):
    def names(*selectors, profile=None):
        return [scenario.name for scenario in select(list(map(str, selectors)), profile)]

    path = write_scenario(PASSES)
    write_scenario(POD, "manifest", head="")
    assert names(tmp_path, path, "network-ip/by-id") == ["mine/case", "network-ip/by-id"]
    assert names(path, "network-ip/by-id", profile="core") == ["network-ip/by-id"]
    with pytest.raises(InputError, match="no core scenario in"):
        names(path, profile="core")
    with pytest.raises(InputError, match='did you mean "network-ip"'):
        names("network")
    shutil.copytree(path.parent, tmp_path / "again" / "mine")
    with pytest.raises(InputError, match="the name mine/case is taken by"):
        names(tmp_path)


@pytest.mark.slow
def test_every_family_has_enough_scenarios_for_every_target():
    assert len(select([])) == len(list(GOLDEN.glob("*/*.yaml")))
    for target in TARGETS.values():
        runnable = Counter(each.family for each in select([]) if each.features <= target.features | Schedcore.features)
        assert all(runnable[family] >= 15 for family in ("network-ip", "pvc-sizing", "replica-eviction"))


def test_the_schema_and_the_code_know_the_same_names():
    schema = json.loads(SCHEMA_PATH.read_text())
    jsonschema_rs.meta.validate(schema)
    top = schema["properties"]
    assert set(top["features"]["items"]["enum"]) == TARGETS["fake"].features | Schedcore.features
    assert set(schema["$defs"]["step"]["properties"]) == {*ACTIONS, "during", "in", "expect"}
    assert top["hub"]["properties"]["controllers"]["items"]["enum"] == [*hub.CONTROLLERS, hub.SCHEDULER]


def test_a_scenarios_own_keys_win_over_a_merge_that_comes_after_them(write_scenario):
    nodes = "cluster:\n  nodes:\n  - &a {name: a, cpu: 2}\n  - {name: b, <<: [*a, {cpu: 3, memory: 1Gi}]}\n"
    (scenario,) = select([str(write_scenario(nodes + PASSES))])
    assert scenario.source.value["cluster"]["nodes"][1] == {"name": "b", "cpu": 2, "memory": "1Gi"}
