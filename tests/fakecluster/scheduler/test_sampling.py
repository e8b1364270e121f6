"""The sampler's columns always show what the nodes themselves would."""

import random

import pytest

from fakecluster import builders
from fakecluster.scheduler.sampling import NodeSampler
from schedcore.cache import columns
from schedcore.cache.equivalence import by_label, by_resources
from schedcore.model.resources import NODES, PODS
from schedcore.state import ClusterState


def cluster_of(count):
    state = ClusterState()
    for number in range(count):
        state.observe(NODES, None, builders.node(f"n{number}", labels={"rack": str(number % 3)}))
    return state, NodeSampler(state)


def in_rack_0(nodes):
    return columns.only(nodes, [rack == "0" for rack in by_label("rack")(nodes)])


def test_a_search_goes_on_where_the_last_one_stopped():
    _, sampler = cluster_of(10)
    found = [[node.name for node in sampler.search(in_rack_0, enough)] for enough in (3, 2, 9)]
    assert found == [["n0", "n3", "n6"], ["n9", "n0"], ["n3", "n6", "n9", "n0"]]


@pytest.mark.parametrize("seed", range(3))
def test_columns_follow_pods_and_nodes(seed):
    (state, sampler), rng, placed = cluster_of(12), random.Random(seed), []
    for number in range(60):
        name = f"n{rng.randrange(12)}"
        match rng.randrange(4):
            case 0 if placed:
                state.observe(PODS, placed.pop(), None)
            case 1:
                state.observe(NODES, state.nodes[name], builders.node(name, labels={"rack": str(rng.randrange(3))}))
            case _:
                placed.append(builders.pod(f"p{number}", {"cpu": "100m"}, nodeName=name))
                state.observe(PODS, None, placed[-1])
        rows = sampler.search(in_rack_0, 3)
        nodes = [state.node_states[node.name] for node in rows]
        assert {node.labels["rack"] for node in nodes} == {"0"}
        assert list(by_resources(rows)) == list(by_resources(nodes))
