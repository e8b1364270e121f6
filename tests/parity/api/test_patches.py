"""JSON, merge and strategic merge patches"""

import pytest

from tests.parity.api.harness.cases import cases, edited
from tests.support.objects import config_map, container, deployment, manifest
from tests.support.rest import JSON_PATCH, MERGE, STRATEGIC, url


def paused(*names, **spec):
    obj = deployment(replicas=0, paused=True, **spec)
    obj["spec"]["template"]["spec"]["containers"] = [container(name) for name in names]
    return obj


def containers_after(api, pod_spec, form=STRATEGIC):
    obj = api.create(paused("a", "b", "c"))
    patched = api.patch(obj, {"spec": {"template": {"spec": pod_spec}}}, form=form)
    return [f"{each['name']}:{each['image']}" for each in patched["spec"]["template"]["spec"]["containers"]]


def named(*names):
    return [{"name": name} for name in names]


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"containers": [{"name": "b", "image": "new"}]}, ["a:pause", "b:new", "c:pause"]),
        ({"containers": [{"name": "d", "image": "new"}]}, ["d:new", "a:pause", "b:pause", "c:pause"]),
        ({"containers": [{"name": "b", "$patch": "delete"}]}, ["a:pause", "c:pause"]),
        ({"containers": [{"name": "d", "image": "new"}, {"$patch": "replace"}]}, ["d:new"]),
        ({"containers": named("c", "a")}, ["b:pause", "c:pause", "a:pause"]),
        ({"$setElementOrder/containers": named("c", "b", "a")}, ["c:pause", "b:pause", "a:pause"]),
        (
            {"$setElementOrder/containers": named("a", "b", "c", "d"), "containers": [{"name": "d", "image": "new"}]},
            ["a:pause", "b:pause", "c:pause", "d:new"],
        ),
    ],
)
def test_strategic_merge_of_a_keyed_list(api, patch, expected):
    assert containers_after(api, patch) == expected


def test_a_merge_patch_replaces_lists(api):
    assert containers_after(api, {"containers": [{"name": "b", "image": "new"}]}, MERGE) == ["b:new"]


def test_strategic_merge_of_a_plain_list(api):
    obj = api.create(config_map(finalizers=["example.com/a", "example.com/b"]))
    patch = {"finalizers": ["example.com/c"], "$deleteFromPrimitiveList/finalizers": ["example.com/a"]}
    finalizers = api.patch(obj, {"metadata": patch}, form=STRATEGIC)["metadata"]["finalizers"]
    assert finalizers == ["example.com/c", "example.com/b"]


def test_retain_keys(api):
    patch = {"spec": {"strategy": {"$retainKeys": ["type"], "type": "Recreate"}}}
    assert api.patch(api.create(paused("a")), patch, form=STRATEGIC)["spec"]["strategy"] == {"type": "Recreate"}


@pytest.mark.parametrize("form", [MERGE, STRATEGIC])
def test_null_removes_a_key(api, form):
    obj = api.create(config_map(data={"a": "1", "b": "2"}))
    assert api.patch(obj, {"data": {"a": None, "c": "3"}}, form=form)["data"] == {"b": "2", "c": "3"}


def test_json_patch(api):
    obj = api.create(config_map())

    def patch(expected):
        operations = [
            {"op": "test", "path": "/data/a", "value": expected},
            {"op": "add", "path": "/data/b", "value": "2"},
        ]
        return api.call("PATCH", url(obj), operations, JSON_PATCH)

    assert patch("other").refusal() == (422, "Invalid")
    assert patch("1").body["data"] == {"a": "1", "b": "2"}


def test_a_patch_can_carry_a_precondition(api):
    obj = api.create(config_map())
    api.patch(obj, {"data": {"a": "2"}})
    stale = {"metadata": {"resourceVersion": obj["metadata"]["resourceVersion"]}, "data": {"a": "3"}}
    assert api.call("PATCH", url(obj), stale, MERGE).refusal() == (409, "Conflict")


def test_a_patch_must_leave_the_right_types(api):
    assert api.call("PATCH", url(api.create(config_map())), {"data": {"a": 1}}, MERGE).refusal() == (422, "Invalid")


def strategic(api, obj, patch):
    return api.call("PATCH", url(obj), patch, STRATEGIC)


def in_pod_spec(**pod_spec):
    return {"spec": {"template": {"spec": pod_spec}}}


@cases(
    ("patch", "code"),
    {
        "replace a map": ({"metadata": {"labels": {"$patch": "replace", "c": "3"}}}, 200),
        "delete a map": ({"metadata": {"labels": {"$patch": "delete"}}}, 200),
        "a directive with nothing to act on": (in_pod_spec(nodeSelector={"$patch": "replace", "a": "1"}), 200),
        "delete from an absent list": (in_pod_spec(volumes=[{"name": "a", "$patch": "delete"}]), 200),
        "delete an absent item": (in_pod_spec(containers=[{"name": "z", "$patch": "delete"}]), 200),
        "nulls in a new map": (in_pod_spec(nodeSelector={"a": "1", "b": None}), 200),
        "a list that does not merge": (in_pod_spec(tolerations=[{"operator": "Exists"}]), 200),
        "a nested keyed list": (in_pod_spec(containers=[{"name": "a", "env": [{"name": "A", "value": "1"}]}]), 200),
        "an empty list": (in_pod_spec(containers=[]), 200),
        "a null list": (in_pod_spec(containers=None), 422),
        "an order of some": (in_pod_spec(**{"$setElementOrder/containers": named("c", "a")}), 200),
        "an order of strangers": (in_pod_spec(**{"$setElementOrder/containers": named("z", "b")}), 200),
        "an order for an absent list": (in_pod_spec(**{"$setElementOrder/volumes": named("a")}), 200),
        "an order that the list contradicts": (
            in_pod_spec(containers=named("a", "b"), **{"$setElementOrder/containers": named("b", "a")}),
            500,
        ),
        "no merge key": (in_pod_spec(containers=[{"image": "new"}]), 500),
        "an unknown directive": ({"metadata": {"labels": {"$patch": "shuffle"}}}, 500),
        "a merge directive in a list": (in_pod_spec(containers=[{"$patch": "merge"}]), 500),
        "a key that is not retained": ({"spec": {"strategy": {"$retainKeys": ["other"], "type": "Recreate"}}}, 400),
        "retained keys that are no list": ({"spec": {"strategy": {"$retainKeys": "type"}}}, 400),
        "another name": ({"metadata": {"name": "other"}}, 400),
        "another uid": ({"metadata": {"uid": "other"}}, 422),
        "an unknown field": ({"spec": {"replikas": 1}}, 200),
    },
)
def test_strategic_directives(api, patch, code):
    obj = api.create(edited(paused("a", "b", "c"), {"metadata.labels": {"a": "1", "b": "2"}}))
    assert strategic(api, obj, patch).code == code


def test_a_volume_changes_its_source_by_retained_keys(api):
    obj = api.create(edited(paused("a"), {"spec.template.spec.volumes": [{"name": "v", "emptyDir": {}}]}))
    volume = {"$retainKeys": ["name", "secret"], "name": "v", "secret": {"secretName": "key"}}
    (stored,) = strategic(api, obj, in_pod_spec(volumes=[volume])).body["spec"]["template"]["spec"]["volumes"]
    assert stored.keys() == {"name", "secret"}


def test_a_map_that_is_replaced_whole(api):
    obj = api.create(
        manifest("policy/v1", "PodDisruptionBudget", "web", spec={"selector": {"matchLabels": {"a": "1"}}})
    )
    selector = {"matchLabels": {"b": "2"}}
    assert strategic(api, obj, {"spec": {"selector": selector}}).body["spec"]["selector"] == selector


def operation(op, path, **rest):
    return {"op": op, "path": path, **rest}


@cases(
    ("operations", "code"),
    {
        "remove": ([operation("remove", "/data/a")], 200),
        "move": ([operation("move", "/data/b", **{"from": "/data/a"})], 200),
        "copy": ([operation("copy", "/metadata/labels", **{"from": "/data"})], 200),
        "append": ([operation("add", "/metadata/finalizers/-", value="example.com/c")], 200),
        "insert": ([operation("add", "/metadata/finalizers/0", value="example.com/c")], 200),
        "from the end": ([operation("remove", "/metadata/finalizers/-1")], 200),
        "an escaped key": (
            [
                operation("add", "/metadata/annotations", value={}),
                operation("add", "/metadata/annotations/a~1b", value="1"),
            ],
            200,
        ),
        "replace what is absent": ([operation("replace", "/data/z", value="1")], 200),
        "test that a key is absent": ([operation("test", "/data/z", value=None)], 200),
        "nothing": ([], 200),
        "remove what is absent": ([operation("remove", "/data/z")], 422),
        "add below what is absent": ([operation("add", "/metadata/labels/a", value="1")], 422),
        "past the end": ([operation("add", "/metadata/finalizers/5", value="example.com/c")], 422),
        "an unknown operation": ([operation("shuffle", "/data")], 422),
        "a later operation fails": ([operation("remove", "/data/a"), operation("test", "/data/a", value="1")], 422),
        "too many": ([operation("test", "/data/a", value="1")] * 10_001, 413),
    },
)
def test_json_patch_operations(api, operations, code):
    obj = api.create(config_map(finalizers=["example.com/a", "example.com/b"]))
    assert api.call("PATCH", url(obj), operations, JSON_PATCH).code == code
    assert code == 200 or api.get(obj) == obj


@pytest.mark.parametrize("form", [MERGE, STRATEGIC, JSON_PATCH])
def test_patching_what_is_absent(api, form):
    assert api.call("PATCH", url(config_map()), [] if form == JSON_PATCH else {}, form).code == 404


@pytest.mark.parametrize("form", [MERGE, STRATEGIC])
def test_a_strict_patch(api, form):
    answer = api.call("PATCH", url(api.create(config_map())), {"dtaa": 1}, form, fieldValidation="Strict")
    api.rejects(answer, "patch")


def test_a_patch_needs_a_patch_type(api):
    assert api.call("PATCH", url(api.create(config_map())), {}).code == 415
