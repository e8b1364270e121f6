"""Lists, selectors and watches"""

from itertools import islice

import pytest

from tests.parity.api.harness.cases import UNREADABLE, cases
from tests.support.objects import config_map, idle_pod, manifest, namespace, pod
from tests.support.rest import collection, url

pytestmark = pytest.mark.both_transports
MAPS = collection(config_map())


def names(objects):
    return [obj["metadata"]["name"] for obj in objects]


def summary(events, count):
    return [(event["type"], event["object"]["metadata"]["name"]) for event in islice(events, count)]


def revision(obj):
    return obj["metadata"]["resourceVersion"]


def test_label_selectors(api):
    api.create(
        idle_pod("c"),
        idle_pod("b", metadata={"labels": {"tier": "db", "size": "10"}}),
        idle_pod("a", metadata={"labels": {"tier": "web", "size": "2", "empty": ""}}),
    )
    expected = {
        "": "abc",
        "tier=web": "a",
        "tier == web": "a",
        "tier!=web": "bc",
        "tier": "ab",
        "!tier": "c",
        "tier in (web, db)": "ab",
        "tier notin (web,db)": "c",
        "tier in (web,db),size>2": "b",
        "size<10": "a",
        "empty=": "a",
    }
    assert {text: "".join(names(api.list(pod(), labelSelector=text))) for text in expected} == expected
    for text in ("tier in web", "=web", "tier=a b", "size>big", "tier,", "tier=(web)", "-tier"):
        assert api.call("GET", collection(pod()), labelSelector=text).code == 400, text


def test_field_selectors(api):
    api.create(idle_pod("a"), pod("b", nodeName="n"))
    expected = {
        "metadata.name=a": "a",
        "metadata.name!=a": "b",
        "spec.nodeName=": "a",
        "spec.nodeName==n,status.phase!=Failed": "b",
        "metadata.namespace=other": "",
    }
    assert {text: "".join(names(api.list(pod(), fieldSelector=text))) for text in expected} == expected
    answer = api.call("GET", collection(pod()), fieldSelector="spec.priority=0")
    assert (answer.code, answer.body["message"]) == (400, "field label not supported: spec.priority")


def test_a_list_across_namespaces(api):
    mine = {"mine": "yes"}
    api.create(namespace("a"), config_map("z", namespace="a", labels=mine), config_map("y", labels=mine))
    listing = api.ok("GET", "/api/v1/configmaps", labelSelector="mine")
    assert (listing["kind"], names(listing["items"])) == ("ConfigMapList", ["z", "y"])
    assert "kind" not in listing["items"][0]


def test_pages_come_from_one_snapshot(api):
    api.create(*map(idle_pod, "acd"))
    first = api.ok("GET", collection(pod()), limit=1)
    api.create(idle_pod("b"))
    api.delete(pod("c"))
    second = api.ok("GET", collection(pod()), limit=5, **{"continue": first["metadata"]["continue"]})
    assert (names(first["items"]), names(second["items"])) == (["a"], ["c", "d"])
    assert revision(second) == revision(first)
    assert "continue" not in second["metadata"]


def test_a_watch_resumes_after_a_revision(api):
    start = api.create(config_map("before"))
    api.create(config_map("a"))
    changed = api.patch(config_map("a"), {"data": {"a": "2"}})
    with api.watch(MAPS, resourceVersion=revision(start)) as events:
        api.delete(config_map("a"))
        added, modified, deleted = islice(events, 3)
    assert [event["type"] for event in (added, modified, deleted)] == ["ADDED", "MODIFIED", "DELETED"]
    assert modified["object"] == changed
    assert deleted["object"]["data"] == {"a": "2"}
    assert int(revision(deleted["object"])) > int(revision(changed))


def test_a_watch_from_zero_starts_with_what_exists(api):
    api.create(config_map("a"))
    with api.watch(MAPS, resourceVersion="0", fieldSelector="metadata.name=a") as events:
        assert summary(events, 1) == [("ADDED", "a")]


def test_objects_enter_and_leave_a_selector(api):
    obj = api.create(config_map("a"))
    with api.watch(MAPS, resourceVersion=revision(obj), labelSelector="in=yes") as events:
        api.create(config_map("other"))
        for value in ("yes", "no", "still-no", "yes"):
            api.patch(obj, {"metadata": {"labels": {"in": value}}})
        assert summary(events, 3) == [("ADDED", "a"), ("DELETED", "a"), ("ADDED", "a")]


@pytest.mark.slow
def test_a_watch_ends_at_its_time_out(api):
    with api.watch(MAPS, resourceVersion=revision(api.create(config_map())), timeoutSeconds=1) as events:
        assert list(events) == []


@pytest.mark.parametrize(
    "selector",
    [
        *("a in ()", "a in (,)", "a in (b,)", "a in (,b)", "a notin (b , c)", "! a", "a=,b", "in in (in)", " a , b "),
        *(
            "a in (b",
            "a in (b c)",
            "a in (b,=)",
            "a in (=)",
            "a b",
            "!",
            "!a=b",
            ",",
            "a,,b",
            "a>",
            "a>1.5",
            "a=-",
            "a/b/c",
        ),
    ],
)
def test_the_grammar_of_label_selectors(api, selector):
    api.create(config_map("empty", labels={"a": "", "b": "1"}), config_map("b", labels={"a": "b"}), config_map("none"))
    assert api.call("GET", MAPS, labelSelector=selector).code in (200, 400)


@pytest.mark.parametrize(
    ("selector", "code"),
    [
        (",metadata.name=a,,metadata.name==a,", 200),
        (r"metadata.name=a\,b", 200),
        ("metadata.name=", 200),
        ("metadata.name", 400),
        ("metadata.name=a=b", 400),
        (r"metadata.name=a\b", 400),
        ("metadata.name in (a)", 400),
        ("data.a=1", 400),
    ],
)
def test_the_grammar_of_field_selectors(api, selector, code):
    api.create(config_map("a"))
    assert api.call("GET", MAPS, fieldSelector=selector).code == code


def test_pages_under_a_selector(api):
    api.create(*(config_map(name, labels={"odd": str(i % 2)}) for i, name in enumerate("abcdef")))
    first = api.ok("GET", MAPS, limit=2, labelSelector="odd=1")
    second = api.ok("GET", MAPS, limit=2, labelSelector="odd=1", **{"continue": first["metadata"]["continue"]})
    assert (names(first["items"]), names(second["items"])) == (["b", "d"], ["f"])


def test_a_list_at_an_earlier_revision(api):
    first = api.create(config_map("a"))
    api.create(config_map("b"))
    assert names(api.list(first, resourceVersion=revision(first), resourceVersionMatch="Exact")) == ["a"]
    assert names(api.list(first, resourceVersion=revision(first), limit=5)) == ["a"]


def test_a_list_from_the_cache_has_no_pages(api):
    api.create(config_map("a"), config_map("b"))
    assert api.eventually(lambda: len(api.list(config_map(), resourceVersion="0", limit=1)) == 2)


@cases(
    ("query", "code"),
    {
        "a match without a revision": ({"resourceVersionMatch": "Exact"}, 422),
        "an unknown match": ({"resourceVersionMatch": "Newest", "resourceVersion": "1"}, 422),
        "exactly zero": ({"resourceVersionMatch": "Exact", "resourceVersion": "0"}, 422),
        "initial events in a list": ({"sendInitialEvents": "true"}, 422),
        "initial events without a match": ({"watch": "true", "sendInitialEvents": "true"}, 422),
        "a match in a plain watch": ({"watch": "true", "resourceVersionMatch": "NotOlderThan"}, 422),
        "a limit that is no number": ({"limit": "many"}, 400),
        "a negative limit": ({"limit": "-1"}, 200),
    },
)
def test_list_options(api, query, code):
    assert api.call("GET", MAPS, **query).code == code


def test_a_revision_from_the_future(api):
    assert api.call("GET", MAPS, resourceVersion="999999999").code == 504


def test_a_broken_continue_token(api):
    with api.differs(UNREADABLE):
        assert api.call("GET", MAPS, **{"continue": "nonsense"}).refusal() == (400, "BadRequest")


def test_a_watch_of_one_name_by_the_old_path(api):
    start = api.create(config_map("before"))
    with api.watch("/api/v1/watch/namespaces/default/configmaps/b", resourceVersion=revision(start)) as events:
        api.create(config_map("a"), config_map("b"))
        assert summary(events, 1) == [("ADDED", "b")]


def test_a_pod_enters_a_field_selector_when_it_is_bound(api):
    obj = api.create(idle_pod())
    with api.watch(collection(obj), resourceVersion=revision(obj), fieldSelector="spec.nodeName=a") as events:
        api.ok("POST", url(obj, "binding"), manifest("v1", "Binding", "web", target={"name": "a"}))
        api.delete(obj, gracePeriodSeconds=0)
        assert [kind for kind, _ in summary(events, 3)] == ["ADDED", "MODIFIED", "DELETED"]


def test_a_write_that_changes_nothing_is_no_event(api):
    obj = api.create(config_map("a"))
    with api.watch(MAPS, resourceVersion=revision(obj)) as events:
        api.put(obj)
        api.create(config_map("b"))
        assert summary(events, 1) == [("ADDED", "b")]


@pytest.mark.slow
def test_a_bookmark_comes_before_the_time_out(api):
    start = revision(api.create(config_map()))
    with (
        api.uncompared(),
        api.watch(MAPS, resourceVersion=start, allowWatchBookmarks="true", timeoutSeconds=4) as events,
    ):
        api.create(config_map("elsewhere", namespace="kube-public"))
        bookmark = next(events)
    assert (bookmark["type"], bookmark["object"]["kind"]) == ("BOOKMARK", "ConfigMap")
    assert bookmark["object"]["metadata"].keys() == {"resourceVersion"}
    assert int(revision(bookmark["object"])) > int(start)


STREAMING = {"sendInitialEvents": "true", "resourceVersionMatch": "NotOlderThan", "allowWatchBookmarks": "true"}


@cases(
    ("query", "listed"),
    {
        "all": ({}, "ab"),
        "by label": ({"labelSelector": "odd"}, "a"),
        "by name": ({"fieldSelector": "metadata.name=b"}, "b"),
        "none": ({"labelSelector": "absent"}, ""),
    },
)
def test_a_streaming_list(api, query, listed):
    api.create(config_map("a", labels={"odd": "yes"}), config_map("b"))
    # The cache gives them in no order, and its revision is the whole store's.
    with api.uncompared(), api.watch(MAPS, **STREAMING, **query) as events:
        *added, end = islice(events, len(listed) + 1)
    assert sorted(summary(added, 2)) == [("ADDED", name) for name in listed]
    assert int(revision(end["object"])) >= max((int(revision(each["object"])) for each in added), default=1)
    del end["object"]["metadata"]["resourceVersion"]
    api.note([sorted(added, key=lambda each: each["object"]["metadata"]["name"]), end])
    assert end["object"]["metadata"]["annotations"]["k8s.io/initial-events-end"] == "true"


def test_a_streaming_list_goes_on_as_a_watch(api):
    first = api.create(config_map("a"))
    with api.watch(MAPS, **STREAMING, resourceVersion=revision(first)) as events:
        assert summary(events, 1) == [("ADDED", "a")]
        with api.uncompared():
            assert next(events)["type"] == "BOOKMARK"
        api.create(config_map("b"))
        assert summary(events, 1) == [("ADDED", "b")]


def test_a_streaming_list_without_bookmarks_has_no_end_mark(api):
    api.create(config_map("a"))
    with api.watch(MAPS, sendInitialEvents="true", resourceVersionMatch="NotOlderThan") as events:
        assert summary(events, 1) == [("ADDED", "a")]
        api.create(config_map("b"))
        assert summary(events, 1) == [("ADDED", "b")]
