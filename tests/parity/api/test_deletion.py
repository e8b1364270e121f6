"""Deletion: grace periods, finalizers, propagation and terminating namespaces"""

from itertools import islice

import pytest

from tests.parity.api.harness.cases import cases
from tests.support.objects import config_map, deployment, idle_pod, manifest, namespace, pod
from tests.support.rest import collection, url

HOLD = "example.com/hold"


@cases(
    ("options", "before", "after"),
    {
        "background": ({"propagationPolicy": "Background"}, [], None),
        "foreground": ({"propagationPolicy": "Foreground"}, [], ["foregroundDeletion"]),
        "orphan": ({"propagationPolicy": "Orphan"}, [HOLD], [HOLD, "orphan"]),
        "orphanDependents": ({"orphanDependents": True}, [], ["orphan"]),
        "not orphanDependents": ({"orphanDependents": False}, [HOLD], [HOLD]),
        "a finalizer decides": ({}, ["orphan"], ["orphan"]),
        "the request overrides it": ({"propagationPolicy": "Foreground"}, ["orphan"], ["foregroundDeletion"]),
        "background removes it": ({"propagationPolicy": "Background"}, ["foregroundDeletion"], None),
    },
)
def test_propagation(api, options, before, after):
    obj = deployment()
    obj["metadata"]["finalizers"] = before
    api.delete(api.create(obj), **options)
    left = api.call("GET", url(obj))
    assert (sorted(left.body["metadata"]["finalizers"]) if left.code == 200 else None) == after


def test_options_in_the_query(api):
    obj = api.create(config_map())
    assert api.ok("DELETE", url(obj), dryRun="All")["status"] == "Success"
    assert api.ok("DELETE", url(obj), propagationPolicy="Orphan")["metadata"]["finalizers"] == ["orphan"]


@cases(
    ("options", "field"),
    {
        "an unknown policy": ({"propagationPolicy": "Sideways"}, "propagationPolicy"),
        "both spellings": ({"propagationPolicy": "Orphan", "orphanDependents": True}, "propagationPolicy"),
        "an unknown dry run": ({"dryRun": ["Some"]}, "dryRun"),
    },
)
def test_invalid_options(api, options, field):
    api.rejects(api.call("DELETE", url(api.create(config_map())), options), field)


def test_a_revision_as_precondition(api):
    old = api.create(config_map())
    new = api.patch(old, {"data": {"a": "2"}})
    for obj, code in ((old, 409), (new, 200)):
        options = {"preconditions": {"resourceVersion": obj["metadata"]["resourceVersion"]}}
        assert api.call("DELETE", url(obj), options).code == code


def test_a_second_delete_changes_nothing(api):
    obj = api.create(config_map(finalizers=[HOLD]))
    assert api.delete(obj) == api.delete(obj)


def test_watchers_see_the_last_stored_state(api):
    obj = api.create(config_map(finalizers=[HOLD]))
    with api.watch(collection(obj), resourceVersion=obj["metadata"]["resourceVersion"]) as events:
        api.delete(obj)
        api.patch(obj, {"metadata": {"finalizers": None}})
        marked, gone = islice(events, 2)
    assert (marked["type"], gone["type"], gone["object"]["metadata"]["finalizers"]) == ("MODIFIED", "DELETED", [HOLD])


def test_only_a_delete_can_mark_an_object(api):
    mark = {"deletionTimestamp": "2040-01-01T00:00:00Z"}
    obj = api.create(config_map(**mark))
    assert "deletionTimestamp" not in obj["metadata"]
    api.rejects(api.put(config_map(**mark)), "metadata.deletionTimestamp")


def test_an_update_cannot_take_the_mark_away(api):
    api.delete(api.create(config_map(finalizers=[HOLD])))
    assert "deletionTimestamp" in api.put(config_map(finalizers=[HOLD])).body["metadata"]


def test_a_pod_in_its_grace_period_outlives_its_finalizers(api):
    obj = api.create(pod(nodeName="a", metadata={"finalizers": [HOLD]}))
    api.delete(obj)
    api.patch(obj, {"metadata": {"finalizers": None}})
    assert api.exists(obj)


def test_a_finalizer_holds_a_pod_that_is_deleted_by_force(api):
    obj = api.create(pod(nodeName="a", metadata={"finalizers": [HOLD]}))
    assert api.delete(obj, gracePeriodSeconds=0)["metadata"]["deletionGracePeriodSeconds"] == 0
    api.patch(obj, {"metadata": {"finalizers": None}})
    assert not api.exists(obj)


def test_a_negative_grace_period_is_one_second(api):
    assert (
        api.delete(api.create(pod(nodeName="a")), gracePeriodSeconds=-5)["metadata"]["deletionGracePeriodSeconds"] == 1
    )


def test_a_finished_pod_goes_at_once(api):
    obj = api.create(pod(nodeName="a"))
    api.patch(obj, {"status": {"phase": "Succeeded"}}, "status")
    api.delete(obj)
    assert not api.exists(obj)


def test_delete_collection_with_options(api):
    api.create(idle_pod("unplaced"), pod("placed", nodeName="a"))
    api.ok("DELETE", collection(pod()), dryRun="All")
    api.ok("DELETE", collection(pod()), {"gracePeriodSeconds": 7}, fieldSelector="spec.nodeName=a")
    assert [each["metadata"].get("deletionGracePeriodSeconds") for each in api.list(pod())] == [7, None]


def test_delete_collection_stays_in_its_namespace(api):
    other = api.create(config_map("a"), config_map("b", namespace="kube-public"))
    assert len(api.ok("DELETE", collection(config_map()))["items"]) == 1
    assert api.exists(other)
    assert api.call("DELETE", "/api/v1/configmaps").code == 405


def test_a_terminating_namespace_takes_no_new_objects(api):
    home = api.create(namespace("ending"))
    obj = api.create(config_map(namespace="ending"))
    assert api.delete(home)["status"]["phase"] == "Terminating"
    refused = api.eventually(
        lambda: (a := api.post(config_map("late", namespace="ending"), dryRun="All")).code == 403 and a
    )
    assert refused.fields() == ["metadata.namespace"]
    assert api.patch(obj, {"data": {"a": "2"}})["data"] == {"a": "2"}


@pytest.mark.parametrize(
    ("subresource", "body"),
    [
        ("binding", manifest("v1", "Binding", "web", target={"name": "a"})),
        ("eviction", manifest("policy/v1", "Eviction", "web")),
    ],
    ids=["binding", "eviction"],
)
def test_a_terminating_namespace_takes_no_binding_and_no_eviction(api, subresource, body):
    home = api.create(namespace(f"no-{subresource}"))
    obj = api.create(idle_pod(metadata={"namespace": f"no-{subresource}"}))
    api.delete(home)
    api.eventually(lambda: api.call("POST", url(obj, subresource), body, dryRun="All").code == 403)
