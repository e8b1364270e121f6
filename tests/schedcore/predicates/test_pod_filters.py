"""The filters that count other pods: topology spread and pod affinity."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schedcore.cache.pod_info import PodInfo
from schedcore.predicates.verdict import Outcome, all_of
from tests.support.objects import namespace, node, state_of
from tests.support.rules import (
    FILTERS,
    HOSTNAME,
    ZONE,
    away,
    fitting,
    member,
    near,
    spread,
    tainted,
    term,
    verdicts,
    zoned_nodes,
)

HARD = "DoNotSchedule"


ONE_EACH = [member("web", "a"), member("web", "c")]


@pytest.mark.parametrize(
    ("spec", "placed", "nodes"),
    [
        pytest.param({}, [member("web", "a")], "c", id="the emptier zone"),
        pytest.param({"skew": 2}, [member("web", "a")], "abc", id="within the skew"),
        pytest.param({}, [member("web", "a", metadata={"deletionTimestamp": "x"})], "abc", id="terminating"),
        pytest.param({}, [member("web", "a", metadata={"namespace": "other"})], "abc", id="another namespace"),
        pytest.param({}, ONE_EACH, "abc", id="even"),
        pytest.param({"minDomains": 3}, ONE_EACH, "", id="too few domains"),
        pytest.param({"matchLabelKeys": ["version"]}, [member("web", "a")], "abc", id="another version"),
        pytest.param({"key": HOSTNAME}, ONE_EACH, "bd", id="by host"),
    ],
)
def test_topology_spread(spec, placed, nodes):
    labels = {"labels": {"app": "web", "version": "2"}}
    subject = member("web", metadata=labels, topologySpreadConstraints=spread(HARD, **spec))
    assert fitting("PodTopologySpread", subject, *placed) == nodes


@pytest.mark.parametrize(
    ("selector", "policies", "fits"),
    [
        ({ZONE: "east"}, {}, True),
        ({ZONE: "east"}, {"nodeAffinityPolicy": "Ignore"}, False),
        ({}, {}, False),
        ({}, {"nodeTaintsPolicy": "Honor"}, True),
    ],
)
def test_whether_a_zone_that_the_pod_cannot_use_counts(selector, policies, fits):
    closed = tainted("c", ("x", "NoSchedule")) | {"metadata": node("c", labels={ZONE: "west"})["metadata"]}
    subject = member("web", nodeSelector=selector, topologySpreadConstraints=spread(HARD, **policies))
    assert verdicts("PodTopologySpread", subject, closed, member("web", "a"))["a"].fits is fits


ELSEWHERE = member("db", "a", metadata={"namespace": "other"})


@pytest.mark.parametrize(
    ("affinity", "placed", "nodes"),
    [
        pytest.param(near(term("db")), [member("db", "a")], "ab", id="near"),
        pytest.param(near(term("db")), [], "", id="no company"),
        pytest.param(near(term("web")), [], "abc", id="the first of its kind"),
        pytest.param(
            near(term("db"), term("x")), [member("db", "a"), member("x", "a")], "", id="one pod for all terms"
        ),
        pytest.param(near(term("db")), [ELSEWHERE], "", id="its own namespace"),
        pytest.param(near(term("db", namespaces=["other"])), [ELSEWHERE], "ab", id="a namespace by name"),
        pytest.param(
            near(term("db", namespaceSelector={"matchLabels": {"team": "x"}})), [ELSEWHERE], "ab", id="by label"
        ),
        pytest.param(away(term("db")), [member("db", "a")], "cd", id="away"),
        pytest.param(away(term("db", HOSTNAME)), [member("db", "a")], "bcd", id="away by host"),
        pytest.param({}, [member("db", "c", affinity=away(term("web")))], "abd", id="a placed pod objects"),
    ],
)
def test_pod_affinity(affinity, placed, nodes):
    other = namespace("other")
    other["metadata"]["labels"] = {"team": "x"}
    assert fitting("InterPodAffinity", member("web", affinity=affinity), other, *placed) == nodes


def test_preemption_can_cure_anti_affinity_but_not_affinity():
    def outcome(affinity):
        return verdicts("InterPodAffinity", member("web", affinity=affinity), member("db", "a"))["a"].outcome

    assert (outcome(away(term("db"))), outcome(near(term("x")))) == (Outcome.UNFIT, Outcome.UNRESOLVABLE)


_AFFINITIES = st.sampled_from([{}, away(term("web")), away(term("db", HOSTNAME)), near(term("web")), near(term("db"))])


_PLACED = st.tuples(st.sampled_from(["web", "db"]), st.sampled_from("abcd"), _AFFINITIES, st.booleans())


@given(_AFFINITIES, st.sampled_from([ZONE, HOSTNAME]), st.lists(_PLACED, max_size=7))
def test_supposing_pods_gone_is_the_same_as_removing_them(affinity, key, entries):
    subject = member("web", requests={"cpu": 2}, affinity=affinity, topologySpreadConstraints=spread(HARD, key))
    placed = [
        (member(app, on, f"pod-{index}", requests={"cpu": 1}, affinity=preferences), leaves and on == "a")
        for index, (app, on, preferences, leaves) in enumerate(entries)
    ]
    state = state_of(*zoned_nodes(), *(each for each, _ in placed))
    leaving = {PodInfo.of(each).key for each, leaves in placed if leaves}
    supposed = state.node("a").with_pods(
        removed=[each for each in state.node("a").usage.below(1) if each.key in leaving]
    )
    for plugin in ("NodeResourcesFit", "PodTopologySpread", "InterPodAffinity"):
        expected = verdicts(plugin, subject, *(each for each, leaves in placed if not leaves))["a"]
        assert all_of([FILTERS[plugin](subject, state)])(supposed) == expected
