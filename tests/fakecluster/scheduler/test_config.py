"""Reading a KubeSchedulerConfiguration. What the options do is compared with kube-scheduler in tests/parity."""

import subprocess

import pytest

from fakecluster.real import binaries
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.plugins.default_preemption import DefaultPreemptionArgs
from fakecluster.scheduler.plugins.volume_binding import VolumeBindingArgs
from schedcore.errors import InputError
from schedcore.files.reader import read_file, read_text


def read(text):
    return SchedulerConfig.read(read_text(text, "config.yaml")[0])


def switching(plugins):
    return f"profiles:\n- plugins:\n    {plugins}"


def configuring(name, args):
    return f"profiles:\n- pluginConfig:\n  - name: {name}\n    args:\n      {args}"


@pytest.mark.real
def test_the_defaults_that_kube_scheduler_writes_are_ours(tmp_path, fake):
    program = binaries.require("kube-scheduler")["kube-scheduler"]
    flags = [f"--kubeconfig={fake.kubeconfig}", "--secure-port=0", f"--write-config-to={tmp_path / 'config.yaml'}"]
    subprocess.run([program, *flags], check=True, capture_output=True, timeout=60)
    (document,) = read_file(tmp_path / "config.yaml")
    (written,) = document.value["profiles"]
    written["plugins"]["multiPoint"]["disabled"] = [{"name": "*"}]
    theirs, ours = (
        config.profile("default-scheduler") for config in (SchedulerConfig.read(document), SchedulerConfig())
    )
    for point, plugins in ours.enabled.items():
        assert list(theirs.enabled[point].items()) == list(plugins.items())
    assert theirs.args(VolumeBindingArgs).bind_timeout_seconds == ours.args(VolumeBindingArgs).bind_timeout_seconds
    assert theirs.args(DefaultPreemptionArgs).enough(5000) == ours.args(DefaultPreemptionArgs).enough(5000)


@pytest.mark.parametrize(
    ("plugins", "weights"),
    [
        ("score: {disabled: [{name: '*'}]}", {}),
        ("score: {disabled: [{name: '*'}], enabled: [{name: ImageLocality, weight: 7}]}", {"ImageLocality": 7}),
        (
            "multiPoint:\n      disabled: [{name: '*'}, {name: SelectorSpread}]\n"
            "      enabled: [{name: PrioritySort}, {name: DefaultBinder}, {name: TaintToleration}]",
            {"TaintToleration": 1},
        ),
    ],
)
def test_switches(plugins, weights):
    scores = read(switching(plugins)).profile("default-scheduler").scores
    assert {name: weight for name, (_, weight) in scores.items()} == weights


def test_a_null_is_an_absent_option():
    assert read("profiles:\n- schedulerName: mine\n  plugins:\n    score:\nextenders:").names == ("mine",)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("parallelism: 4\nalgorithmSource: {}", 2, "algorithmSource: is misspelt, or is an option that fakecluster"),
        ("apiVersion: kubescheduler.config.k8s.io/v1beta3", 1, "apiVersion: Invalid enum value"),
        ("percentageOfNodesToScore: 101", 1, "percentageOfNodesToScore: Expected `int` <= 100"),
        ("podInitialBackoffSeconds: 20\npodMaxBackoffSeconds: 5", 2, "must be at least podInitialBackoffSeconds"),
        ("profiles:\n- schedulerName: a\n- schedulerName: a", 3, "profiles[1]: another profile has the name a"),
        ("extenders:\n- urlPrefix: http://example.com\n  tlsConfig: {}", 3, "extenders[0].tlsConfig: is misspelt, or"),
        (switching("scoring: {}"), 3, "profiles[0].plugins.scoring: is no extension point"),
        (switching("score: {enable: []}"), 3, "profiles[0].plugins.score.enable: is misspelt"),
        (switching("permit:\n      enabled:\n      - name: Coscheduling"), 5, "has no plugin Coscheduling"),
        (switching("score: {enabled: [{name: NodePorts}]}"), 3, "score.enabled[0]: NodePorts is no score plugin"),
        (switching("filter: {enabled: [{name: NodePorts}, {name: NodePorts}]}"), 3, "NodePorts is enabled twice"),
        (switching("bind: {disabled: [{name: '*'}]}"), 3, "plugins.bind: a profile needs DefaultBinder"),
        (switching("preFilter: {disabled: [{name: NodePorts}]}"), 3, "NodePorts at filter without it at preFilter"),
        (configuring("NodePorts", "{}"), 3, "pluginConfig[0].name: fakecluster has no args for NodePorts"),
        (configuring("VolumeBinding", "shape: []"), 5, "pluginConfig[0].args.shape: is misspelt, or is an option"),
        (configuring("VolumeBinding", "kind: NodeAffinityArgs"), 5, "args.kind: must be VolumeBindingArgs"),
        (configuring("NodeResourcesFit", "scoringStrategy: {type: Best}"), 5, "scoringStrategy.type: Invalid enum"),
        (
            configuring("NodeResourcesFit", "scoringStrategy: {type: RequestedToCapacityRatio}"),
            5,
            "scoringStrategy: this type needs requestedToCapacityRatio.shape",
        ),
        (
            configuring(
                "PodTopologySpread",
                "defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]",
            ),
            4,
            "args: defaultConstraints need `defaultingType: List`",
        ),
    ],
)
def test_a_refusal_names_the_line_and_the_option(text, line, cause):
    with pytest.raises(InputError, match=f"^config.yaml:{line}: ") as refused:
        read(text)
    assert cause in str(refused.value)
