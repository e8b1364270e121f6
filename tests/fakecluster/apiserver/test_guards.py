"""Stated limits, and what the fake refuses by name."""

import json

import pytest

from fakecluster.apiserver.codec.decoding import MAX_DEPTH
from tests.support.objects import config_map, idle_pod
from tests.support.rest import APPLY, JSON_PATCH, MERGE, collection, url

MAPS = collection(config_map())


def test_a_token_is_compared_with_its_case(kube):
    assert kube.call("GET", MAPS, headers={"Authorization": kube.authorization.upper()}).code == 401


def test_an_oversized_body(fake):
    assert fake.post(config_map(data={"a": "x" * 3 * 2**20})).refusal() == (413, "RequestEntityTooLarge")
    assert fake.post(config_map()).code == 201


def test_the_token_is_checked_before_the_size_of_the_body(fake):
    body = config_map(data={"a": "x" * 3 * 2**20})
    assert fake.call("POST", MAPS, body, headers={"Authorization": "Bearer wrong"}).code == 401


@pytest.mark.parametrize(
    ("method", "form"), [("PUT", "application/json"), ("PUT", "application/yaml"), ("PATCH", MERGE), ("PATCH", APPLY)]
)
def test_the_limit_of_nesting(fake, method, form):
    def send(depth):
        body = json.dumps(config_map() | {"deep": None}).replace("null", "[" * (depth - 1) + "]" * (depth - 1))
        return fake.call(method, url(config_map()), body.encode(), form, fieldManager="me")

    fake.create(config_map())
    assert "nested" not in str(send(MAX_DEPTH).body)
    for depth in (MAX_DEPTH + 1, 500_000):
        answer = send(depth)
        assert (answer.code, "nest" in answer.body["message"]) == (400, True)


def test_a_patch_cannot_grow_an_object_without_end(fake):
    doubling = [{"op": "copy", "from": "/metadata", "path": f"/metadata/{i}"} for i in range(64)]
    assert fake.call("PATCH", url(fake.create(config_map())), doubling, JSON_PATCH).code == 422


def test_the_proxy_is_refused_by_name(fake):
    answer = fake.call("POST", url(fake.create(idle_pod()), "proxy"))
    assert (answer.code, answer.body["message"]) == (400, "fakecluster does not model the subresource pods/proxy")


def test_a_field_name_cannot_break_out_of_its_header(fake):
    (warning,) = fake.post(config_map() | {"x\r\nSet-Cookie: é": 1}).warnings
    assert warning == '299 - "unknown field \\"x\\r\\nSet-Cookie: \\u00e9\\""'
