"""Discovery, credentials, bad bodies, and what the fake refuses by name."""

import json
import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakecluster import loop
from fakecluster.api.request import Message
from fakecluster.api.server import ApiServer
from fakecluster.store.store import Store
from tests.support.objects import claim, config_map, deployment, idle_pod, manifest, namespace, node
from tests.support.rest import JSON_PATCH, MERGE, STRATEGIC, collection, url

MAPS = collection(config_map())
ROUTES = ("", "status")


def test_discovery(kube):
    assert kube.ok("GET", "/version/")["minor"] == "34"
    assert kube.ok("GET", "/api")["versions"] == ["v1"]
    apps = next(group for group in kube.ok("GET", "/apis")["groups"] if group["name"] == "apps")
    assert apps["preferredVersion"] == {"groupVersion": "apps/v1", "version": "v1"}
    pods = next(entry for entry in kube.ok("GET", "/api/v1")["resources"] if entry["name"] == "pods")
    assert (pods["kind"], pods["namespaced"], pods["shortNames"]) == ("Pod", True, ["po"])
    assert kube.ok("GET", "/readyz") == b"ok"


def test_a_wrong_token(kube):
    assert kube.call("GET", MAPS, headers={"Authorization": "Bearer wrong"}).refusal() == (401, "Unauthorized")


def test_a_token_is_compared_with_its_case(kube):
    shouted = {"Authorization": kube.authorization.upper()}
    assert kube.call("GET", MAPS, headers=shouted).code == 401


@pytest.mark.parametrize(
    "path", ["/apis/nothing/v1/things", "/api/v1/things", "/api/v1/namespaces/default/nodes", f"{MAPS}/a/b"]
)
def test_unknown_paths(kube, path):
    assert kube.call("GET", path).code == 404


def test_a_yaml_body(kube):
    body = b"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {day: 2026-01-01}\n"
    assert kube.ok("POST", MAPS, body, "application/yaml")["data"] == {"day": "2026-01-01"}


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"data":' + b"[" * 100_000])
def test_unreadable_bodies(kube, body):
    assert kube.call("POST", MAPS, body).refusal() == (400, "BadRequest")


def test_an_oversized_body(fake):
    assert fake.post(config_map(data={"a": "x" * 3 * 2**20})).refusal() == (413, "RequestEntityTooLarge")
    assert fake.post(config_map()).code == 201


def test_what_is_not_modelled_is_refused_by_name(fake):
    obj = fake.create(idle_pod())
    for word, answer in {
        "pods/exec": fake.call("POST", url(obj, "exec")),
        "protobuf": fake.call("POST", MAPS, b"k8s\0", "application/vnd.kubernetes.protobuf"),
    }.items():
        assert 400 <= answer.code < 500
        assert word in answer.body["message"]
    assert "quota" in fake.post(manifest("v1", "ResourceQuota", "db")).warnings[0]


def test_a_field_name_cannot_break_out_of_its_header(fake):
    (warning,) = fake.post(config_map() | {"x\r\nSet-Cookie: é": 1}).warnings
    assert warning == '299 - "unknown field \\"x\\r\\nSet-Cookie: \\u00e9\\""'


FIELDS = "metadata name spec status containers template selector labels finalizers resources requests storage taints"
PATCH_WORDS = "op path value add /spec $patch delete replace $retainKeys $setElementOrder/containers"
WORDS = st.sampled_from(f"{FIELDS} conditions replicas strategy type {PATCH_WORDS}".split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@given(
    obj=st.sampled_from([idle_pod(), deployment(), claim(), node("a"), namespace("a")]),
    section=st.sampled_from(["metadata", "spec", "status"]),
    value=VALUES,
    selector=st.text("ab =!,()<>in1\\", max_size=12),
)
def test_no_request_breaks_the_server(obj, section, value, selector):
    server = ApiServer(Store(), time.time, random.Random(0))

    def send(method, path, body, form="application/json", **query):
        return server.handle(Message(method, path, query, json.dumps(body).encode(), form)).code

    async def codes():
        assert send("POST", "/api/v1/namespaces", namespace("default")) == send("POST", collection(obj), obj) == 201
        return [
            *(
                send("PATCH", url(obj, route), {section: value}, form)
                for form in (MERGE, STRATEGIC)
                for route in ROUTES
            ),
            send("PATCH", url(obj), value, JSON_PATCH),
            send("PUT", url(obj), obj | {section: value}),
            send("POST", collection(obj), obj | {section: value}),
            *(send("GET", collection(obj), None, **{kind: selector}) for kind in ("labelSelector", "fieldSelector")),
            send("DELETE", url(obj), value),
        ]

    assert max(loop.run(codes())) < 500
