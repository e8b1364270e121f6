"""Server-side apply and managedFields"""

import json

import pytest

from tests.parity.api.harness.cases import cases, edited
from tests.support.objects import config_map, container, deployment, idle_pod, manifest, namespace
from tests.support.rest import APPLY, JSON_PATCH, MERGE, Rest, collection, url
from tests.support.workloads import template

POD_SPEC = "spec.template.spec"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def apply(api, obj, manager="a", subresource="", **query):
    return api.call("PATCH", url(obj, subresource), obj, APPLY, fieldManager=manager, **query)


def owners(obj):
    return {entry["manager"]: entry["fieldsV1"] for entry in obj["metadata"].get("managedFields", ())}


def partial(**pod_spec):
    return manifest("apps/v1", "Deployment", "web", spec={"template": {"spec": pod_spec}})


def container_names(answer):
    return "".join(each["name"] for each in answer.body["spec"]["template"]["spec"]["containers"])


def test_apply_creates_and_then_updates(api):
    created = apply(api, config_map())
    assert (created.code, owners(created.body)) == (201, {"a": {"f:data": {"f:a": {}}}})
    updated = apply(api, config_map(data={"b": "2"}))
    assert (updated.code, updated.body["data"]) == (200, {"b": "2"})


def test_applying_the_same_again_writes_nothing(api):
    obj = deployment(requests={"cpu": 1, "memory": "1024Mi"})
    assert apply(api, obj).body == apply(api, obj).body


def test_a_yaml_body(api):
    body = b"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata: {a: '1'}\n"
    assert api.ok("PATCH", url(config_map()), body, APPLY, fieldManager="a")["data"] == {"a": "1"}


def test_a_dry_run(api):
    assert apply(api, config_map(), dryRun="All").code == 201
    assert not api.exists(config_map())


def test_managers_share_an_object(api):
    apply(api, config_map(data={"a": "1"}))
    assert apply(api, config_map(data={"b": "2"}), "b").body["data"] == {"a": "1", "b": "2"}
    assert apply(api, manifest("v1", "ConfigMap", "settings")).body["data"] == {"b": "2"}


def test_a_field_with_two_owners_stays_until_both_give_it_up(api):
    bare = manifest("v1", "ConfigMap", "settings")
    apply(api, config_map())
    assert owners(apply(api, config_map(), "b").body).keys() == {"a", "b"}
    assert apply(api, bare).body["data"] == {"a": "1"}
    assert "data" not in apply(api, bare, "b").body


def test_a_conflict_and_force(api):
    apply(api, config_map())
    refused = apply(api, config_map(data={"a": "2"}), "b")
    assert (refused.refusal(), refused.fields()) == ((409, "Conflict"), [".data.a"])
    assert owners(apply(api, config_map(data={"a": "2"}), "b", force="true").body).keys() == {"b"}


def test_conflicts_with_several_managers(api):
    api.create(deployment())
    apply(api, partial(containers=[{"name": "app", "env": [{"name": "A", "value": "1"}]}]), "b")
    changed = {"image": "other", "name": "app", "env": [{"name": "A", "value": "2"}]}
    assert len(apply(api, edited(partial(containers=[changed]), {"spec.replicas": 9})).fields()) == 3


def test_an_update_takes_a_field_without_conflict(api):
    apply(api, config_map(data={"a": "1", "b": "1"}))
    patched = api.ok("PATCH", url(config_map()), {"data": {"a": "2"}}, MERGE, fieldManager="editor")
    assert owners(patched) == {"a": {"f:data": {"f:b": {}}}, "editor": {"f:data": {"f:a": {}}}}


def test_a_removed_field_has_no_owner(api):
    apply(api, config_map())
    assert owners(api.patch(config_map(), {"data": None})) == {}


def test_defaults_belong_to_a_creator_but_not_to_an_applier(api):
    assert "f:revisionHistoryLimit" in owners(api.create(deployment("created")))["fakecluster"]["f:spec"]
    assert "f:revisionHistoryLimit" not in owners(apply(api, deployment("applied")).body)["a"]["f:spec"]


def test_a_field_that_is_given_up_returns_to_its_default(api):
    apply(api, deployment(replicas=5, strategy={"type": "Recreate"}))
    spec = apply(api, edited(deployment(), {"spec.replicas": None})).body["spec"]
    assert (spec["replicas"], spec["strategy"]["type"]) == (1, "RollingUpdate")


@cases(
    ("first", "second", "again", "expected"),
    {
        "new items go last": ("ab", "c", "ab", "abc"),
        "an item is dropped": ("ab", "c", "b", "bc"),
        "items are reordered": ("abc", "d", "cba", "cbad"),
        "an item goes between": ("ac", "d", "abc", "abcd"),
        "an item goes first": ("b", "cd", "ab", "abcd"),
        "another's item is shared": ("ab", "bc", "a", "abc"),
        "shared items swap": ("abc", "dbe", "ca", "dbcea"),
    },
)
def test_the_order_of_a_keyed_list(api, first, second, again, expected):
    def whole(names):
        return edited(deployment(), {f"{POD_SPEC}.containers": list(map(container, names))})

    apply(api, whole(first))
    apply(api, partial(containers=list(map(container, second))), "b")
    assert sorted(container_names(apply(api, whole(again)))) == sorted(expected)


def test_a_key_with_a_default(api):
    ports = [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]
    applied = apply(api, edited(deployment(), {f"{POD_SPEC}.containers[0].ports": ports})).body
    assert '"protocol\\":\\"TCP' in json.dumps(owners(applied))
    left = apply(api, edited(deployment(), {f"{POD_SPEC}.containers[0].ports": ports[1:]})).body
    assert left["spec"]["template"]["spec"]["containers"][0]["ports"] == ports[1:]


def test_a_set(api):
    apply(api, config_map(finalizers=["example.com/a", "example.com/b"]))
    apply(api, config_map(finalizers=["example.com/c"]), "b")
    kept = apply(api, config_map(finalizers=["example.com/b"])).body["metadata"]["finalizers"]
    assert kept == ["example.com/b", "example.com/c"]


@cases(
    ("mine", "theirs"),
    {
        "list": ({"tolerations": [{"operator": "Exists"}]}, {"tolerations": [{"key": "a", "operator": "Exists"}]}),
        "map": ({"nodeSelector": {"a": "1"}}, {"nodeSelector": {"b": "1"}}),
    },
)
def test_an_atomic_value_is_owned_whole(api, mine, theirs):
    apply(api, edited(deployment(), {f"{POD_SPEC}.{name}": value for name, value in mine.items()}))
    assert apply(api, partial(**theirs), "b").fields() == [f".{POD_SPEC}.{name}" for name in mine]


@pytest.mark.parametrize("empty", [None, {}], ids=["null", "empty"])
def test_applying_an_empty_map(api, empty):
    apply(api, config_map(labels={"a": "1"}))
    apply(api, config_map(labels={"b": "1"}), "b")
    assert apply(api, config_map(labels=empty)).body["metadata"]["labels"] == {"b": "1"}


def test_what_a_generator_leaves_in_a_manifest(api):
    obj = deployment(strategy={}) | {"status": {}}
    obj["metadata"]["creationTimestamp"] = obj["spec"]["template"]["metadata"]["creationTimestamp"] = None
    obj["spec"]["template"]["spec"] |= {"volumes": [], "containers": [container(resources={})]}
    assert apply(api, obj).body == apply(api, obj).body


def test_items_that_share_a_key(api):
    twice = [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]
    obj = edited(deployment(), {f"{POD_SPEC}.containers[0].env": twice})
    assert apply(api, obj).code == 500
    api.create(obj)
    assert apply(api, partial(containers=[{"name": "app", "workingDir": "/"}])).code == 200


def test_status_is_applied_by_its_own_route(api):
    obj = deployment() | {"status": {"replicas": 2}}
    assert apply(api, obj, subresource="status").code == 404
    assert apply(api, obj).body["status"] == {}
    reported = apply(api, obj, "b", "status").body
    assert (reported["status"], owners(reported)["b"]) == ({"replicas": 2}, {"f:status": {"f:replicas": {}}})
    assert apply(api, deployment() | {"status": {"replicas": 3}}, "c", "status").code == 409


def test_scale_takes_the_replicas(api):
    apply(api, deployment())
    api.patch(deployment(), {"spec": {"replicas": 5}}, "scale")
    assert 'subresource "scale"' in apply(api, deployment()).body["message"]


def test_applying_a_scale(api):
    apply(api, deployment())
    scale = manifest("autoscaling/v1", "Scale", "web", spec={"replicas": 7})
    for force, code in (("false", 409), ("true", 200)):
        assert api.call("PATCH", url(deployment(), "scale"), scale, APPLY, fieldManager="b", force=force).code == code
    assert owners(api.get(deployment()))["b"] == {"f:spec": {"f:replicas": {}}}


@cases(
    "obj",
    {
        "namespace": namespace("shop"),
        "pod": idle_pod(),
        "secret": manifest("v1", "Secret", "key", stringData={"a": "1"}),
        "role": manifest("rbac.authorization.k8s.io/v1", "Role", "reader", rules=[]),
        "revision": manifest("apps/v1", "ControllerRevision", "r", revision=1, data={"a": {"b": 1}}),
    },
)
def test_other_kinds(api, obj):
    assert [apply(api, obj).code, apply(api, obj).code, apply(api, obj, "b", force="true").code] == [201, 200, 200]


@cases(
    ("obj", "code"),
    {
        "unknown field": (config_map() | {"dtaa": {}}, 500),
        "number for text": (config_map(data={"a": 1}), 500),
        "text for number": (deployment(replicas="1"), 500),
        "invalid": (deployment(replicas=-1), 422),
        "managedFields": (config_map(managedFields=[{"manager": "x"}]), 400),
        "uid of nothing": (config_map(uid="4b0f0d4e-0000-4000-8000-000000000000"), 409),
        "no namespace": (config_map(namespace="nowhere"), 404),
    },
)
def test_refused_configurations(api, obj, code):
    assert apply(api, obj).code == code


@cases(
    "changes",
    {
        "no kind": {"kind": None},
        "no version": {"apiVersion": None},
        "other kind": {"kind": "Secret"},
        "other name": {"metadata.name": "other"},
        "no name": {"metadata.name": None},
    },
)
def test_a_configuration_must_say_what_it_is(api, changes):
    assert api.call("PATCH", url(config_map()), edited(config_map(), changes), APPLY, fieldManager="a").code == 400


def test_a_stale_revision(api):
    revision = apply(api, config_map()).body["metadata"]["resourceVersion"]
    assert apply(api, config_map(data={"a": "2"}, resourceVersion=revision)).code == 200
    assert apply(api, config_map(data={"a": "3"}, resourceVersion=revision)).code == 409


def test_the_options_of_an_apply(api):
    api.rejects(api.call("PATCH", url(config_map()), config_map(), APPLY), "fieldManager")
    api.rejects(api.call("PATCH", url(config_map()), {}, MERGE, force="true"), "force")
    api.rejects(apply(api, config_map(), "m" * 129), "fieldManager")


def test_the_manager_is_the_program_in_the_user_agent(api):
    created = api.ok("POST", collection(config_map()), config_map(), headers={"User-Agent": "operator/1.2 (linux)"})
    assert owners(created).keys() == {"operator"}


@pytest.mark.parametrize("nothing", [[{}], []], ids=["one empty entry", "no entry"])
def test_cleared_fields_are_not_tracked_until_an_apply(api, nothing):
    api.create(config_map())
    assert owners(api.patch(config_map(), {"metadata": {"managedFields": nothing}})) == {}
    assert owners(api.patch(config_map(), {"data": {"b": "2"}})) == {}
    assert "before-first-apply" in apply(api, config_map(data={"a": "3"})).body["message"]


def test_a_client_rewrites_the_entries(api):
    (entry,) = api.create(config_map())["metadata"]["managedFields"]
    renamed = [
        {"op": "replace", "path": "/metadata/managedFields", "value": [entry | {"manager": "a", "operation": "Apply"}]}
    ]
    api.patch(config_map(), renamed, form=JSON_PATCH)
    assert apply(api, config_map(data={"b": "2"})).body["data"] == {"b": "2"}


def test_broken_entries_are_ignored(api):
    api.create(config_map())
    patched = api.patch(config_map(), {"metadata": {"managedFields": [{"manager": "x", "operation": "Guess"}]}})
    assert owners(patched).keys() == {"fakecluster"}


def test_the_oldest_updaters_are_folded_into_one(api):
    api.create(config_map())
    with api.uncompared():
        for i in range(11):
            api.ok("PATCH", url(config_map()), {"data": {f"k{i}": "1"}}, MERGE, fieldManager=f"m{i:02}")
    managers = owners(api.get(config_map()))
    assert (len(managers), "ancient-changes" in managers) == (10, True)


def test_kubectl_takes_over_what_it_applied_from_the_client(api):
    first = config_map(data={"a": "1", "b": "1"})
    api.create(edited(first, {"metadata.annotations": {LAST_APPLIED: json.dumps(first)}}))
    api.ok("PATCH", url(first), {"data": {"b": "2"}}, MERGE, fieldManager="editor")
    assert apply(api, config_map(data={"a": "3"}), "other").code == 409
    assert apply(api, config_map(data={"b": "3"}), "kubectl").code == 409
    taken = apply(api, config_map(data={"a": "3"}), "kubectl").body
    assert json.loads(taken["metadata"]["annotations"][LAST_APPLIED])["data"] == {"a": "3"}


@cases(
    "obj",
    {
        "bad base64": manifest("v1", "Secret", "placeholder", data={"key": "<fill me in>"}),
        "bad quantity": idle_pod(containers=[container(requests={"cpu": "much"})]),
    },
)
def test_a_value_that_go_cannot_read(api, obj):
    answer = apply(api, obj)
    assert (answer.code, answer.body["message"].partition(" (")[0]) == (500, "failed to convert new object")


def test_one_unknown_field_of_a_mapping_is_named(api):
    """Which one is up to the order of a Go map, so that answer is not recorded."""
    assert apply(api, idle_pod(containers=[container(arg=["b"])])).code == 500
    obj = idle_pod(containers=[container(comand=["a"], arg=["b"])])
    assert Rest.call(api, "PATCH", url(obj), obj, APPLY, fieldManager="a").body["message"].count("not declared") == 1


@cases(("metadata", "has_time"), {"plain": ({}, False), "generated": ({"creationTimestamp": None}, True)})
def test_the_time_of_an_apply_that_changes_no_field(api, metadata, has_time):
    api.create(config_map())
    applied = apply(api, config_map(**metadata)).body
    assert ("time" in applied["metadata"]["managedFields"][0]) == has_time
    assert apply(api, config_map(**metadata)).body == applied


def test_the_replicas_of_a_replication_controller_are_owned(api):
    created = api.create(manifest("v1", "ReplicationController", "old", spec={"template": template("old")}))
    assert "f:replicas" in created["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"]


def test_the_warning_about_storageos(api):
    obj = idle_pod(volumes=[{"name": "disk", "storageos": {"volumeName": "disk"}}])
    assert "spec.volumes[0].storageOS: deprecated" in apply(api, obj).warnings[0]
