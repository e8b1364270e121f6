"""Admission webhooks: matching, and what they are sent"""

import pytest

from tests.parity.api.harness.cases import cases
from tests.parity.api.harness.widgets import define, record, version, widget
from tests.support.objects import config_map, deployment, idle_pod, manifest, namespace
from tests.support.rest import APPLY, JSON_PATCH, MERGE, STRATEGIC, collection, url
from tests.support.webhooks import add, configuration, deny, patching, rule

SETTINGS = config_map()
BLUE = {"matchLabels": {"team": "blue"}}
EVERYTHING = rule("*/*", "*", "*")


@cases(
    ("rules", "is_called"),
    {
        "exact": ([rule(version="v1")], True),
        "no rules": ([], False),
        "the second rule": ([rule("secrets"), rule()], True),
        "another resource": ([rule("secrets")], False),
        "another operation": ([rule(operations="UPDATE,DELETE")], False),
        "another group": ([rule(group="apps")], False),
        "another version": ([rule(version="v2")], False),
        "every resource": ([rule("*")], True),
        "every subresource of it": ([rule("configmaps/*")], True),
        "a subresource of every resource": ([rule("*/status")], False),
        "everything": ([EVERYTHING], True),
        "namespaced": ([rule(scope="Namespaced")], True),
        "cluster-scoped": ([rule(scope="Cluster")], False),
    },
)
def test_rules(api, hooks, rules, is_called):
    hooks.validating(api, deny, rules, objectSelector=BLUE)
    assert api.post(config_map(labels={"team": "blue"})).code == (403 if is_called else 201)
    assert hooks.seen(api) == ["v"] * is_called


@cases(("scope", "code"), {"Cluster": ("Cluster", 403), "Namespaced": ("Namespaced", 201)})
def test_a_namespace_is_cluster_scoped(api, hooks, scope, code):
    hooks.validating(api, deny, [rule("namespaces", scope=scope)])
    assert api.post(namespace("tools"), dryRun="All").code == code
    hooks.seen(api)


def test_webhook_configurations_are_exempt(api, hooks):
    hooks.validating(api, deny, [rule("*", "*", "admissionregistration.k8s.io")])
    assert api.post(configuration("Mutating", name="other")).code == 201
    assert hooks.seen(api) == []


def test_a_namespace_selector(api, hooks):
    blue = manifest("v1", "Namespace", "blue", {"labels": {"team": "blue"}})
    api.create(blue)
    hooks.validating(api, None, [rule("configmaps,namespaces,nodes", "CREATE,UPDATE")], namespaceSelector=BLUE)
    for obj, is_called in (
        (config_map(namespace="blue"), True),
        (SETTINGS, False),
        (manifest("v1", "Node", "a"), True),
        (namespace("red"), False),
        (manifest("v1", "Namespace", "navy", {"labels": {"team": "blue"}}), True),
    ):
        api.post(obj, dryRun="All")
        assert hooks.seen(api) == ["v"] * is_called
    api.patch(blue, {"metadata": {"labels": {"team": "red"}}})
    assert hooks.seen(api) == []


def test_an_object_selector_looks_at_the_old_object_too(api, hooks):
    hooks.validating(api, None, [rule(operations="*")], objectSelector=BLUE)
    api.create(SETTINGS)
    for team, is_called in (("blue", True), ("red", True), ("green", False), ("blue", True)):
        api.patch(SETTINGS, {"metadata": {"labels": {"team": team}}})
        assert hooks.seen(api) == ["v"] * is_called
    api.delete(SETTINGS)
    assert hooks.seen(api) == ["v"]


@cases(
    ("expressions", "policy", "code"),
    {
        "true": (["object.data.a == '1'"], "Fail", 403),
        "false": (["true", "request.operation == 'DELETE'"], "Fail", 201),
        "the user": (["request.userInfo.username != 'admin'"], "Fail", 201),
        "no old object": (["oldObject == null"], "Fail", 403),
        "the authorizer": (["!authorizer.group('').resource('secrets').check('get').allowed()"], "Fail", 201),
        "an error": (["object.data.b == '1'"], "Fail", 403),
        "an error that is ignored": (["object.data.b == '1'"], "Ignore", 201),
        "false beats an error": (["object.data.b == '1'", "false"], "Fail", 201),
    },
)
def test_match_conditions(api, hooks, expressions, policy, code):
    conditions = [{"name": f"c{i}", "expression": each} for i, each in enumerate(expressions)]
    hooks.validating(api, deny, matchConditions=conditions, failurePolicy=policy)
    assert api.post(SETTINGS).code == code
    hooks.seen(api)


@cases(
    ("asked", "hooked", "policy", "is_called"),
    {
        "v2 as v1": ("v2", "v1", "Equivalent", True),
        "exact": ("v2", "v1", "Exact", False),
        "v1 as v2": ("v1", "v2", "Equivalent", True),
    },
)
def test_equivalent_versions(api, hooks, asked, hooked, policy, is_called):
    target = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 3}
    obj = manifest(f"autoscaling/{asked}", "HorizontalPodAutoscaler", "web", spec=target)
    rules = [rule("horizontalpodautoscalers", group="autoscaling", version=hooked)]
    hooks.mutating(api, patching(add("/spec/maxReplicas", 7)), rules, matchPolicy=policy)
    assert api.create(obj)["spec"]["maxReplicas"] == (7 if is_called else 3)
    hooks.seen(api)


def test_the_two_groups_of_events_are_equivalent(api, hooks):
    hooks.validating(api, None, [rule("events", group="events.k8s.io")], objectSelector=BLUE)
    about = {"kind": "Pod", "namespace": "default", "name": "web"}
    api.create(manifest("v1", "Event", "e", {"labels": {"team": "blue"}}, involvedObject=about, message="hello"))
    hooks.seen(api)


@cases(
    ("obj", "query"),
    {
        "plain": (SETTINGS, {}),
        "a dry run": (SETTINGS, {"dryRun": "All"}),
        "options": (SETTINGS, {"fieldManager": "me", "fieldValidation": "Strict"}),
        "a pod": (idle_pod(), {}),
        "a deployment": (deployment("web", 1), {}),
        "a node": (manifest("v1", "Node", "a"), {}),
        "a namespace": (namespace("tools"), {}),
        "with fields of the server's": (config_map(uid="1", creationTimestamp="2020-01-01T00:00:00Z"), {}),
    },
)
def test_create(api, hooks, obj, query):
    hooks.both(api, rule("configmaps,pods,deployments,nodes,namespaces", group="*"))
    assert api.post(obj, **query).code == 201
    assert hooks.seen(api) == ["m", "v"]


def test_only_a_validating_webhook_sees_the_generated_name(api, hooks):
    hooks.both(api, rule())
    api.create(SETTINGS | {"metadata": {"generateName": "s-"}})
    assert ["name" in each for each in hooks.requests()] == [False, True]
    hooks.seen(api)


@cases(
    ("obj", "code", "called"),
    {
        "invalid": (config_map("Not valid"), 422, ["m"]),
        "a missing namespace": (config_map(namespace="nowhere"), 404, []),
        "a name that is taken": (config_map("taken"), 409, ["m", "v"]),
    },
)
def test_a_create_that_fails(api, hooks, obj, code, called):
    api.create(config_map("taken"))
    hooks.both(api, rule())
    assert (api.post(obj).code, hooks.seen(api)) == (code, called)


@cases(
    ("method", "form", "body"),
    {
        "put": ("PUT", "application/json", config_map(data={"a": "2"})),
        "a put that changes nothing": ("PUT", "application/json", SETTINGS),
        "merge": ("PATCH", MERGE, {"data": {"a": "2"}}),
        "strategic": ("PATCH", STRATEGIC, {"data": {"a": "2"}}),
        "json": ("PATCH", JSON_PATCH, [add("/data/b", "2")]),
        "apply": ("PATCH", APPLY, config_map(data={"b": "2"})),
    },
)
def test_update(api, hooks, method, form, body):
    api.create(SETTINGS)
    hooks.both(api, rule(operations="UPDATE"))
    api.ok(method, url(SETTINGS), body, form, fieldManager="me")
    assert hooks.seen(api) == ["m", "v"]


def test_an_apply_that_creates(api, hooks):
    hooks.both(api, rule(operations="*"))
    api.ok("PATCH", url(SETTINGS), SETTINGS, APPLY, fieldManager="me", force="true")
    assert {each["operation"] for each in hooks.requests()} == {"CREATE"}
    hooks.seen(api)


def test_a_put_that_creates(api, hooks):
    hooks.both(api, rule("leases", "*", "coordination.k8s.io"), objectSelector=BLUE)
    assert api.put(manifest("coordination.k8s.io/v1", "Lease", "l", {"labels": {"team": "blue"}})).code == 201
    hooks.seen(api)


def test_a_stale_put_reaches_only_the_mutating_webhook(api, hooks):
    stale = api.create(SETTINGS)
    api.patch(SETTINGS, {"data": {"a": "2"}})
    hooks.both(api, rule(operations="UPDATE"))
    assert api.put(stale).code == 409
    assert {call.path for call in hooks.calls} == {"/m?timeout=10s"}


@cases(
    ("obj", "options", "rounds"),
    {
        "plain": (SETTINGS, {}, 1),
        "a dry run": (SETTINGS, {"dryRun": ["All"]}, 1),
        "in the foreground": (SETTINGS, {"propagationPolicy": "Foreground"}, 1),
        "with a finalizer": (config_map(finalizers=["example.com/keep"]), {}, 1),
        "a namespace": (namespace("tools"), {}, 1),
        "a pod on a node": (idle_pod(nodeName="a"), {}, 1),
        "a pod on no node": (idle_pod(), {}, 2),
        "a pod on no node, in a dry run": (idle_pod(), {"dryRun": ["All"]}, 1),
    },
)
def test_delete(api, hooks, obj, options, rounds):
    api.create(obj)
    hooks.both(api, rule("configmaps,pods,namespaces", "DELETE"))
    api.delete(obj, **options)
    hooks.forget_retries()
    assert hooks.seen(api) == ["m", "v"] * rounds


def test_a_pod_that_is_terminating_already_reaches_no_webhook(api, hooks):
    api.delete(api.create(idle_pod(nodeName="a")))
    hooks.validating(api, deny, [rule("pods", "DELETE")])
    api.delete(idle_pod())
    assert hooks.seen(api) == []


def test_delete_collection(api, hooks):
    api.create(config_map("a", labels={"team": "blue"}))
    hooks.validating(api, deny, [rule(operations="DELETE")])
    assert api.call("DELETE", collection(SETTINGS), labelSelector="team=blue").code == 403
    assert hooks.seen(api) == ["v"]


@cases(
    ("subresource", "method", "body"),
    {
        "status": ("status", "PATCH", {"status": {"message": "hello"}}),
        "binding": ("binding", "POST", manifest("v1", "Binding", "web", target={"name": "a"})),
        "eviction": ("eviction", "POST", manifest("policy/v1", "Eviction", "web")),
        "ephemeral containers": (
            "ephemeralcontainers",
            "PATCH",
            {"spec": {"ephemeralContainers": [{"name": "debug", "image": "busybox:1"}]}},
        ),
    },
)
def test_the_subresources_of_a_pod(api, hooks, subresource, method, body):
    api.create(idle_pod())
    hooks.both(api, rule("pods/*", "*"))
    api.ok(method, url(idle_pod(), subresource), body, MERGE if method == "PATCH" else "application/json")
    assert hooks.seen(api) == ["m", "v"]


def test_a_rule_for_the_resource_leaves_its_subresources_out(api, hooks):
    api.create(idle_pod())
    hooks.validating(
        api, deny, [rule("*", "UPDATE")], namespaceSelector={"matchLabels": {"kubernetes.io/metadata.name": "default"}}
    )
    api.patch(idle_pod(), {"status": {"message": "hello"}}, "status")
    assert hooks.seen(api) == []


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_scale(api, hooks, method):
    web, rules = api.create(deployment("web", 1)), [rule("deployments/scale", "UPDATE", "apps")]
    changer, checker = hooks.hook("m", patching(add("/spec/replicas", 5)), rules), hooks.hook("v", None, rules)
    hooks.install(api, configuration("Mutating", changer), configuration("Validating", checker))
    scale = manifest("autoscaling/v1", "Scale", "web", {"namespace": "default"}, spec={"replicas": 2})
    api.ok(method, url(web, "scale"), scale, MERGE if method == "PATCH" else "application/json")
    assert (hooks.seen(api), api.get(web)["spec"]["replicas"]) == (["m", "v"], 5)


@cases("subresource", {name: name for name in ("exec", "attach", "portforward")})
def test_connect(api, hooks, subresource):
    api.create(idle_pod())
    hooks.validating(api, deny, [rule("pods/*", "CONNECT")])
    query = {"ports": "80"} if subresource == "portforward" else {"stdout": "true", "command": "ls"}
    assert api.call("POST", url(idle_pod(), subresource), **query).code == 403
    assert hooks.seen(api) == ["v"]


def test_a_review(api, hooks):
    hooks.both(api, rule("subjectaccessreviews", group="authorization.k8s.io"))
    spec = {"user": "jane", "resourceAttributes": {"verb": "get", "resource": "pods"}}
    api.post({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "metadata": {}, "spec": spec})
    assert hooks.seen(api) == ["m", "v"]


def test_a_token_request(api, hooks):
    account = api.create(manifest("v1", "ServiceAccount", "operator"))
    hooks.validating(api, deny, [rule("serviceaccounts/token")])
    request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
    assert api.call("POST", url(account, "token"), request).code == 403
    hooks.seen(api)


def test_an_impersonated_user(api, hooks):
    hooks.validating(api)
    headers = {"Impersonate-User": "jane", "Impersonate-Group": "system:masters", "Impersonate-Extra-Team": "blue"}
    api.ok("POST", collection(SETTINGS), SETTINGS, headers=headers)
    assert hooks.requests()[0]["userInfo"]["username"] == "jane"
    hooks.seen(api)


@cases("versions", {"v1beta1": ["v1beta1"], "the first that is known": ["v9", "v1beta1", "v1"]})
def test_review_versions(api, hooks, versions):
    hooks.mutating(api, patching(add("/data/b", "2")), admissionReviewVersions=versions)
    assert api.create(SETTINGS)["data"]["b"] == "2"
    hooks.seen(api)


def test_headers(api, hooks):
    hooks.validating(api, timeoutSeconds=7)
    api.create(SETTINGS)
    (call,) = hooks.calls
    assert call.path == "/v?timeout=7s"
    api.note({name: call.headers.get(name) for name in ("Accept", "Content-Type", "User-Agent", "Authorization")})


def test_custom_objects(api, hooks):
    spec = record(size={"type": "integer"}, colour={"type": "string", "default": "red"})
    define(api, version(spec), version(spec, "v2"))
    changes = patching({"op": "remove", "path": "/spec/colour"}, add("/spec/size", 3), add("/spec/unknown", 1))
    hooks.mutating(api, changes, [rule("widgets", "CREATE", "example.com", "v1")])
    obj = widget({"colour": "blue"}, version="v2")
    assert api.ok("PATCH", url(obj), obj, APPLY, fieldManager="me")["spec"] == {"size": 3, "colour": "red"}
    hooks.seen(api)


def test_a_definition_is_emptied_past_the_webhooks(api, hooks):
    definition = define(api, version(record()))
    api.ok("PATCH", url(widget()), widget(), APPLY, fieldManager="me")
    hooks.validating(api, deny, [rule("widgets", "DELETE", "example.com")])
    assert api.call("DELETE", url(widget())).code == 403
    with api.uncompared():
        api.delete(definition)
        api.eventually(lambda: not api.exists(definition))
    assert hooks.seen(api) == ["v"]
