from schedcore.model.resources import PODS
from tests.support.objects import pod, state_of


def on(node, uid="1"):
    return pod(requests={"cpu": 1}, nodeName=node, metadata={"uid": uid})


def millicores(state):
    return [state.node(name).load.requested["cpu"] for name in "ab"]


def test_an_assumed_pod_counts_until_it_is_forgotten():
    state = state_of(on(""))
    state.assume(on("a"))
    state.observe(PODS, on(""), on(""))
    assert millicores(state) == [1000, 0]
    state.forget(on("a"))
    assert millicores(state) == [0, 0]


def test_what_the_cluster_says_outranks_an_assumption_made_before_or_after():
    early, late = state_of(), state_of(on("b"))
    early.assume(on("a"))
    early.observe(PODS, on(""), on("b"))
    late.assume(on("a"))
    for state in (early, late):
        state.forget(on("a"))
        assert millicores(state) == [0, 1000]


def test_a_pod_that_is_replaced_under_its_name_counts_once():
    state = state_of(on("a"))
    state.observe(PODS, on("a"), on("b", uid="2"))
    assert millicores(state) == [0, 1000]
