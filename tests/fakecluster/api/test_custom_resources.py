import pytest

from tests.support.objects import manifest
from tests.support.rest import collection, eventually, url

SPEC = {
    "type": "object",
    "required": ["size"],
    "properties": {
        "size": {"type": "integer", "minimum": 1},
        "colour": {"type": "string", "default": "red"},
        "port": {"x-kubernetes-int-or-string": True},
        "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": True},
    },
}


def definition(spec=SPEC, name="widgets.example.com"):
    status = {"type": "object", "properties": {"ready": {"type": "boolean"}}}
    common = {
        "served": True,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}},
    }
    body = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1beta1", "storage": False, **common}, {"name": "v1", "storage": True, **common}],
    }
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=body)


def widget(version="v1", **spec):
    return manifest(f"example.com/{version}", "Widget", "w", spec={"size": 1} | spec)


@pytest.fixture
def widgets(kube):
    kube.create(definition())
    eventually(lambda: kube.call("GET", collection(widget())).code == 200)
    return kube


def test_discovery_prefers_the_stable_version(widgets):
    assert eventually(lambda: widgets.ok("GET", "/apis/example.com"))["preferredVersion"]["version"] == "v1"
    listed = eventually(lambda: widgets.ok("GET", "/apis/example.com/v1"))["resources"]
    assert [(each["name"], each["singularName"]) for each in listed] == [("widgets", "widget"), ("widgets/status", "")]


def test_pruning_and_defaults(widgets):
    stored = widgets.create(widget(port="http", free={"any": {"thing": 1}}, unknown=1, colour=None))
    assert stored["spec"] == {"size": 1, "colour": "red", "port": "http", "free": {"any": {"thing": 1}}}


def test_validation(widgets):
    for spec, field in (({"size": 0}, "spec.size"), ({"size": "1"}, "spec.size"), ({"size": None}, "spec.size")):
        answer = widgets.post(widget(**spec))
        assert (answer.refusal(), answer.fields()) == ((422, "Invalid"), [field])
    assert answer.body["message"] == 'Widget.example.com "w" is invalid: spec.size: Required value'


def test_status_and_generation(widgets):
    obj = widgets.create(widget() | {"status": {"ready": True}})
    assert "status" not in obj
    assert widgets.patch(obj, {"status": {"ready": True}}, "status")["metadata"]["generation"] == 1
    changed = widgets.patch(obj, {"spec": {"size": 2}, "status": {"ready": False}})
    assert (changed["metadata"]["generation"], changed["status"]) == (2, {"ready": True})


def test_an_update_needs_a_revision(widgets):
    widgets.create(widget())
    assert widgets.call("PUT", url(widget()), widget(size=2)).fields() == ["metadata.resourceVersion"]


def test_every_version_shows_the_object(widgets):
    widgets.create(widget())
    assert widgets.get(widget("v1beta1"))["apiVersion"] == "example.com/v1beta1"
    assert widgets.ok("GET", collection(widget("v1beta1")))["items"][0]["apiVersion"] == "example.com/v1beta1"


def test_objects_go_with_their_definition(widgets):
    widgets.create(widget())
    widgets.delete(definition())
    eventually(lambda: not widgets.exists(definition()) and widgets.call("GET", collection(widget())).code == 404)
    widgets.create(definition())
    assert eventually(lambda: widgets.ok("GET", collection(widget())))["items"] == []


@pytest.mark.parametrize("obj", [definition(name="gadgets.example.com"), definition({"$ref": "#/definitions/other"})])
def test_bad_definitions(kube, obj):
    assert kube.post(obj).refusal() == (422, "Invalid")


def test_rules_that_are_not_evaluated_give_a_warning(fake):
    answer = fake.post(definition(SPEC | {"x-kubernetes-validations": [{"rule": "self.size < 5"}]}))
    assert answer.code == 201
    assert "x-kubernetes-validations" in answer.warnings[0]
