"""No input makes the server, or a controller that reads what it stored, throw or hang."""

import json
import os
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fakecluster import FakeCluster
from fakecluster.apiserver.cel.data import type_of, value_of
from fakecluster.apiserver.cel.errors import CompileError, EvalError, TooCostly, Unsupported
from fakecluster.apiserver.cel.functions import FUNCTIONS
from fakecluster.apiserver.cel.program import Budget, compile_program
from fakecluster.apiserver.kinds.batch import indexes
from fakecluster.apiserver.registry.selector_syntax import parse_fields, parse_labels
from fakecluster.apiserver.request import Request, Response
from fakecluster.runtime import cron
from fakecluster.schema import formats, tables
from fakecluster.schema.jsonpath import JsonPath
from tests.parity.api.harness.sweeps import SAMPLES
from tests.parity.api.harness.widgets import definition, version, widget
from tests.parity.api.test_cel import FIELDS, VALUES
from tests.support.noise import any_json, damaged, disturbed
from tests.support.rest import APPLY, JSON_PATCH, MERGE, PROTOBUF, STRATEGIC, TABLE, collection, url

pytestmark = pytest.mark.slow
ROUNDS = int(os.environ.get("FAKECLUSTER_FUZZ_ROUNDS", 25))
AS_A_REAL_SERVER = re.compile(
    rb"failed to create typed patch|failed to allocate|resourceVersion should not|target\.|Too large resource"
    rb"|merge key|unknown patch type|list element types|in the patch|patch list|\[]interface|failed to convert new"
)
"""The faults of a request that kube-apiserver, too, answers with 500. The parity cases show each."""


@pytest.fixture
def send():
    """Makes a request without the socket, so that an exception in the server is the test's."""
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.add_nodes(1)

        def request(method, path, body=None, form="application/json", accept="", **query):
            data = body if isinstance(body, bytes) else json.dumps(body).encode()

            async def handle(instance):
                return await instance.server.handle(
                    Request(method, path, {"fieldManager": "me"} | query, data, form, accept)
                )

            reply = cluster._call(handle)
            assert not isinstance(reply, Response) or reply.code < 500 or AS_A_REAL_SERVER.search(reply.body), (
                reply.body
            )
            return reply

        yield request


@pytest.mark.parametrize("name", SAMPLES)
def test_objects_that_fit_their_types(send, name):
    rng, sample = random.Random(name), SAMPLES[name]
    schema = tables.schema_of(sample["apiVersion"], sample["kind"])
    send("POST", collection(sample), sample)
    for i in range(ROUNDS):
        obj = disturbed(rng, sample, schema) | {"kind": sample["kind"], "metadata": sample["metadata"]}
        send("POST", collection(sample), obj | {"metadata": {"name": f"copy-{i}"}})
        for route in ("", "status"):
            send("PATCH", url(sample, route), obj, MERGE)
    assert send("GET", collection(sample), accept=TABLE).code == 200


@pytest.mark.parametrize("name", ["Pod-containers", "Deployment-rolling", "Service-internal", "Widget"])
def test_any_json_in_any_request(send, name):
    rng, sample = random.Random(name), SAMPLES.get(name, widget(VALUES))
    send("POST", collection(definition()), definition(version(FIELDS, subresources={"status": {}})))
    for _ in range(ROUNDS * 4):
        send("POST", collection(sample), sample)
        obj = sample | {rng.choice(["metadata", "spec", "status"]): any_json(rng)}
        for form in (MERGE, STRATEGIC, APPLY):
            send("PATCH", url(sample, rng.choice(["", "status", "scale"])), obj, form)
        send("PATCH", url(sample), [any_json(rng), any_json(rng)], JSON_PATCH)
        send("PUT", url(sample), obj)
        send(
            "POST",
            url(sample, rng.choice(["binding", "eviction"])),
            {"metadata": sample["metadata"], "target": any_json(rng)},
        )
        send("DELETE", url(sample), any_json(rng))


def test_damaged_bodies(send):
    rng, sample = random.Random(0), SAMPLES["Deployment-rolling"]
    for form, body in {
        PROTOBUF: Path(__file__).with_name("deployment.pb").read_bytes(),  # As kube-apiserver encodes the sample.
        "application/yaml": yaml.safe_dump(sample).encode(),
        "application/json": json.dumps(sample).encode(),
    }.items():
        assert send("POST", collection(sample), body, form, dryRun="All").code == 201
        codes = {
            send("POST", collection(sample), damaged(rng, body), form, dryRun="All").code for _ in range(ROUNDS * 8)
        }
        assert 400 in codes


def test_any_query(send):
    rng, texts = random.Random(0), ("", "0", "1", "-1", "9" * 30, "true", "a=b", "é", "Exact", "NotOlderThan", "e30")
    names = "limit continue resourceVersion resourceVersionMatch watch timeoutSeconds sendInitialEvents labelSelector"
    for _ in range(ROUNDS * 8):
        query = {name: rng.choice(texts) for name in rng.sample(names.split(), 2)}
        send("GET", "/api/v1/namespaces", **query)


def words(*choices):
    return st.lists(st.sampled_from(choices), max_size=10).map("".join)


@given(words(*"ab =!,()<>1\\é", " in ", " notin "))
def test_selectors(text):
    for parse in (parse_labels, parse_fields):
        with suppress(ValueError):
            assert all(isinstance(requirement.key, str) for requirement in parse(text))


@given(words(*".[]*,:'\"@?()-01 ", "..", "list", "map", "==", "<"))
def test_json_paths(text):
    with suppress(ValueError):
        assert isinstance(JsonPath(text).find(VALUES), list)


@given(words(*"0123456789:-./TZhms@é ", "2020-01-01", "http://", "a"), st.sampled_from(sorted(formats._CHECKS)))
def test_formats(text, name):
    assert formats.has_format(text, name) in (True, False)


@given(words(*"0159*/-,?@ ", "jan", "every ", "TZ="))
def test_schedules_and_indexes(text):
    with suppress(ValueError):
        assert cron.parse_schedule(text).after(0) > 0
    with suppress(ValueError):
        assert all(indexes.parse(text, 10))


def expression(rng, depth):
    if not depth:
        return rng.choice(
            [
                *(f"self.{name}" for name in VALUES if name.isalpha()),
                "0",
                "-1",
                "1.5",
                "''",
                "'%s'",
                "[]",
                "null",
                "dyn(1u)",
            ]
        )
    a, b, c = (expression(rng, rng.randrange(depth)) for _ in range(3))
    function = rng.choice([name for name in FUNCTIONS if name[0].isalpha()])
    operator = rng.choice(["+", "-", "*", "/", "%", "<", "==", "in", "&&"])
    shapes = [f"{function}({a})", f"{a}.{function}()", f"{a}.{function}({b})", f"{a}.{function}({b}, {c})"]
    return rng.choice([*shapes, f"({a} {operator} {b})", f"dyn({a})", f"{a}[{b}]", f"{{{a}: {b}}}", f"{a}.map(x, {b})"])


def test_cel():
    rng, results = random.Random(0), []
    for _ in range(ROUNDS * 200):
        source = expression(rng, 3)
        source = damaged(rng, source.encode()).decode(errors="replace") if rng.random() < 0.2 else source
        with suppress(CompileError, Unsupported, EvalError, TooCostly):
            program = compile_program(source, {"self": type_of(FIELDS)})
            results.append(program.run({"self": value_of(VALUES, FIELDS)}, Budget()))
    assert len(results) > ROUNDS
