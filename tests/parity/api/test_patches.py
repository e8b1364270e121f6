"""JSON, merge and strategic merge patches"""

import pytest

from tests.support.objects import config_map, container, deployment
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
