"""Admission webhooks: patches, refusals, warnings and failures"""

import asyncio
import socket
from base64 import b64encode

import pytest
import trustme
from aiohttp import web

from tests.parity.api.harness.cases import UNREADABLE, cases
from tests.parity.api.harness.webhooks import Hooks
from tests.support.objects import config_map, idle_pod, manifest, namespace
from tests.support.rest import MERGE, Rest, url
from tests.support.webhooks import add, allow, bundle, configuration, deny, hang, patching, rule

SETTINGS = config_map()
OWNER = {"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1"}
REVIEW = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}


def encoded(text):
    return b64encode(text.encode()).decode()


def labelling(name):
    return patching(add(f"/metadata/labels/{name}", "yes"))


@cases(
    ("status", "code"),
    {
        "no status": (None, 400),
        "a message": ({"message": "no"}, 400),
        "a reason": ({"reason": "Forbidden"}, 400),
        "a code": ({"code": 429, "message": "no", "reason": "TooManyRequests"}, 429),
        "a code of success": ({"code": 200, "status": "Success", "message": "no"}, 400),
        "details": ({"code": 422, "message": "no", "details": {"causes": [{"field": "a", "message": "b"}]}}, 422),
        "a conflict": ({"code": 409, "reason": "Conflict", "message": "no"}, 409),
    },
)
def test_refusals(api, hooks, status, code):
    hooks.validating(api, lambda request: {"allowed": False, "status": status}, failurePolicy="Ignore")
    assert api.post(SETTINGS).code == code
    assert not api.exists(SETTINGS)


def test_a_mutating_webhook_that_refuses_ends_the_request(api, hooks):
    hooks.install(api, configuration("Mutating", hooks.hook("a", deny), hooks.hook("b", allow)))
    assert (api.post(SETTINGS).code, hooks.seen(api)) == (403, ["a"])


def test_every_validating_webhook_is_asked(api, hooks):
    warning = hooks.hook("b", lambda request: {"allowed": True, "warnings": ["careful"]})
    hooks.install(api, configuration("Validating", hooks.hook("a", deny), warning))
    assert (api.post(SETTINGS).warnings, len(hooks.calls)) == (['299 - "careful"'], 2)


@cases(
    ("warnings", "is_allowed"),
    {
        "several": (["one", "two", "one", ""], True),
        "with a refusal": (["one"], False),
        "quotes": (['a "b" \\ c'], True),
        "beyond ASCII": (["größer ✓"], True),
        "a line break": (["a\r\nb: c", "d"], True),
        "long": (["x" * 3000], True),
        "too long together": ([f"{n:03}" * 100 for n in range(30)], True),
    },
)
def test_warnings(api, hooks, warnings, is_allowed):
    hooks.mutating(api, lambda request: {"allowed": is_allowed, "warnings": warnings})
    assert api.post(SETTINGS).warnings


@cases(
    ("operations", "code"),
    {
        "add": ([add("/data/b", "2")], 201),
        "none": ([], 201),
        "move and copy": ([{"op": op, "from": "/data/a", "path": f"/data/{op}"} for op in ("copy", "move")], 201),
        "an escaped key": ([add("/metadata/labels", {}), add("/metadata/labels/example.com~1a", "b")], 201),
        "an unknown field": ([add("/colour", "red")], 201),
        "another name": ([add("/metadata/name", "other")], 201),
        "another namespace": ([add("/metadata/namespace", "kube-public")], 400),
        "no namespace": ([{"op": "remove", "path": "/metadata/namespace"}], 201),
        "a UID": ([add("/metadata/uid", "1")], 201),
        "repeated owners": ([add("/metadata/ownerReferences", [OWNER, OWNER])], 201),
        "no managed fields": ([{"op": "remove", "path": "/metadata/managedFields"}], 201),
        "broken managed fields": ([add("/metadata/managedFields/0/operation", "Guess")], 201),
        "another kind": ([add("/kind", "Pod")], 500),
        "an unknown version": ([add("/apiVersion", "v9")], 500),
        "no kind": ([add("/kind", "")], 201),
        "an invalid result": ([add("/data/not valid", "2")], 422),
        "too much": ([add("/data/b", "x" * 2**21)], 422),
        "the wrong type": ([add("/data/b", 2)], 500),
        "add under nothing": ([add("/metadata/annotations/a", "b")], 500),
        "replace under nothing": ([{"op": "replace", "path": "/metadata/annotations/a", "value": "b"}], 500),
        "replace nothing": ([{"op": "replace", "path": "/data/b", "value": "2"}], 201),
        "remove nothing": ([{"op": "remove", "path": "/data/b"}], 500),
        "remove under nothing": ([{"op": "remove", "path": "/metadata/annotations/a"}], 500),
        "a test that fails": ([{"op": "test", "path": "/data/a", "value": "2"}], 500),
        "an unknown operation": ([{"op": "guess", "path": "/data"}], 500),
    },
)
def test_patches(api, hooks, operations, code):
    """A patch that does not apply is no failure of the call, so the policy does not excuse it."""
    hooks.mutating(api, patching(*operations), failurePolicy="Ignore")
    assert api.post(SETTINGS).code == code


@cases(
    ("operation", "code"),
    {
        "data": (add("/data/b", "2"), 200),
        "undoes the change": (add("/data/a", "1"), 200),
        "another name": (add("/metadata/name", "other"), 422),
        "another UID": (add("/metadata/uid", "1"), 422),
    },
)
@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_patches_of_an_update(api, hooks, method, operation, code):
    api.create(SETTINGS)
    hooks.mutating(api, patching(operation), [rule(operations="UPDATE")])
    form = MERGE if method == "PATCH" else "application/json"
    assert api.call(method, url(SETTINGS), config_map(data={"a": "2"}), form).code == code
    api.get(SETTINGS)


def test_a_delete_cannot_be_patched(api, hooks):
    api.create(SETTINGS)
    hooks.mutating(api, patching(add("/data/b", "2")), [rule(operations="DELETE")])
    assert api.call("DELETE", url(SETTINGS)).code == 500


def test_a_sidecar_gets_defaults_and_limits(api, hooks):
    limits = [{"type": "Container", "default": {"cpu": "1"}}]
    api.create(manifest("v1", "LimitRange", "limits", spec={"limits": limits}))
    sidecar = {"name": "proxy", "image": "proxy", "ports": [{"containerPort": 80}]}
    hooks.mutating(api, patching(add("/spec/containers/-", sidecar)), [rule("pods")])
    proxy = api.create(idle_pod())["spec"]["containers"][1]
    assert (proxy["imagePullPolicy"], proxy["resources"]["limits"]) == ("Always", {"cpu": "1"})
    assert hooks.seen(api) == ["m"]


def test_the_priority_is_set_before_a_webhook_names_a_class(api, hooks):
    hooks.mutating(api, patching(add("/spec/priorityClassName", "system-node-critical")), [rule("pods")])
    assert api.post(idle_pod()).code == 403


def test_the_order_is_that_of_the_configurations_names(api, hooks):
    late = configuration("Mutating", hooks.hook("a", labelling("a")), name="late")
    early = configuration("Mutating", hooks.hook("c", labelling("c")), hooks.hook("b", labelling("b")), name="early")
    hooks.install(api, late, early)
    api.create(config_map(labels={"team": "blue"}))
    assert hooks.seen(api) == ["c", "b", "a"]


def test_a_selector_sees_the_patches_before_it(api, hooks):
    picky = hooks.hook("b", allow, objectSelector={"matchLabels": {"a": "yes"}})
    hooks.install(api, configuration("Mutating", hooks.hook("a", labelling("a")), picky))
    api.create(config_map(labels={"team": "blue"}))
    assert hooks.seen(api) == ["a", "b"]


@cases(
    ("changing", "again", "order"),
    {
        "never": ("ab", "", "ab"),
        "after a later change": ("b", "a", "aba"),
        "not after its own change": ("a", "a", "ab"),
        "not after an earlier change": ("a", "b", "ab"),
        "both": ("ab", "ab", "aba"),
    },
)
def test_reinvocation(api, hooks, changing, again, order):
    def hook(name):
        policy = "IfNeeded" if name in again else "Never"
        return hooks.hook(name, labelling(name) if name in changing else allow, reinvocationPolicy=policy)

    hooks.install(api, configuration("Mutating", *map(hook, "ab")))
    api.create(config_map(labels={"team": "blue"}))
    assert hooks.seen(api) == list(order)


def test_there_is_no_third_round(api, hooks):
    def appending(request):
        return patching(add("/data/a", request["object"]["data"]["a"] + "+"))(request)

    both = (hooks.hook(name, appending, reinvocationPolicy="IfNeeded") for name in "ab")
    hooks.install(api, configuration("Mutating", *both))
    assert (api.create(SETTINGS)["data"], hooks.seen(api)) == ({"a": "1++++"}, list("abab"))


def test_a_change_by_a_built_in_plugin_causes_reinvocation(api, hooks):
    removal = patching({"op": "remove", "path": "/spec/tolerations"})
    hooks.mutating(api, removal, [rule("pods")], reinvocationPolicy="IfNeeded")
    assert "tolerations" not in api.create(idle_pod())["spec"]
    assert hooks.seen(api) == ["m", "m"]


def with_uid(request, **head):
    return web.json_response(head | {"response": {"uid": request["uid"], "allowed": True}})


async def hang_up(http):
    http.transport.abort()
    await asyncio.Event().wait()


FAILURES = {
    "no response": lambda request: web.json_response(REVIEW),
    "null": lambda request: web.json_response(text="null"),
    "another UID": lambda request: {"allowed": True, "uid": "other"},
    "no kind": with_uid,
    "the other version": lambda request: with_uid(request, **REVIEW | {"apiVersion": "admission.k8s.io/v1beta1"}),
    "a patch with no type": lambda request: {"allowed": True, "patch": encoded("[]")},
    "a type with no patch": lambda request: {"allowed": True, "patchType": "JSONPatch"},
    "an unknown type of patch": lambda request: {"allowed": True, "patchType": "Merge", "patch": encoded("[{}]")},
    "an empty body": lambda request: web.Response(content_type="application/json"),
    "a page": lambda request: web.Response(text="<html>", content_type="text/html"),
    "404": lambda request: web.Response(status=404, text="no such page"),
    "403": lambda request: web.Response(status=403, text="keep out\n"),
    "418": lambda request: web.Response(status=418),
    "500": lambda request: web.Response(status=500, text='a "bug"'),
    "500 as JSON": lambda request: web.json_response({"error": "a bug"}, status=500),
    "503": lambda request: web.Response(status=503),
    "a Status": lambda request: web.json_response(
        {"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": "a bug", "code": 500}, status=500
    ),
    "it hangs up": lambda request: hang_up,
}


@cases("handler", FAILURES)
def test_failures(api, hooks, handler):
    hooks.mutating(api, handler)
    assert api.post(SETTINGS).refusal() == (500, "InternalError")


@cases("handler", {name: FAILURES[name] for name in ("another UID", "a page", "500", "it hangs up")})
@pytest.mark.parametrize("phase", ["Mutating", "Validating"])
def test_a_failure_can_be_ignored(api, hooks, phase, handler):
    hooks.install(api, configuration(phase, hooks.hook("a", handler, failurePolicy="Ignore")))
    assert (api.post(SETTINGS).code, len(hooks.calls)) == (201, 1)


@cases(
    "handler",
    {
        "half a document": lambda request: web.Response(text='{"response": ', content_type="application/json"),
        "the wrong type": lambda request: {"allowed": "yes"},
        "a patch that is not base64": lambda request: {"allowed": True, "patchType": "JSONPatch", "patch": "[]"},
        "a patch that is no list": lambda request: {"allowed": True, "patchType": "JSONPatch", "patch": encoded("{}")},
    },
)
def test_what_cannot_be_parsed(api, hooks, handler):
    hooks.mutating(api, handler)
    with api.differs(UNREADABLE):
        answer = api.post(SETTINGS)
    api.note([*answer.refusal(), answer.body["message"].split(": ")[:3]])


def test_a_validating_webhook_may_not_patch(api, hooks):
    hooks.validating(api, patching(add("/data/b", "2")))
    assert api.post(SETTINGS).code == 500


def test_the_older_review_is_not_checked(api, hooks):
    answer = {"response": {"allowed": True, "patch": patching(add("/data/b", "2"))(None)["patch"]}}
    hooks.mutating(api, lambda request: web.json_response(answer), admissionReviewVersions=["v1beta1"])
    assert api.create(SETTINGS)["data"]["b"] == "2"


async def trickle(http):
    response = web.StreamResponse()
    await response.prepare(http)
    await response.write(b"{")
    await asyncio.Event().wait()


@pytest.mark.slow
@cases("handler", {"before the headers": hang, "in the body": lambda request: trickle})
def test_a_time_out(api, hooks, handler):
    hooks.validating(api, handler, timeoutSeconds=1)
    with api.uncompared():  # Two of the real server's timers race, and each has its own words.
        answer = api.post(SETTINGS)
    assert "context deadline exceeded" in answer.body["message"] or "Timeout" in answer.body["message"]
    api.note([*answer.refusal(), answer.body["message"].split(": ")[:4]])


def test_nothing_listens(api, hooks):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        hooks.validating(api, clientConfig={"url": f"https://127.0.0.1:{port}/a"})
        api.varies(str(port))
        assert "connection refused" in api.post(SETTINGS).body["message"]


@cases(
    ("authority", "problem"),
    {
        "another authority": (lambda: bundle(trustme.CA()), "unknown authority"),
        "no bundle": (lambda: "", "unknown authority"),
        "no certificate": (lambda: encoded("hello"), "unable to parse bytes as PEM block"),
    },
)
def test_the_authority(api, hooks, authority, problem):
    hooks.validating(api, clientConfig={"url": hooks.url, "caBundle": authority()})
    assert problem in api.post(SETTINGS).body["message"]


@cases(
    ("options", "problem"),
    {
        "for another name": ({"names": ["other.example.com"]}, "x509: cannot validate certificate for 127.0.0.1"),
        "for another address": ({"names": ["192.0.2.1"]}, "x509: certificate is valid for 192.0.2.1, not 127.0.0.1"),
        "plain HTTP": ({"uses_tls": False}, "server gave HTTP response to HTTPS client"),
    },
)
def test_the_certificate(api, hooks, options, problem):
    with Hooks(**options) as other:
        hooks.validating(api, clientConfig=other.client_config("a"))
        api.varies(str(other.port))
        assert problem in api.post(SETTINGS).body["message"]


@cases(("method", "code"), {"a put": ("PUT", 409), "a patch": ("PATCH", 200)})
def test_a_webhook_that_writes_the_object_itself(api, hooks, method, code):
    def labelling_once(request):
        if len(hooks.calls) == 1:
            with Rest(api.kubeconfig) as own:
                own.patch(SETTINGS, {"metadata": {"labels": {"webhook": "yes"}}})
        return {"allowed": True}

    obj = api.create(SETTINGS) | {"data": {"a": "2"}}
    hooks.validating(api, labelling_once, [rule(operations="UPDATE")])
    body, form = (obj, "application/json") if method == "PUT" else ({"data": obj["data"]}, MERGE)
    assert api.call(method, url(obj), body, form).code == code
    assert api.get(obj)["metadata"]["labels"] == {"webhook": "yes"}
    hooks.seen(api)


def test_a_create_that_waits_outlives_its_namespace(api, hooks):
    home = namespace("doomed")

    def removing(request):
        with Rest(api.kubeconfig) as own:
            own.put(own.delete(home) | {"spec": {}}, "finalize")
        return {"allowed": True}

    api.create(home)
    hooks.validating(api, removing)
    assert api.post(config_map(namespace="doomed")).code == 201
    assert (api.exists(home), api.exists(config_map(namespace="doomed"))) == (False, True)
