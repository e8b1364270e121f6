"""`apply` and `load` stay all-or-nothing, and a webhook sees each object once."""

import asyncio
import json
from pathlib import Path

import pytest

from fakecluster import InputError
from schedcore.files.reader import read_file
from tests.parity.api.harness.cases import edited
from tests.parity.api.harness.widgets import definition, record, version, widget
from tests.support.objects import config_map, deployment, manifest, namespace, pod
from tests.support.rest import Rest, collection
from tests.support.webhooks import add, allow, configuration, deny, patching, renaming, rule

SECRET = manifest("v1", "Secret", "last")
OF_THE_TEST = [{"name": "own", "expression": "request.userInfo.username == 'admin'"}]
verbs = pytest.mark.parametrize("verb", ["apply", "load"])


def everything(cluster, path):
    cluster.settle()
    cluster.save(path)
    items = json.loads(path.read_text())["items"]
    return sorted(json.dumps(edited(each, {"metadata.resourceVersion": None}), sort_keys=True) for each in items)


@verbs
def test_a_webhook_sees_each_object_once_and_finds_the_earlier_ones(frozen, hooks, verb):
    found = []

    def looking(request):
        found.append((request["name"], request["dryRun"], len(frozen.list("configmaps", labels="team"))))
        return allow(request)

    frozen.apply(configuration("Validating", hooks.hook("a", looking)))
    getattr(frozen, verb)([config_map(name, labels={"team": "blue"}) for name in "ab"])
    assert found == [("a", False, 0), ("b", False, 1)]


@verbs
def test_a_refusal_undoes_what_came_before(frozen, hooks, verb, tmp_path):
    frozen.apply([config_map(), configuration("Validating", hooks.hook("a", deny, [rule("secrets")]))])
    before = everything(frozen, tmp_path / "before.json")
    service = manifest("v1", "Service", "web", spec={"ports": [{"port": 80}]})
    changed = config_map(data={"a": "2", "b": "3"})
    with pytest.raises(InputError, match="not today"):
        getattr(frozen, verb)(
            [namespace("tools"), definition(version(record())), deployment(), service, changed, SECRET]
        )
    assert everything(frozen, tmp_path / "after.json") == before
    with pytest.raises(LookupError):
        frozen.list("widgets")


def test_undoing_keeps_what_others_wrote_meanwhile(frozen, hooks):
    def meddling(request):
        frozen.patch("deployment", "web", {"metadata": {"labels": {"meddled": "yes"}}})
        frozen.apply(config_map("theirs"))
        return deny(request)

    frozen.apply([deployment("web", 1), configuration("Validating", hooks.hook("a", meddling, [rule("secrets")]))])
    with pytest.raises(InputError):
        frozen.apply([deployment("web", 5), SECRET])
    frozen.settle()
    web = frozen.get("deployment", "web")
    assert (web["spec"]["replicas"], web["metadata"]["labels"]["meddled"], len(frozen.list("pods"))) == (1, "yes", 1)
    assert web["status"]["observedGeneration"] == web["metadata"]["generation"] == 3
    assert frozen.get("configmap", "theirs")


def test_an_invalid_object_is_found_before_any_webhook_is_called(frozen, hooks):
    frozen.apply(configuration("Validating", hooks.hook()))
    with pytest.raises(InputError, match="is invalid"):
        frozen.apply([config_map(), pod("Not valid")])
    assert hooks.calls == []


def test_an_object_that_a_webhook_mends_is_taken(frozen, hooks):
    frozen.apply(
        configuration("Mutating", hooks.hook("a", patching(add("/spec/containers/0/image", "web")), [rule("pods")]))
    )
    _, stored = frozen.apply([config_map(), edited(pod(), {"spec.containers[0].image": None})])
    assert stored["spec"]["containers"][0]["image"] == "web"


async def test_aapply_leaves_the_tests_loop_to_the_webhook(frozen, hooks):
    own_loop = asyncio.get_running_loop()

    def on_own_loop(request):
        return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, deny(request)), own_loop).result()

    frozen.apply(configuration("Validating", hooks.hook("a", on_own_loop, [rule("secrets")])))
    with pytest.raises(InputError, match="not today"):
        await frozen.aapply(SECRET)


def test_a_dump_opens_past_its_own_webhooks(frozen, hooks):
    refusing = configuration("Validating", hooks.hook("a", deny, [rule("*/*", "*", "*")], matchConditions=OF_THE_TEST))
    frozen.load([edited(refusing, {"metadata.uid": "1"}), config_map(namespace="implied", uid="2")])
    assert (hooks.calls, frozen.get("configmap", "settings", "implied")["data"]) == ([], {"a": "1"})


def test_a_snapshot_from_before_webhooks_were_called_opens_whole(fake_cluster_factory):
    path = Path(__file__).with_name("snapshot-v1.json")
    cluster = fake_cluster_factory(frozen_clock=True)
    cluster.load(path)
    cluster.settle()
    for saved in read_file(path)[0].value["items"]:
        metadata = saved["metadata"]
        obj = cluster.get(saved["kind"], metadata["name"], metadata.get("namespace", ""))
        assert obj["metadata"]["uid"] == metadata["uid"]
        assert [obj.get(name) for name in ("spec", "webhooks")] == [saved.get(name) for name in ("spec", "webhooks")]
    assert [each["status"]["phase"] for each in cluster.list("pods")] == ["Running"] * 2
    with pytest.raises(InputError, match="no route for tools/webhook"):
        cluster.apply(pod("new"))
    cluster.route("*", "off")
    with pytest.raises(InputError, match="exceeded quota"):
        cluster.apply(pod("new"))


@pytest.fixture
def widgets(hooks):
    webhook = {"clientConfig": hooks.client_config("convert", renaming), "conversionReviewVersions": ["v1"]}
    versions = version(record(size={"type": "integer"})), version(record(count={"type": "integer"}), "v2")
    return edited(definition(*versions), {"spec.conversion": {"strategy": "Webhook", "webhook": webhook}})


def test_a_snapshot_keeps_the_version_that_each_object_is_stored_in(fake_cluster_factory, hooks, widgets, tmp_path):
    saved, loaded = fake_cluster_factory(), fake_cluster_factory()
    saved.apply([widgets, widget({"size": 1}, "old")])
    saved.apply(edited(widgets, {"spec.versions[0].storage": False, "spec.versions[1].storage": True}))
    saved.apply(widget({"size": 2}, "recent"))
    saved.save(tmp_path / "saved.json")
    hooks.calls.clear()
    loaded.load(tmp_path / "saved.json")
    assert hooks.calls == []
    assert [each["spec"] for each in loaded.list("widgets")] == [{"count": 1}, {"count": 2}]
    assert [[obj["metadata"]["name"] for obj in each["objects"]] for each in hooks.requests()] == [["old"]]


def test_a_list_is_converted_in_one_call_and_a_watch_ends_if_conversion_fails(fake_cluster, hooks, widgets):
    fake_cluster.apply([widgets, *(widget({"size": n}, f"w{n}") for n in range(5))])
    with Rest(fake_cluster.kubeconfig) as api, api.watch(collection(widget(version="v2"))) as events:
        assert [next(events)["object"]["spec"]["count"] for _ in range(5)] == [0, 1, 2, 3, 4]
        assert len(fake_cluster.list("widgets")) == 5
        assert [len(each["objects"]) for each in hooks.requests()] == [5, 5]
        hooks.handlers["/convert"] = lambda request: {}
        api.create(widget())
        assert [(each["type"], each["object"]["code"]) for each in events] == [("ERROR", 500)]
