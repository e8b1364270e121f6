"""The filters that read a node's name, labels and taints. tests/parity/scheduler holds them to the real ones."""

import pytest

from tests.support.objects import pod
from tests.support.rules import (
    HOSTNAME,
    REQUIRED,
    ZONE,
    fitting,
    labelled,
    tainted,
)


def test_node_name():
    assert (fitting("NodeName", pod(nodeName="b")), fitting("NodeName", pod())) == ("b", "abcd")


@pytest.mark.parametrize(
    ("toleration", "nodes"),
    [
        ({"key": "other", "operator": "Exists"}, "cd"),
        ({"key": "gpu", "operator": "Exists"}, "abcd"),
        ({"key": "gpu", "effect": "NoExecute"}, "bcd"),
        ({"key": "gpu", "value": "yes"}, "cd"),
        ({"operator": "Exists"}, "abcd"),
    ],
)
def test_taints(toleration, nodes):
    effects = zip("abc", ("NoSchedule", "NoExecute", "PreferNoSchedule"), strict=True)
    marked = [tainted(name, ("gpu", effect)) for name, effect in effects]
    assert fitting("TaintToleration", pod(tolerations=[toleration]), *marked) == nodes


def test_a_cordon():
    cordoned, toleration = tainted("a", unschedulable=True), {"key": "node.kubernetes.io/unschedulable"}
    assert fitting("NodeUnschedulable", pod(), cordoned) == "bcd"
    assert fitting("NodeUnschedulable", pod(tolerations=[toleration]), cordoned) == "abcd"


@pytest.mark.parametrize(
    ("selector", "terms", "nodes"),
    [
        ({}, [labelled(ZONE, "east", operator="NotIn")], "cd"),
        ({}, [labelled(ZONE, "west"), labelled(HOSTNAME, "a")], "ac"),
        ({ZONE: "east"}, [labelled(ZONE, "west"), labelled(HOSTNAME, "a")], "a"),
        ({}, [{}], ""),
    ],
)
def test_node_affinity(selector, terms, nodes):
    subject = pod(nodeSelector=selector, affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}})
    assert fitting("NodeAffinity", subject) == nodes
