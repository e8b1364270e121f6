"""Judging nodes by sort, with all that is remembered, gives what judging each one in a new state would."""

import random

import pytest

from fakecluster import builders
from schedcore.cache import equivalence
from schedcore.cache.equivalence import PerClass
from schedcore.model import resources
from schedcore.model.nodes import HOSTNAME, ZONE
from schedcore.model.objects import key_of
from schedcore.model.volumes import SELECTED_NODE
from schedcore.predicates.node_set import NodeSet
from schedcore.predicates.registry import PREDICATES
from schedcore.predicates.verdict import all_of, sift
from schedcore.priorities.registry import SCORES
from schedcore.state import ClusterState
from tests.support.rules import FILTERS

NAMES = [f"n{number}" for number in range(8)]
REQUIRED, PREFERRED = (
    "requiredDuringSchedulingIgnoredDuringExecution",
    "preferredDuringSchedulingIgnoredDuringExecution",
)


def some(rng, **options):
    return {key: value for key, value in options.items() if rng.random() < 0.4}


def a_pod(rng, name):
    term = {"labelSelector": {"matchLabels": {"app": rng.choice("ab")}}, "topologyKey": rng.choice([ZONE, HOSTNAME])}
    wish = rng.choice([{REQUIRED: [term]}, {PREFERRED: [{"weight": 5, "podAffinityTerm": term}]}])
    spread = term | {"maxSkew": 1, "whenUnsatisfiable": rng.choice(["DoNotSchedule", "ScheduleAnyway"])}
    spec = some(
        rng,
        nodeSelector={ZONE: rng.choice("xy")},
        tolerations=[{"key": "t", "operator": "Exists"}],
        affinity={rng.choice(["podAffinity", "podAntiAffinity"]): wish},
        topologySpreadConstraints=[spread | some(rng, nodeTaintsPolicy="Honor")],
    )
    annotations = {"cni.yunion.io/network": rng.choice(["red", "blue"])} if rng.random() < 0.5 else None
    metadata = {"labels": {"app": rng.choice("ab")}, "uid": name}
    return builders.pod(name, {"cpu": rng.choice("123")}, annotations, [f"c{rng.randrange(4)}"], metadata, **spec)


def a_change(rng):
    name, number = rng.choice(NAMES), rng.randrange(4)
    labels = {
        key: value for key, value in ((ZONE, rng.choice("xy")), (HOSTNAME, f"alias-{name}")) if rng.random() < 0.7
    }
    taints = [{"key": "t", "effect": rng.choice(["NoSchedule", "PreferNoSchedule"])}]
    node = builders.node(name, cpu=rng.choice("48"), labels=labels) | {
        "spec": some(rng, taints=taints, unschedulable=True)
    }
    pin = rng.choice([(HOSTNAME, name), (HOSTNAME, f"alias-{name}"), (ZONE, "x")])
    terms = [{"matchExpressions": [{"key": pin[0], "operator": "In", "values": [pin[1]]}]}]
    volume = {"capacity": {"storage": "2Gi"}, "nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    volume |= some(rng, claimRef={"namespace": "default", "name": f"c{rng.randrange(4)}"})
    pod = a_pod(rng, f"p{rng.randrange(10)}")
    return rng.choice(
        [
            (resources.NODES, node),
            (
                resources.HOSTS,
                builders.host(name, rng.choice(["3Gi", "5Gi"]), **some(rng, networks=["red"], online=False)),
            ),
            (resources.NETWORKS, builders.network("red", cidr=rng.choice(["192.0.2.0/30", "192.0.2.0/24"]))),
            (resources.PODS, pod | {"spec": pod["spec"] | {"nodeName": name}}),
            (resources.VOLUMES, builders.manifest("v1", "PersistentVolume", f"v{number}", spec=volume)),
            (
                resources.CLAIMS,
                builders.claim(
                    f"c{number}",
                    "2Gi",
                    metadata=some(rng, annotations={SELECTED_NODE: name}),
                    **some(rng, volumeName="v0"),
                ),
            ),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_equivalence_classes_and_memos_change_no_answer(seed, monkeypatch):
    rng, kept, objects = random.Random(seed), ClusterState(), {}
    rules = [PREDICATES[name] for name in ("host-status", "network", "local-volume")]
    rules += [rule for name, rule in FILTERS.items() if "Volume" not in name]
    for _ in range(250):
        resource, obj = a_change(rng)
        old = objects.pop((resource, key_of(obj)), None)
        if old and rng.random() < 0.2:
            kept.observe(resource, old, None)
        else:
            objects[resource, key_of(obj)] = obj
            kept.observe(resource, old, obj)
        fresh, pod = ClusterState(), a_pod(rng, "new")
        for (resource, _), each in objects.items():
            fresh.observe(resource, None, each)
        names = sorted(kept.nodes)
        for rule in rules:
            refusals, check = {}, all_of([rule(pod, fresh)])
            sift(rule(pod, kept), kept.named_nodes(names), refusals, lambda verdict: verdict)
            assert refusals == {name: found for name in names if not (found := check(fresh.node(name))).fits}
            by_name = {}
            NodeSet(kept, names).sift(rule(pod, kept), by_name, lambda verdict: verdict)
            assert by_name == refusals
        for rank in SCORES.values() if names else ():
            quick = rank(pod, kept, kept.named_nodes(names))
            with monkeypatch.context() as patch:
                patch.setattr(
                    PerClass, "classifier", property(lambda self: equivalence.names, lambda *_: None)
                )  # Each node is its own class.
                assert quick == rank(pod, fresh, fresh.named_nodes(names))
