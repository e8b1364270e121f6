"""A real server quotes a Secret in several errors. Ours end up in the logs of CI, so they never do."""

import base64
import json

import pytest

from fakecluster import FakeCluster, InputError
from tests.support.objects import manifest
from tests.support.rest import APPLY, JSON_PATCH, MERGE, STRATEGIC, Rest, collection, url

WORD, NUMBER = "hunter-two", 31415926
ENCODED = base64.b64encode(WORD.encode()).decode()
FAULTS = [
    {"data": {"key": WORD}},
    {"data": {"key": NUMBER}},
    {"data": WORD},
    {"data": [ENCODED]},
    {"stringData": {"key": NUMBER}},
    {"stringData": {"key": {"inner": f"first line\n{WORD}"}}},
    {"stringData": {"key": WORD}, "immutable": "yes"},
    {"stringData": {"key": WORD}, "typo": 1},
    {"stringData": {"key": WORD}, "$patch": "unknown"},
    {"stringData": {"bad key": WORD}},
    {"stringData": {"key": WORD}, "type": "kubernetes.io/tls"},
]


def secret(**fields):
    return manifest("v1", "Secret", "token", **fields)


def is_discreet(text):
    return not any(each in text for each in (WORD, ENCODED, str(NUMBER)))


@pytest.fixture(scope="module")
def cluster():
    with FakeCluster(controllers="none") as cluster:
        cluster.apply(secret(data={"stored": ENCODED}))
        yield cluster


@pytest.fixture(scope="module")
def rest(cluster):
    with Rest(cluster.kubeconfig) as rest:
        yield rest


@pytest.mark.parametrize("fault", FAULTS, ids=range(len(FAULTS)))
def test_a_refused_write(cluster, rest, fault):
    obj, query = secret(**fault), {"fieldValidation": "Strict", "fieldManager": "test"}
    answers = [rest.call("PATCH", url(obj), obj, form, **query) for form in (MERGE, STRATEGIC, APPLY)]
    for answer in (*answers, rest.put(obj, **query), rest.call("POST", collection(obj), obj, **query)):
        assert answer.code >= 400
        assert is_discreet(json.dumps(answer))
    dumped = obj | {"metadata": obj["metadata"] | {"uid": "1"}}
    for write, source in ((cluster.apply, obj), (cluster.load, dumped)):
        try:
            write(source)
        except InputError as error:
            assert is_discreet(str(error))  # noqa: PT017 (a dump may have an unknown field)
        else:
            assert fault.keys() & {"typo", "$patch"}
            cluster.load(secret(data={"stored": ENCODED}) | {"metadata": dumped["metadata"]})


@pytest.mark.parametrize("op", ["test", "add", "remove", "replace", "move", "copy"])
def test_a_json_patch_that_does_not_apply(rest, op):
    for path in ("/data/absent/below", "/data/stored/below"):
        answer = rest.call("PATCH", url(secret()), [{"op": op, "from": path, "path": path, "value": WORD}], JSON_PATCH)
        assert answer.code == 422
        assert is_discreet(json.dumps(answer))


def test_a_failed_wait(cluster):
    with pytest.raises(AssertionError, match=r"(?s)-  stored: .*\+  stored: ") as failure:
        cluster.wait_for("secret", "token", {"data": {"stored": WORD}}, timeout=0)
    assert is_discreet(str(failure.value))
    assert cluster.wait_for("secret", "token", {"data": {"stored": ENCODED, "absent": None}})
