"""Identities: tokens, impersonation and reviews"""

import json
from base64 import urlsafe_b64decode

import pytest

from tests.parity.api.harness.cases import cases
from tests.parity.api.harness.users import grant, until
from tests.support.access import RULES_REVIEWS, WHO_AM_I, acting_as, bearing, binding, role, rule, url_rule
from tests.support.objects import manifest, node, pod
from tests.support.rest import MERGE, url

MAPS = "/api/v1/namespaces/default/configmaps"
TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews"
AUTHORIZATION = "/apis/authorization.k8s.io/v1"
ACCOUNT = manifest("v1", "ServiceAccount", "robot")
POD = pod("holder", serviceAccountName="robot", nodeName="home")
SECRET = manifest("v1", "Secret", "holder")
HOLDERS = {"Pod": POD, "Secret": SECRET, "Node": node("holder")}


def new_token(api, **spec):
    token = api.ok("POST", url(ACCOUNT, "token"), {"spec": spec})["status"]["token"]
    api.varies(token)
    return token


def bound_to(kind, **fields):
    return {"boundObjectRef": {"apiVersion": "v1", "kind": kind, "name": "holder"} | fields}


def claims_of(token):
    """With each time as the seconds since the token was issued."""
    claims = json.loads(urlsafe_b64decode(token.split(".")[1] + "=="))
    issued = claims.pop("iat")
    for holder, name in ((claims, "exp"), (claims, "nbf"), (claims["kubernetes.io"], "warnafter")):
        if name in holder:
            holder[name] -= issued
    return claims


def reviewed(api, token, **spec):
    return api.ok("POST", TOKEN_REVIEWS, {"spec": {"token": token, **spec}})["status"]


@cases(
    ("spec", "lifetime"),
    {
        "plain": ({}, 3600),
        "audiences": ({"audiences": ["vault", "other"], "expirationSeconds": 600}, 600),
        "the longest": ({"expirationSeconds": 2**32}, 2**32),
        "a pod": (bound_to("Pod"), 3600),
        "a projected volume": (bound_to("Pod") | {"expirationSeconds": 3607}, 365 * 86400),
        "a projected volume for others": (bound_to("Pod") | {"expirationSeconds": 3607, "audiences": ["a"]}, 3607),
        "a secret": (bound_to("Secret"), 3600),
        "a node": (bound_to("Node"), 3600),
    },
)
def test_a_token(api, spec, lifetime):
    with api.uncompared():
        api.create(ACCOUNT, *HOLDERS.values())
        answer = api.ok("POST", url(ACCOUNT, "token"), {"spec": spec})
    api.varies(token := answer["status"]["token"], answer["status"]["expirationTimestamp"])
    assert api.note(claims_of(api.note(answer)["status"]["token"]))["exp"] == lifetime
    api.eventually(lambda: reviewed(api, token, audiences=spec.get("audiences"))["authenticated"])


def test_a_token_of_a_pod_names_its_node(api):
    with api.uncompared():
        api.create(ACCOUNT, POD, node("home"))
    token = new_token(api, **bound_to("Pod"))
    user = api.eventually(lambda: api.ok("POST", WHO_AM_I, {}, headers=bearing(token)))["status"]["userInfo"]
    assert user["extra"]["authentication.kubernetes.io/node-uid"]


@cases(
    ("body", "code"),
    {
        "too short": ({"spec": {"expirationSeconds": 599}}, 422),
        "zero": ({"spec": {"expirationSeconds": 0}}, 422),
        "too long": ({"spec": {"expirationSeconds": 2**32 + 1}}, 422),
        "another name": ({"metadata": {"name": "other"}}, 422),
        "another namespace": ({"metadata": {"namespace": "other"}}, 400),
        "a missing pod": ({"spec": bound_to("Pod", name="absent")}, 404),
        "another account's pod": ({"spec": bound_to("Pod", name="stranger")}, 400),
        "a pod that was replaced": ({"spec": bound_to("Pod", uid="old")}, 409),
        "a config map": ({"spec": bound_to("ConfigMap")}, 400),
        "another group": ({"spec": bound_to("Pod", apiVersion="apps/v1")}, 400),
        "nothing": ({"spec": {"boundObjectRef": {}}}, 400),
    },
)
def test_a_token_is_refused(api, body, code):
    with api.uncompared():
        api.create(ACCOUNT, POD, pod("stranger"))
    assert api.call("POST", url(ACCOUNT, "token"), body).code == code


def test_a_token_of_no_account(api):
    assert api.call("POST", url(ACCOUNT, "token"), {}).code == 404


def test_audiences(api):
    api.create(ACCOUNT)
    token = new_token(api, audiences=["a", "b"])
    assert api.eventually(lambda: reviewed(api, token, audiences=["c", "b", "a"])["audiences"]) == ["b", "a"]
    assert "audiences" in reviewed(api, token)["error"]
    assert api.call("GET", "/version", headers=bearing(token)).code == 401


@pytest.mark.parametrize("comes_back", [False, True])
@pytest.mark.parametrize("kind", ["ServiceAccount", *HOLDERS])
def test_a_token_ends_with_its_object(api, kind, comes_back):
    holder = HOLDERS.get(kind, ACCOUNT)
    with api.uncompared():
        api.create(ACCOUNT, *HOLDERS.values())
    token = new_token(api, **bound_to(kind) if kind in HOLDERS else {})
    with api.uncompared():
        api.delete(holder, gracePeriodSeconds=0)
        if comes_back:
            api.create(holder)
    api.eventually(lambda: ("UID" in reviewed(api, token)["error"]) == comes_back)
    assert api.call("GET", "/version", headers=bearing(token)).code == 401


def test_a_token_outlives_the_start_of_a_deletion(api):
    api.create(ACCOUNT)
    api.ok("PATCH", url(ACCOUNT), {"metadata": {"finalizers": ["example.com/hold"]}}, MERGE)
    token = new_token(api)
    api.delete(ACCOUNT)
    api.eventually(lambda: reviewed(api, token)["authenticated"])


def test_a_token_that_was_altered(api):
    api.create(ACCOUNT)
    first, second = new_token(api), new_token(api)
    api.varies(mixed := f"{first.rpartition('.')[0]}.{second.rpartition('.')[2]}")
    assert "error" in reviewed(api, mixed)
    assert api.call("GET", "/version", headers=bearing(mixed)).code == 401


@pytest.mark.parametrize("token", ["x", "a.b.c", "e30.e30.", "é"])
def test_a_review_of_what_is_no_token(api, token):
    assert reviewed(api, token)["error"] == "invalid bearer token"


def test_a_review_of_nothing(api):
    assert api.call("POST", TOKEN_REVIEWS, {"spec": {}}).code == 400


def test_a_review_of_the_administrators_token(api):
    api.varies(token := api.authorization.removeprefix("Bearer "))
    assert reviewed(api, token)["user"]["username"] == "admin"
    assert not reviewed(api, token, audiences=["vault"]).get("authenticated")


def test_the_issuers_documents(api):
    with api.uncompared():
        configuration, keys = api.ok("GET", "/.well-known/openid-configuration"), api.ok("GET", "/openid/v1/jwks")
    assert api.note(configuration | {"jwks_uri": configuration["jwks_uri"].removeprefix(api.server)})
    assert api.note({name: len(value) for name, value in keys["keys"][0].items()})


@pytest.mark.parametrize("header", ["", "Basic YTpi", "Bearer", "Bearer  two-spaces"])
def test_the_anonymous_user(api, header):
    headers = {"Authorization": header}
    assert api.ok("GET", "/livez", headers=headers) == b"ok"
    for path in (MAPS, "/api", "/apis/apps/v1", "/openapi/v2", "/livez/ping", "/openid/v1/jwks"):
        assert api.call("GET", path, headers=headers).code == 403
    assert api.call("POST", WHO_AM_I, {}, headers=headers).code == 403


def test_what_every_user_may_read(api):
    with api.uncompared():
        paths = ("/api", "/apis", "/apis/apps", "/apis/apps/v1", "/openapi/v3", "/version", "/version/", "/readyz")
        codes = {api.call("GET", path, headers=acting_as("nobody")).code for path in paths}
    assert api.note(sorted(codes)) == [200]


@cases(
    "headers",
    {
        "a user": {"User": "ann"},
        "groups": {"User": "ann", "Group": "a", "GROUP": "b, c"},
        "the group of all": {"User": "ann", "Group": "system:authenticated"},
        "an account": {"User": "system:serviceaccount:tools:op"},
        "an account with groups": {"User": "system:serviceaccount:tools:op", "Group": "a"},
        "no account": {"User": "system:serviceaccount:tools:op:more"},
        "the rest": {"User": "ann", "Uid": "7", "Extra-Example.com%2fTeam": "x", "Extra-Scopes": "y"},
    },
)
def test_impersonation(api, headers):
    headers = {f"Impersonate-{name}": value for name, value in headers.items()}
    assert api.ok("POST", WHO_AM_I, {}, headers=headers)["status"]["userInfo"]["username"] != "admin"


@cases(
    "headers",
    {"anonymous": acting_as("system:anonymous"), "so grouped": {"Impersonate-Group": "system:unauthenticated"}},
)
def test_impersonation_of_a_stranger(api, headers):
    assert api.call("GET", "/api", headers=acting_as("ann") | headers).code == 403


@pytest.mark.parametrize("header", ["Group", "Uid", "Extra-Team"])
def test_impersonation_needs_a_user(api, header):
    assert api.call("GET", "/api", headers={f"Impersonate-{header}": "<a>"}, limit=1).code == 500


@cases(
    ("headers", "code"),
    {
        "allowed": ({"User": "ann", "Group": "team", "Extra-Scopes": "view"}, 201),
        "another user": ({"User": "bob"}, 403),
        "an account": ({"User": "system:serviceaccount:tools:op"}, 403),
        "another group": ({"User": "ann", "Group": "system:masters"}, 403),
        "a UID": ({"User": "ann", "Uid": "7"}, 403),
        "another extra": ({"User": "ann", "Extra-Scopes": "edit"}, 403),
    },
)
def test_who_may_impersonate(api, headers, code):
    rules = [
        rule("impersonate", "users groups", names="ann team"),
        rule("impersonate", "userextras/scopes", "authentication.k8s.io", "view"),
    ]
    api.create(ACCOUNT)
    grant(api, "system:serviceaccount:default:robot", rules)
    headers = {f"Impersonate-{name}": value for name, value in headers.items()} | bearing(new_token(api))
    api.eventually(lambda: api.call("POST", WHO_AM_I, {}, headers=headers).code == code)


PODS = {"resourceAttributes": {"verb": "get", "resource": "pods", "namespace": "default"}}


@cases(
    ("spec", "allowed"),
    {
        "a user": ({"user": "ann", **PODS}, True),
        "a group": ({"groups": ["team"], **PODS}, True),
        "an account": ({"user": "system:serviceaccount:default:op", **PODS}, True),
        "another user": ({"user": "bob", **PODS}, False),
        "the masters": ({"groups": ["system:masters"], **PODS}, True),
        "everywhere": ({"user": "ann", "resourceAttributes": {"verb": "get", "resource": "pods"}}, False),
        "any verb": ({"user": "ann", "resourceAttributes": PODS["resourceAttributes"] | {"verb": "*"}}, False),
        "a URL": (
            {"groups": ["system:monitoring"], "nonResourceAttributes": {"verb": "get", "path": "/metrics"}},
            True,
        ),
        "no group is implied": ({"user": "ann", "nonResourceAttributes": {"verb": "get", "path": "/api"}}, False),
    },
)
def test_an_access_review(api, spec, allowed):
    reader = api.create(role("reader", [rule("get", "pods")], "default"))
    api.create(binding("readers", reader, "User:ann", "Group:team", "ServiceAccount:op", namespace="default"))
    path = f"{AUTHORIZATION}/subjectaccessreviews"
    api.eventually(lambda: api.ok("POST", path, {"spec": spec})["status"]["allowed"] == allowed)


def test_a_review_of_ones_own_access(api):
    path, headers = f"{AUTHORIZATION}/selfsubjectaccessreviews", grant(api, "curious", [rule("get", "pods")])
    assert api.ok("POST", path, {"spec": PODS}, headers=headers)["status"]["allowed"]
    assert not api.ok("POST", path, {"spec": PODS}, headers=acting_as("nobody"))["status"]["allowed"]
    assert api.call("POST", f"{AUTHORIZATION}/subjectaccessreviews", {}, headers=headers).code == 403


def test_a_local_review_needs_no_namespace_to_exist(api):
    spec = {"user": "ann", "resourceAttributes": {"namespace": "absent"}}
    assert api.call("POST", f"{AUTHORIZATION}/namespaces/absent/localsubjectaccessreviews", {"spec": spec}).code == 201


SELECTORS = {
    "fieldSelector": {"requirements": [{"operator": "Exists", "values": ["a"]}, {"key": "a", "operator": "Later"}]},
    "labelSelector": {"rawSelector": "a", "requirements": [{"key": "-", "operator": "In"}]},
}


@pytest.mark.parametrize("path", ["subject", "selfsubject", "namespaces/default/localsubject"])
@cases(
    "body",
    {
        "empty": {},
        "both": {"spec": {"user": "a", "resourceAttributes": {}, "nonResourceAttributes": {}}},
        "a name": {"metadata": {"name": "a"}, "spec": {"user": "a", **PODS}},
        "selectors": {"spec": {"user": "a", "resourceAttributes": SELECTORS}},
        "an empty selector": {"spec": {"user": "a", "resourceAttributes": {"labelSelector": {}}}},
    },
)
def test_an_invalid_review(api, path, body):
    assert api.call("POST", f"{AUTHORIZATION}/{path}accessreviews", body, fieldValidation="Ignore").code == 422


def test_a_rules_review(api):
    api.create(binding("lister", "absent", "User:lister", namespace="default"))
    until(api, "lister", lambda status: status["evaluationError"])
    headers = grant(api, "lister", [rule("get", "pods", names="a"), url_rule("get", "/logs")])
    with api.uncompared():
        review = api.ok("POST", RULES_REVIEWS, {"spec": {"namespace": "default"}}, headers=headers)
    for name in ("resourceRules", "nonResourceRules"):  # A real server gives them in the order of a hash table.
        review["status"][name].sort(key=lambda each: json.dumps(each, sort_keys=True))
    assert len(api.note(review)["status"]["resourceRules"]) == 3
    assert api.call("POST", RULES_REVIEWS, {}, headers=headers).code == 400
