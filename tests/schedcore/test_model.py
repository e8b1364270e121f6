from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schedcore.model import pods, quantity, selectors, times
from tests.support.objects import container, pod


@pytest.mark.parametrize(
    ("text", "value"),
    [("1Gi", 2**30), ("1G", 10**9), ("500m", Fraction(1, 2)), ("1e3", 1000), ("1E", 10**18), (".5Ki", 512), (2, 2)],
)
def test_quantities(text, value):
    assert quantity.parse(text) == value


@pytest.mark.parametrize("text", ["", "1GB", "1gi", "1K", "Gi", "1 Gi", "1e999999999", "\u0661", True, None])
def test_what_is_no_quantity(text):
    with pytest.raises(ValueError, match="is not a quantity"):
        quantity.parse(text)


def test_quantities_round_up():
    assert (quantity.units("1001m"), quantity.millis("100100u")) == (2, 101)


@given(st.decimals(0, 10**6, places=3), st.sampled_from(["", "m", "k", "G", "Ki", "Gi", "e3", "e-2"]))
def test_the_canonical_form_keeps_the_value(number, suffix):
    text = f"{number:f}{suffix}"
    assert quantity.parse(quantity.canonical(text)) == quantity.parse(text)


@pytest.mark.parametrize(("text", "seconds"), [("0", 0), ("90s", 90), ("1h30m", 5400), ("1.5m", 90), ("250ms", 0.25)])
def test_durations(text, seconds):
    assert times.parse_duration(text) == seconds


@pytest.mark.parametrize(("text", "nanoseconds"), [("-1.5us", -1500), ("+1m1ns", 60_000_000_001), ("-0", 0)])
def test_a_go_duration_is_exact_and_may_have_a_sign(text, nanoseconds):
    assert times.parse_go_duration(text) == nanoseconds


@pytest.mark.parametrize("text", ["", "5", "-5m", "5 m", "1d", "9999999999h"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="duration"):
        times.parse_duration(text)


def cpu(amount, **fields):
    return container(requests={"cpu": amount}, **fields)


def sidecar(amount):
    return cpu(amount, restartPolicy="Always")


@pytest.mark.parametrize(
    ("spec", "millicores"),
    [
        pytest.param({"containers": [cpu(1), cpu("500m")]}, 1500, id="containers add up"),
        pytest.param({"initContainers": [cpu(3), cpu(2)]}, 3000, id="the largest init container"),
        pytest.param({"initContainers": [cpu("500m")]}, 1000, id="a small init container"),
        pytest.param({"initContainers": [sidecar(2)]}, 3000, id="a sidecar keeps running"),
        pytest.param({"initContainers": [sidecar(2), cpu(4)]}, 6000, id="init beside an earlier sidecar"),
        pytest.param({"initContainers": [cpu(4), sidecar(2)]}, 4000, id="init before a sidecar"),
        pytest.param({"resources": {"requests": {"cpu": 5}}, "overhead": {"cpu": "100m"}}, 5100, id="pod level"),
        pytest.param({"containers": [container(resources={"limits": {"cpu": 9}})]}, 0, id="limits are not read"),
    ],
)
def test_pod_requests(spec, millicores):
    assert pods.requests(pod(**{"containers": [cpu(1)]} | spec))["cpu"] == millicores


@pytest.mark.parametrize(
    ("asked", "reason", "millicores"), [(1, None, 2000), (3, "Deferred", 3000), (3, "Infeasible", 2000)]
)
def test_a_pod_that_is_being_resized(asked, reason, millicores):
    status = {"containerStatuses": [cpu(2)], "conditions": [{"type": "PodResizePending", "reason": reason}]}
    assert pods.requests(pod(containers=[cpu(asked)]) | {"status": status})["cpu"] == millicores


def test_label_selectors():
    assert selectors.matches_labels({}, {})
    assert not selectors.matches_labels(None, {})
    selector = {"matchLabels": {"a": "1"}, "matchExpressions": [{"key": "b", "operator": "DoesNotExist"}]}
    assert [selectors.matches_labels(selector, labels) for labels in ({"a": "1"}, {"a": "1", "b": ""}, {})] == [1, 0, 0]


def test_node_selectors():
    by_name = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}
    by_size = {"matchExpressions": [{"key": "size", "operator": "Gt", "values": ["9"]}]}
    selector = {"nodeSelectorTerms": [{}, by_name, by_size]}
    nodes = [("a", {}), ("b", {"size": "10"}), ("b", {"size": "9"}), ("b", {"size": "big"})]
    assert [selectors.matches_node(selector, *node) for node in nodes] == [True, True, False, False]
