"""Lists, selectors and watches."""

from itertools import islice

from tests.support.objects import config_map, idle_pod, namespace, pod
from tests.support.rest import collection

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


def test_a_watch_ends_at_its_time_out(api):
    with api.watch(MAPS, resourceVersion=revision(api.create(config_map())), timeoutSeconds=1) as events:
        assert list(events) == []
