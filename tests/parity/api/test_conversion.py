"""Conversion webhooks"""

import pytest
from aiohttp import web

from tests.parity.api.harness.cases import cases, edited
from tests.parity.api.harness.widgets import definition, record, version, widget
from tests.support.rest import APPLY, MERGE, TABLE, Rest, collection, eventually, url
from tests.support.webhooks import add, allow, patching, renaming, rule

NUMBER = {"type": "integer"}
V1, V2 = widget({"size": 1}), widget({"count": 1}, version="v2")


def versions():
    def parts(field):
        scale = {"specReplicasPath": f".spec.{field}", "statusReplicasPath": ".status.size"}
        path = {"jsonPath": f".spec.{field}"}
        columns = [{"name": field, "type": "integer", **path}]
        return {
            "subresources": {"status": {}, "scale": scale},
            "selectableFields": [path],
            "additionalPrinterColumns": columns,
        }

    v2 = record(count=NUMBER, shape=NUMBER, colour={"type": "string", "default": "red"})
    return version(record(size=NUMBER, shape=NUMBER), **parts("size")), version(v2, "v2", **parts("count"))


def define(api, hooks, reviews=("v1",)):
    webhook = {"clientConfig": hooks.client_config("convert", renaming), "conversionReviewVersions": list(reviews)}
    widgets = edited(definition(*versions()), {"spec.conversion": {"strategy": "Webhook", "webhook": webhook}})
    with api.uncompared():
        api.create(widgets)
        api.established(widgets)
    return widgets


def apply(api, obj, manager="me", **query):
    """A real server delays a POST by two seconds while the definition is new."""
    return api.call("PATCH", url(obj), obj, APPLY, fieldManager=manager, **query)


@cases("reviews", {"v1": ["v1"], "v1beta1": ["v1beta1"]})
def test_a_read(api, hooks, reviews):
    define(api, hooks, reviews)
    apply(api, V1)
    assert api.get(V2)["spec"] == {"count": 1}
    call = hooks.calls[-1]
    api.note({"path": call.path, "review": call.review})


def test_writes(api, hooks):
    define(api, hooks)
    created = apply(api, V2).body
    assert api.get(V1)["spec"] == {"size": 1}
    api.put(edited(created, {"spec.count": 2}))
    api.patch(V2, {"spec": {"count": 3}})
    api.patch(V2, {"status": {"size": 3}}, "status")
    api.patch(V2, {"spec": {"replicas": 4}}, "scale")
    api.call("PATCH", url(V2), {"spec": {"count": 5}}, MERGE, dryRun="All")
    assert api.get(V1)["spec"] == {"size": 4}
    api.patch(V2, {"metadata": {"finalizers": ["example.com/keep"]}})
    api.delete(V2)
    api.patch(V2, {"metadata": {"finalizers": None}})
    assert not api.exists(V1)


def test_ownership_across_versions(api, hooks):
    define(api, hooks)
    apply(api, V1)
    other = widget({"count": 2}, version="v2")
    assert apply(api, other, "you").code == 409
    assert apply(api, other, "you", force="true").code == 200
    api.patch(V1, {"spec": {"size": 3}})
    assert apply(api, other, "you").code == 409


def test_an_applier_that_moves_to_another_version(api, hooks):
    define(api, hooks)
    apply(api, V1)
    assert apply(api, widget({"shape": 1}, version="v2")).body["spec"] == {"shape": 1}


def test_a_field_that_is_owned_in_another_version_too_stays(api, hooks):
    define(api, hooks)
    apply(api, V2)
    apply(api, V1, "you")
    assert apply(api, widget({"shape": 1}), "you").body["spec"] == {"shape": 1, "size": 1}


def test_lists(api, hooks):
    define(api, hooks)
    for size, name in enumerate("abc"):
        apply(api, widget({"size": size}, name, labels={"name": name}))
    assert [each["spec"]["count"] for each in api.list(V2)] == [0, 1, 2]
    assert len(api.list(V2, fieldSelector="spec.count=1")) == len(api.list(V2, labelSelector="name=c")) == 1
    first = api.ok("GET", collection(V2), limit=2)
    api.list(V2, limit=2, **{"continue": first["metadata"]["continue"]})
    api.ok("GET", collection(V2), limit=1, fieldSelector="spec.count!=0")
    api.ok("GET", collection(V2), headers={"Accept": TABLE})
    api.ok("DELETE", collection(V2), fieldSelector="spec.count=1")
    assert len(api.list(V1)) == 2


@cases(
    ("selector", "types"),
    {"all": ("", ["ADDED", "MODIFIED", "MODIFIED", "DELETED"]), "by field": ("spec.count=1", ["ADDED", "DELETED"] * 2)},
)
def test_a_watch(api, hooks, selector, types):
    define(api, hooks)
    apply(api, V1)
    with api.watch(collection(V2), fieldSelector=selector) as events:
        seen = [next(events)]
        api.patch(V1, {"spec": {"size": 2}})
        api.patch(V1, {"spec": {"size": 1}})
        api.delete(V1)
        seen += [next(events) for _ in range(3)]
    assert [each["type"] for each in seen] == types


def test_objects_stay_in_their_version_until_they_are_written(api, hooks):
    """The definition has one version and no webhook at first, as in an operator's first release."""
    first = definition(versions()[0])
    with api.uncompared():
        api.create(first)
        api.established(first)
    before = apply(api, V1).body
    webhook = {"clientConfig": hooks.client_config("convert", renaming), "conversionReviewVersions": ["v1"]}
    listed = [each | {"storage": each["name"] == "v2"} for each in versions()]
    with api.uncompared():
        api.patch(first, {"spec": {"versions": listed, "conversion": {"strategy": "Webhook", "webhook": webhook}}})
        api.eventually(lambda: api.call("GET", collection(V2)).code == 200)
    assert (api.get(V1)["spec"], api.get(V2)["spec"]) == ({"size": 1}, {"count": 1})
    migrated = api.patch(V2, {})
    assert migrated["metadata"]["resourceVersion"] != before["metadata"]["resourceVersion"]
    assert api.get(V2)["spec"] == {"count": 1, "colour": "red"}


def test_an_admission_webhook_is_shown_the_version_that_it_names(api, hooks):
    define(api, hooks)
    hooks.mutating(api, patching(add("/spec/size", 7)), [rule("widgets", "CREATE", "example.com", "v1")])
    assert apply(api, V2).body["spec"]["count"] == 7
    api.note([call.review for call in hooks.calls if call.review["kind"] == "AdmissionReview"])


def changing(changes):
    def handler(request):
        response = renaming(request)
        return response | {"convertedObjects": [edited(each, changes) for each in response["convertedObjects"]]}

    return handler


ANSWERS = {
    "labels": (changing({"metadata.labels": {"a": "b"}}), 200),
    "finalizers": (changing({"metadata.finalizers": ["example.com/keep"]}), 200),
    "an unknown field": (changing({"spec.unknown": 1}), 200),
    "an invalid label": (changing({"metadata.labels": {"a": "not valid"}}), 500),
    "another name": (changing({"metadata.name": "other"}), 500),
    "another UID": (changing({"metadata.uid": "1"}), 500),
    "another version": (changing({"apiVersion": "example.com/v1"}), 500),
    "another kind": (changing({"kind": "Gadget"}), 500),
    "no objects": (lambda request: {"result": {"status": "Success"}}, 500),
    "a failure": (lambda request: {"result": {"status": "Failure", "message": "no"}}, 500),
    "no result": (lambda request: {}, 500),
    "the wrong UID": (lambda request: renaming(request) | {"uid": "other"}, 500),
    "an error": (lambda request: web.Response(status=500, text="a bug"), 500),
}


def test_answers(api, hooks):
    define(api, hooks)
    apply(api, V1)
    for title, (handler, code) in ANSWERS.items():
        hooks.handlers["/convert"] = handler
        with api.titled(title):
            assert api.call("GET", url(V2)).code == code, title
    assert api.get(V1)["spec"] == {"size": 1}
    assert apply(api, widget({"count": 1}, "other", "v2")).code == 500
    hooks.handlers["/convert"] = renaming
    assert len(api.list(V1)) == 1


@pytest.mark.slow
def test_a_create_that_waits_outlives_its_definition(api, hooks):
    widgets = define(api, hooks)

    def removing(request):
        with Rest(api.kubeconfig) as own:
            own.delete(widgets)
            eventually(lambda: not own.exists(widgets))
        return allow(request)

    hooks.validating(api, removing, [rule("widgets", "CREATE", "example.com")])
    assert apply(api, V1).code == 201
    define(api, hooks)
    assert api.exists(V1)
