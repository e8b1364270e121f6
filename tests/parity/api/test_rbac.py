"""RBAC: rules, bindings, default roles and escalation"""

import zlib

import pytest

from tests.parity.api.harness.cases import cases
from tests.parity.api.harness.users import grant, until
from tests.support.access import APPROVED, RBAC, acting_as, binding, role, rule, signing_request, url_rule
from tests.support.objects import config_map, manifest
from tests.support.rest import APPLY, MERGE, collection, url

MAPS = "/api/v1/namespaces/default/configmaps"
PODS = "/api/v1/namespaces/default/pods"
APPS = "/apis/apps/v1/namespaces/default/deployments"


@pytest.fixture
def user(request):
    """No two cases share one, so what the real server's caches hold of one case cannot matter to the next."""
    return f"user-{zlib.crc32(request.node.name.encode())}"


@cases(
    ("method", "path"),
    {
        "get": ("GET", f"{MAPS}/a"),
        "list": ("GET", MAPS),
        "list everywhere": ("GET", "/api/v1/secrets"),
        "create": ("POST", APPS),
        "create under a name": ("POST", f"{MAPS}/a"),
        "update": ("PUT", f"{APPS}/a"),
        "update of a collection": ("PUT", MAPS),
        "patch": ("PATCH", f"{APPS}/a/scale"),
        "delete": ("DELETE", "/api/v1/nodes/a"),
        "deletecollection": ("DELETE", MAPS),
        "an odd method": ("OPTIONS", MAPS),
        "a watch by path": ("GET", "/api/v1/watch/namespaces/default/pods/a"),
        "a namespace": ("GET", "/api/v1/namespaces/shop"),
        "a namespace's subresource": ("PUT", "/api/v1/namespaces/shop/finalize"),
        "exec": ("POST", f"{PODS}/a/exec"),
        "a proxy": ("GET", f"{PODS}/a/proxy/deep/er"),
        "an unknown resource": ("GET", "/apis/nothing.example.com/v1/things"),
        "markup": ("GET", "/apis/a&b/v1/%3Cthings%3E/%3Cb%3E"),
        "a URL": ("GET", "/metrics"),
        "the root": ("GET", "/"),
        "a write to discovery": ("POST", "/apis"),
    },
)
def test_a_user_without_a_role(api, method, path):
    assert api.call(method, path, headers=acting_as("nobody")).refusal() == (403, "Forbidden")


@cases(
    "query",
    {
        "watch": {"watch": "true"},
        "no watch": {"watch": "false"},
        "one name": {"fieldSelector": "metadata.name=a"},
        "one name among more": {"fieldSelector": "metadata.namespace=default,metadata.name==a", "watch": "1"},
        "all but one name": {"fieldSelector": "metadata.name!=a"},
        "no name": {"fieldSelector": "metadata.name=a/b"},
        "a broken selector": {"fieldSelector": "metadata.name"},
    },
)
def test_the_verb_and_name_of_a_list(api, query):
    assert api.call("GET", MAPS, headers=acting_as("nobody"), **query).code == 403


@cases(
    ("given", "allowed", "denied"),
    {
        "one verb": (rule("get", "configmaps"), f"GET {MAPS}/a", f"DELETE {MAPS}/a"),
        "get is not list": (rule("get", "configmaps"), f"GET {MAPS}/a", f"GET {MAPS}"),
        "any verb": (rule("*", "configmaps"), f"DELETE {MAPS}/a", f"GET {PODS}/a"),
        "any resource": (rule("get", "*"), f"GET {PODS}/a/status", f"GET {APPS}/a"),
        "any group": (rule("get", "deployments", "*"), f"GET {APPS}/a", f"GET {APPS}/a/scale"),
        "a subresource": (rule("get", "pods/log"), f"GET {PODS}/a/log", f"GET {PODS}/a"),
        "a subresource of any": (rule("get", "*/scale", "apps"), f"GET {APPS}/a/scale", f"GET {APPS}/a/status"),
        "no any subresource": (rule("get", "pods pods/*"), f"GET {PODS}/a", f"GET {PODS}/a/log"),
        "a name": (rule("get", "configmaps", names="a c"), f"GET {MAPS}/a", f"GET {MAPS}/b"),
        "no any name": (rule("get", "configmaps", names="* a"), f"GET {MAPS}/a", f"GET {MAPS}/b"),
        "a name and create": (rule("*", "configmaps", names="a"), f"GET {MAPS}/a", f"POST {MAPS}"),
        "case": (rule("get DELETE", "configmaps"), f"GET {MAPS}/a", f"DELETE {MAPS}/a"),
    },
)
def test_the_forms_of_a_rule(api, user, given, allowed, denied):
    headers = grant(api, user, [given])
    assert api.call(*allowed.split(), headers=headers).code == 404
    assert api.call(*denied.split(), headers=headers).code == 403


@cases(
    ("given", "denied"),
    {
        "exact": (url_rule("get", "/livez/ping"), "GET /livez/log"),
        "a prefix": (url_rule("get", "/livez/*"), "GET /readyz/ping"),
        "any URL": (url_rule("get", "*"), "POST /livez/ping"),
        "no resource": (url_rule("*", "*"), f"GET {MAPS}"),
    },
)
def test_a_rule_for_urls(api, user, given, denied):
    headers = grant(api, user, [given])
    assert api.ok("GET", "/livez/ping", headers=headers) == b"ok"
    assert api.call(*denied.split(), headers=headers).code == 403


def test_a_list_of_one_name(api, user):
    headers = grant(api, user, [rule("list", "configmaps", names="a")])
    assert api.ok("GET", MAPS, headers=headers, fieldSelector="metadata.name=a")["items"] == []
    assert api.call("GET", MAPS, headers=headers).code == 403


def test_a_role_holds_in_its_namespace_alone(api, user):
    headers = grant(api, user, [rule("get list", "configmaps namespaces nodes")], "default")
    assert api.ok("GET", "/api/v1/namespaces/default", headers=headers)
    for path in ("configmaps", "namespaces/kube-system/configmaps", "namespaces/kube-system", "namespaces", "nodes/a"):
        assert api.call("GET", f"/api/v1/{path}", headers=headers).code == 403


@cases(
    ("whom", "namespace", "inside", "outside"),
    {
        "a group": ("Group:system:serviceaccounts:shop", "", "shop:web", "other:web"),
        "an account": ("ServiceAccount:tools/op", "", "tools:op", "default:op"),
        "an account of the binding's namespace": ("ServiceAccount:own", "default", "default:own", "tools:own"),
        "an account as a user": ("User:system:serviceaccount:tools:named", "default", "tools:named", "tools:other"),
    },
)
def test_subjects(api, user, whom, namespace, inside, outside):
    api.create(binding(user, "system:kube-dns", whom, namespace=namespace))
    path, query = "/api/v1/namespaces/default/services", {"labelSelector": "none"}
    api.eventually(lambda: api.ok("GET", path, headers=acting_as(f"system:serviceaccount:{inside}"), **query))
    assert api.call("GET", path, headers=acting_as(f"system:serviceaccount:{outside}")).code == 403


def test_a_binding_to_a_role_that_is_missing(api, user):
    api.create(binding(user, "absent", f"User:{user}"))
    api.create(binding(user, role("gone", [], "default"), f"User:{user}", namespace="default"))
    until(api, user, lambda status: status["evaluationError"].count("not found") == 2)
    assert "gone" in api.call("GET", MAPS, headers=acting_as(user)).body["message"]
    assert "absent" in api.call("GET", "/metrics", headers=acting_as(user)).body["message"]


def test_access_ends_with_the_binding(api, user):
    headers = grant(api, user, [rule("get", "configmaps")])
    api.delete(binding(user, user))
    api.eventually(lambda: api.call("GET", f"{MAPS}/a", headers=headers).code == 403)


def test_an_apply_that_creates_needs_create(api, user):
    headers = grant(api, user, [rule("patch", "configmaps")])
    arguments = "PATCH", url(config_map()), config_map(), APPLY, headers
    assert api.call(*arguments, fieldManager="me").code == 403
    api.create(config_map())
    assert api.call(*arguments, fieldManager="me").code == 200


def test_an_update_that_creates_needs_create(api, user):
    headers = grant(api, user, [rule("update", "leases", "coordination.k8s.io")])
    lease = manifest("coordination.k8s.io/v1", "Lease", "lock")
    assert api.call("PUT", url(lease), lease, headers=headers).code == 403


@pytest.mark.parametrize("plural", ["clusterroles", "clusterrolebindings", "roles", "rolebindings"])
def test_the_default_roles(api, plural):
    selector = "kubernetes.io/bootstrapping=rbac-defaults"
    assert len(api.ok("GET", f"/apis/{RBAC}/v1/{plural}", labelSelector=selector)["items"]) > 5


WRITER = rule("create update patch", "roles clusterroles rolebindings clusterrolebindings", RBAC)


@cases(
    ("held", "wanted", "code"),
    {
        "the same": (rule("get list", "pods"), [rule("get", "pods")], 201),
        "more verbs": (rule("get", "pods"), [rule("get list watch", "pods secrets")], 403),
        "the same twice": (rule("get", "pods"), [rule("list", "pods"), rule("watch list", "pods")], 403),
        "any verb": (rule("get list watch create update patch delete", "pods"), [rule("*", "pods")], 403),
        "under a wildcard": (rule("*", "*", "apps"), [rule("* get", "deployments/scale *", "apps")], 201),
        "a subresource of any": (rule("get", "*/scale", "*"), [rule("get", "a/scale */scale", "apps")], 201),
        "fewer names": (rule("get", "pods", names="a b"), [rule("get", "pods", names="a")], 201),
        "other names": (rule("get", "pods", names="a"), [rule("get", "pods", names="a b c")], 403),
        "all names": (rule("get", "pods", names="a"), [rule("get", "pods")], 403),
        "an empty name": (rule("get", "pods") | {"resourceNames": [""]}, [rule("get", "pods")], 403),
        "URLs": (url_rule("get", "/logs/*"), [url_rule("get post put", "/logs/a /logs/* /metrics")], 403),
        "escalate": (rule("escalate", "clusterroles", RBAC), [rule("*", "*", "*")], 201),
        "escalate on another kind": (rule("escalate", "roles", RBAC), [rule("get", "pods")], 403),
        "escalate on a name": (rule("escalate", "clusterroles", RBAC, "made"), [rule("get", "pods")], 403),
        "invalid too": (rule("get", "pods"), [rule("list", "pods"), {"verbs": []}], 403),
    },
)
def test_escalation_by_a_role(api, user, held, wanted, code):
    headers = grant(api, user, [WRITER, held])
    assert api.call("POST", collection(made := role("made", wanted)), made, headers=headers).code == code


def test_what_is_held_in_a_namespace_can_be_granted_only_there(api, user):
    api.create(binding(f"{user}-dns", "system:kube-dns", f"User:{user}", namespace="default"))
    until(api, user, lambda status: "endpoints" in str(status))
    headers = grant(api, user, [WRITER])
    for namespace, code in {"default": 201, "kube-public": 403, "": 403}.items():
        made = role("made", [rule("list", "services")], namespace)
        assert api.call("POST", collection(made), made, headers=headers).code == code


def test_escalation_by_a_change(api, user):
    strong = api.create(role("strong", [rule("get", "secrets")], "default"))
    headers = grant(api, user, [WRITER])
    for metadata, code in (({"labels": {"a": "b"}}, 403), ({"finalizers": ["example.com/a"]}, 200), ({}, 200)):
        assert api.call("PATCH", url(strong), {"metadata": metadata}, MERGE, headers).code == code
    assert api.call("PATCH", url(strong), {"rules": []}, MERGE, headers).code == 200


def test_escalation_by_aggregation(api, user):
    headers = grant(api, user, [WRITER])
    made = role("made", None) | {"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]}}
    assert api.call("POST", collection(made), made, headers=headers).code == 403
    api.create(made)
    assert api.call("PATCH", url(made), {"aggregationRule": None}, MERGE, headers).code == 403


def test_escalation_names_the_roles_that_are_missing(api, user):
    api.create(binding(f"{user}-absent", "absent", f"User:{user}"))
    until(api, user, lambda status: status["evaluationError"])
    made, headers = role("made", [rule("get", "pods")]), grant(api, user, [WRITER])
    assert "resolution errors" in api.call("POST", collection(made), made, headers=headers).body["message"]


@cases(
    ("held", "of", "namespace", "code"),
    {
        "held": (rule("list watch", "endpoints services"), "system:kube-dns", "", 201),
        "not held": (rule("list", "services"), "system:kube-dns", "default", 403),
        "the administrator's": (rule("*", "*", "apps"), "cluster-admin", "", 403),
        "bind": (rule("bind", "clusterroles", RBAC, "cluster-admin"), "cluster-admin", "default", 201),
        "bind of another": (rule("bind", "clusterroles", RBAC, "view"), "system:kube-dns", "", 403),
        "a missing ClusterRole": (rule("get", "pods"), "absent", "", 404),
        "a missing Role": (rule("get", "pods"), role("absent", [], "default"), "default", 404),
        "bind of a missing role": (rule("bind", "roles", RBAC), role("absent", [], "default"), "default", 201),
    },
)
def test_escalation_by_a_binding(api, user, held, of, namespace, code):
    headers, made = grant(api, user, [WRITER, held]), binding("made", of, "User:friend", namespace=namespace)
    assert api.call("POST", collection(made), made, headers=headers).code == code


@cases(
    ("signers", "code"),
    {"none": ("other.com/a", 403), "by name": ("example.com/a", 200), "by domain": ("example.com/*", 200)},
)
@pytest.mark.parametrize(("verb", "subresource"), [("approve", "approval"), ("sign", "status")])
def test_who_may_approve_and_sign(api, user, verb, subresource, signers, code):
    group, request = "certificates.k8s.io", signing_request("jane", signer="example.com/a")
    api.varies(request["spec"]["request"])
    api.create(request)
    rules = [rule("patch", f"certificatesigningrequests/{subresource}", group), rule(verb, "signers", group, signers)]
    change = APPROVED if verb == "approve" else {"status": {"conditions": [{"type": "Failed", "status": "True"}]}}
    assert api.call("PATCH", url(request, subresource), change, MERGE, grant(api, user, rules)).code == code


@cases(("signer", "code"), {"client": ("kubernetes.io/kube-apiserver-client", 403), "other": ("example.com/a", 201)})
def test_a_certificate_for_the_masters(api, signer, code):
    request = signing_request("root", "CN=root,O=system:masters", signer)
    api.varies(request["spec"]["request"])
    assert api.post(request).code == code


def test_a_certificate_request_names_who_made_it(api, user):
    request = signing_request("jane", username="forged", uid="forged", extra={"forged": ["yes"]})
    api.varies(request["spec"]["request"])
    headers = grant(api, user, [rule("create", "certificatesigningrequests", "certificates.k8s.io")])
    made = api.ok("POST", collection(request), request, headers=headers | {"Impersonate-Extra-Team": "a"})
    assert made["spec"]["username"] == user
