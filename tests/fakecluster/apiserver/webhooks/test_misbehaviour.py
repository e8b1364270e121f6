"""A webhook that hangs, answers garbage or answers too much harms no request but its own."""

import asyncio
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from fakecluster.apiserver.webhook.client import MAX_REPLY_BYTES
from tests.support.objects import config_map, manifest
from tests.support.rest import Rest, eventually
from tests.support.webhooks import add, allow, configuration, hang, patching, rule

SETTINGS = config_map()


@pytest.fixture
def api(fake_cluster_factory):
    with Rest(fake_cluster_factory(controllers="none").kubeconfig) as rest:
        yield rest


def test_calls_that_hang_stall_no_other_request(api, hooks):
    released = threading.Event()
    held = hooks.hook("held", lambda request: released.wait() and allow(request), timeoutSeconds=30)
    api.create(configuration("Validating", held, hooks.hook("quick", allow, [rule("secrets")])))
    with ThreadPoolExecutor(12) as pool:
        answers = [pool.submit(api.post, config_map(f"c{n}")) for n in range(12)]
        try:
            eventually(lambda: len(hooks.calls) == 12)
            api.create(manifest("v1", "Secret", "s"))
            assert not api.exists(config_map("c0"))
        finally:
            released.set()
    assert [each.result().code for each in answers] == [201] * 12


def test_writes_that_race_through_a_webhook_are_all_kept(api, hooks):
    api.create(SETTINGS, configuration("Mutating", hooks.hook(rules=[rule(operations="UPDATE")])))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: api.patch(SETTINGS, {"data": {f"k{n}": "v"}}), range(16)))
    assert api.get(SETTINGS)["data"].keys() == {"a", *(f"k{n}" for n in range(16))}


@pytest.mark.parametrize("policy", ["Fail", "Ignore"])
def test_the_requests_own_time_out_comes_first(api, hooks, policy):
    api.create(configuration("Mutating", hooks.hook("a", hang, timeoutSeconds=30, failurePolicy=policy)))
    assert api.post(SETTINGS, timeout="100ms").refusal() == (504, "Timeout")
    assert not api.exists(SETTINGS)


@pytest.mark.parametrize(("policy", "code"), [("Fail", 500), ("Ignore", 201)])
def test_a_reply_without_end_is_cut_off(api, hooks, policy, code):
    sent = []

    async def flood(http):
        response = web.StreamResponse()
        await response.prepare(http)
        while True:
            await response.write(b" " * 2**20)
            sent.append(2**20)
            await asyncio.sleep(0)  # After a reset, a TLS write neither waits nor fails until the loop has had a turn.

    api.create(configuration("Validating", hooks.hook("a", lambda request: flood, failurePolicy=policy)))
    assert api.post(SETTINGS).code == code
    assert MAX_REPLY_BYTES / 2 < sum(sent) < 4 * MAX_REPLY_BYTES


@pytest.mark.parametrize(
    "operations",
    [
        [add("/data/b", "2")] * 10_001,
        [add("/unknown", [0] * 300_000)],
        [{"op": "copy", "from": "/data", "path": f"/data/{n}"} for n in range(64)],
    ],
    ids=["operations", "values", "copies"],
)
def test_a_patch_past_a_limit_is_refused(api, hooks, operations):
    api.create(configuration("Mutating", hooks.hook("a", patching(*operations))))
    assert api.post(SETTINGS).refusal() == (500, "InternalError")


def test_a_redirect_is_not_followed(api, hooks):
    moved = hooks.hook("a", lambda request: web.Response(status=307, headers={"Location": f"{hooks.url}/b"}))
    api.create(configuration("Validating", moved))
    assert (api.post(SETTINGS).code, len(hooks.calls)) == (500, 1)


ODD_VALUES = [None, True, -1, 2**70, 1.5, "", "x\r\n", "\ud800", [], [None], [[]], {}, {"causes": [1]}, {"a": None}]
PATHS = ["", "/", "/metadata", "/metadata/labels", "/metadata/ownerReferences", "/metadata/managedFields", "/data", "a"]


@pytest.mark.slow
def test_any_answer_gives_an_object_or_a_status(api, hooks, caplog):
    rng = random.Random(0)

    def answer(request):
        operation = {"op": rng.choice(["add", "replace", "remove", "move", "test"]), "path": rng.choice(PATHS)}
        operation[rng.choice(["value", "value", "from", "path", "op"])] = rng.choice(ODD_VALUES + PATHS)
        response = patching(operation)(request)
        if rng.random() < 0.5:
            status = {rng.choice(["code", "message", "reason", "details"]): rng.choice(ODD_VALUES)}
            response |= {"allowed": False, "status": status}
            response[rng.choice(["warnings", "patch", "patchType", "other"])] = rng.choice(ODD_VALUES)
        return response

    api.create(SETTINGS, configuration("Mutating", hooks.hook("a", answer, [rule(operations="CREATE,UPDATE")])))
    for n in range(200):
        body = (api.put(config_map(data={"a": str(n)})) if n % 2 else api.post(config_map(f"c{n}"))).body
        assert body["kind"] == "ConfigMap" or body["status"] == "Failure"
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
