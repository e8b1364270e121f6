from schedcore.model.resources import NODES, PODS
from schedcore.model.selectors import equalities
from tests.support.objects import node, pod, state_of
from tests.support.rules import away, member, near, term


def on(node, uid="1"):
    return pod(requests={"cpu": 1}, nodeName=node, metadata={"uid": uid})


def millicores(state):
    return [state.node(name).usage.requested["cpu"] for name in "ab"]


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


def test_pods_outlast_their_node_and_are_there_when_it_returns():
    state = state_of(node("a"), on("a"))
    state.observe(NODES, node("a"), None)
    state.observe(NODES, None, node("a"))
    assert state.node_states["a"].usage.requested["cpu"] == 1000


def test_a_nomination_ends_when_the_pod_is_assumed():
    nominee = on("") | {"status": {"nominatedNodeName": "a"}}
    state = state_of(nominee)
    assert list(state.nominees) == ["a"]
    state.assume(nominee | {"spec": on("a")["spec"]})
    state.observe(PODS, nominee, nominee)
    assert state.nominees == {}


def test_nothing_is_kept_of_pods_that_have_gone():
    wishes = near(term("db")) | away(term("web"))
    residents = [member("web", name, claims=["data"], affinity=wishes) for name in "ab"]
    relabelled = member("db", "a", name="web-a")
    state = state_of(*residents)
    state.observe(PODS, residents[0], relabelled)
    assert [dict(per_node) for _, per_node in state.pod_counts.select(equalities({"app": "web"}))] == [{"b": 1}]
    for each in (relabelled, residents[1]):
        state.observe(PODS, each, None)
    assert not any(vars(state.pod_counts).values())
