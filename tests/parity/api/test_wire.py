"""Wire forms: JSON, YAML and protobuf bodies, metadata-only replies, limits"""

import json

import pytest
import yaml

from tests.parity.api.harness.cases import UNREADABLE, cases, edited
from tests.support.objects import claim, config_map, container, deployment, idle_pod, manifest, node
from tests.support.rest import MERGE, PROTOBUF, collection, url

MAPS = collection(config_map())
YAML = "application/yaml"


def only_metadata(suffix=""):
    return {"Accept": f"application/json;as=PartialObjectMetadata{suffix};g=meta.k8s.io;v=v1"}


def test_a_yaml_body(api):
    body = b"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {day: 2026-01-01}\n"
    assert api.ok("POST", MAPS, body, YAML)["data"] == {"day": "2026-01-01"}


def test_a_yaml_reply(api):
    obj = api.create(config_map(data={"a": "yes", "b": "1", "c": "two\nlines", "d": "y", "e": "1e3"}))
    with api.uncompared():
        assert yaml.safe_load(api.ok("GET", url(obj), headers={"Accept": YAML})) == obj


@pytest.mark.parametrize("content_type", ["", "application/json; charset=utf-8"])
def test_spellings_of_json(api, content_type):
    assert api.call("POST", MAPS, config_map(), content_type).code == 201


def test_a_body_need_not_say_what_it_is(api):
    assert api.ok("POST", MAPS, {"metadata": {"name": "a"}})["kind"] == "ConfigMap"


def test_unknown_media_types(api):
    assert api.call("POST", MAPS, config_map(), "text/plain").code == 415
    with api.differs("A 406 names fewer media types, because replies are never protobuf or CBOR streams."):
        assert api.call("GET", MAPS, headers={"Accept": "text/html"}).code == 406


def test_text_that_is_not_unicode(api):
    body = b'{"metadata":{"name":"a"},"data":{"a":"\xff","b":"\\ud800","c":"\\ud83d\\ude00"}}'
    assert api.ok("POST", MAPS, body)["data"] == {"a": "\ufffd", "b": "\ufffd", "c": "\U0001f600"}


@pytest.mark.parametrize(("mode", "code"), [("Strict", 400), ("Warn", 201), ("Ignore", 201), ("Loose", 422)])
def test_a_field_that_is_given_twice(api, mode, code):
    body = b'{"metadata":{"name":"a","name":"b"}}'
    assert api.call("POST", MAPS, body, fieldValidation=mode).code == code


def test_field_names_have_a_case(api):
    assert len(api.post(config_map() | {"Data": {"b": "2"}}).warnings) == 1


def test_empty_values(api):
    obj = idle_pod(hostNetwork=False, hostname="", nodeSelector={}, volumes=None, terminationGracePeriodSeconds=0)
    spec = api.create(obj)["spec"]
    assert spec.keys() & {"hostNetwork", "hostname", "nodeSelector", "volumes"} == set()
    assert spec["terminationGracePeriodSeconds"] == 0


@cases(
    "obj",
    {
        "text for a list": idle_pod(containers="app"),
        "a list for a map": config_map(labels=["a"]),
        "text for a boolean": idle_pod(hostNetwork="true"),
        "a fraction": deployment(replicas=1.5),
        "a number for a struct": idle_pod(affinity=1),
    },
)
def test_wrong_types(api, obj):
    assert api.post(obj).refusal() == (400, "BadRequest")


@cases(
    ("body", "content_type"),
    {
        "half an object": (b"{", "application/json"),
        "a list": (b"[]", "application/json"),
        "nothing": (b"", YAML),
        "endless nesting": (b'{"data":' + b"[" * 100_000, "application/json"),
        "broken YAML": (b"a: [", YAML),
        "an alias bomb": (
            "".join(f"a{i}: &a{i} [{', '.join([f'*a{i - 1}' if i else 'x'] * 9)}]\n" for i in range(12)).encode(),
            YAML,
        ),
        "cut protobuf": (b"k8s\0\x0a\x0f\x0a\x02v1", PROTOBUF),
        "no protobuf": (b"{}", PROTOBUF),
        "no time": (json.dumps(config_map(creationTimestamp="today")).encode(), "application/json"),
    },
)
def test_unreadable_bodies(api, body, content_type):
    with api.differs(UNREADABLE):
        assert api.call("POST", MAPS, body, content_type).code in ((400, 422) if api.is_real and not body else (400,))


def test_a_body_over_the_limit(api):
    assert api.post(config_map(data={"a": "x" * 3 * 2**20})).refusal() == (413, "RequestEntityTooLarge")


def test_small_patches_cannot_grow_an_object_past_the_limit(api):
    obj = idle_pod()
    obj["spec"]["containers"][0]["args"] = ["x" * (3 * 2**19 - 40_000)]
    with api.uncompared():
        api.create(obj)
    answer = api.call("PATCH", url(obj), {"metadata": {"annotations": {"more": "x" * 60_000}}}, MERGE)
    assert (answer.code, answer.body["message"]) == (500, "etcdserver: request is too large")
    obj["spec"]["containers"][0]["args"].append("x" * 60_000)
    assert api.post(obj | {"metadata": {"name": "larger"}}).code == 500


@pytest.mark.parametrize(
    "path",
    [MAPS, f"{MAPS}/settings", f"{MAPS}/absent", "/api", "/apis", "/apis/apps", "/api/v1", "/version", "/openapi/v3"],
)
def test_the_final_newline(api, path):
    api.create(config_map())
    assert api.note(api.raw(path)[-1:]) in (b"\n", b"}")


def test_metadata_only(api):
    obj = api.create(config_map())
    assert api.ok("GET", url(obj), headers=only_metadata()).keys() == {"kind", "apiVersion", "metadata"}
    assert api.ok("GET", MAPS, headers=only_metadata("List"))["items"][0]["metadata"] == obj["metadata"]
    with api.watch(MAPS, only_metadata(), resourceVersion=obj["metadata"]["resourceVersion"]) as events:
        api.call("PATCH", url(obj), {"data": None}, "application/merge-patch+json", only_metadata())
        assert next(events)["object"]["kind"] == "PartialObjectMetadata"
    assert api.ok("GET", collection(idle_pod()), headers=only_metadata("List"))["kind"] == "PartialObjectMetadataList"


def test_a_watch_of_a_table_has_headings_once(api):
    table = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
    start = api.create(config_map())["metadata"]["resourceVersion"]
    with api.watch(MAPS, table, resourceVersion=start, includeObject="None") as events:
        api.create(config_map("a"), config_map("b"))
        assert [bool(next(events)["object"]["columnDefinitions"]) for _ in "ab"] == [True, False]


PROBED = container(
    requests={"cpu": "0.5"},
    livenessProbe={"httpGet": {"port": "web"}},
    readinessProbe={"tcpSocket": {"port": 80}},
    envFrom=[{"configMapRef": {"name": "settings", "optional": False}}],
)
SCHEMA = {
    "type": "object",
    "properties": {
        "ratio": {"type": "number", "maximum": 1.5, "default": 1, "enum": [1, 0.5]},
        "names": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"},
        "sizes": {"type": "object", "additionalProperties": {"type": "integer"}},
        "anything": {"type": "object", "additionalProperties": True},
    },
}
PROTOBUF_OBJECTS = {
    "ConfigMap": config_map(data={"a": "é", "empty": ""}) | {"binaryData": {"b": "AAE="}},
    "Deployment": edited(deployment(replicas=0), {"spec.template.spec.containers": [PROBED]}),
    "Pod": idle_pod(
        volumes=[{"name": "a", "secret": {"secretName": "key"}}],
        tolerations=[{"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": -1}],
    ),
    "Node": node("a"),
    "PersistentVolumeClaim": claim(storage_class=""),
    "Lease": manifest("coordination.k8s.io/v1", "Lease", "a", spec={"renewTime": "2001-02-03T04:05:06.123456Z"}),
    "ControllerRevision": manifest("apps/v1", "ControllerRevision", "a", revision=2**40, data={"a": [1]}),
    "CustomResourceDefinition": manifest(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "wires.example.com",
        spec={
            "group": "example.com",
            "scope": "Cluster",
            "names": {"plural": "wires", "kind": "Wire"},
            "versions": [
                {
                    "name": "v1",
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "schema": {"openAPIV3Schema": SCHEMA},
                }
            ],
        },
    ),
}


@pytest.mark.real
@cases("obj", PROTOBUF_OBJECTS)
def test_a_protobuf_body(api, bare_plane, obj):
    """The real server does the encoding, in its reply to a dry run."""
    with bare_plane() as encoder:
        body = encoder.ok("POST", collection(obj), obj, headers={"Accept": PROTOBUF}, dryRun="All")
    assert body.startswith(b"k8s\0")
    assert api.ok("POST", collection(obj), body, PROTOBUF)["kind"] == obj["kind"]
