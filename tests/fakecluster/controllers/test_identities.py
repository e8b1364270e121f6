"""The controllers that identities need: role aggregation, token Secrets and the signer of certificates."""

import ssl
from base64 import b64decode
from contextlib import contextmanager

import pytest
import urllib3
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from fakecluster import FakeCluster
from fakecluster.runtime.credentials import certificates
from tests.support.access import (
    APPROVED,
    CLIENT_SIGNER,
    WHO_AM_I,
    acting_as,
    bearing,
    binding,
    private_key,
    role,
    rule,
    signing_request,
)
from tests.support.objects import manifest
from tests.support.rest import Rest, eventually, url

ACCOUNT = manifest("v1", "ServiceAccount", "robot")
KUBELET, SERVING, NODE = f"{CLIENT_SIGNER}-kubelet", "kubernetes.io/kubelet-serving", "CN=system:node:a,O=system:nodes"


def aggregating(name, *selectors):
    return role(name, [rule("get", "overwritten")]) | {"aggregationRule": {"clusterRoleSelectors": list(selectors)}}


def test_aggregation(kube):
    first, second, third = (rule("get", name) for name in ("first", "second", "third"))
    parts = [role("b", [second, first], labels={"part": "1"}), role("a", [first], labels={"part": "1"})]
    any_extra = {"matchExpressions": [{"key": "extra", "operator": "Exists"}]}
    whole = aggregating("whole", any_extra, {"matchLabels": {"part": "1"}})
    whole["metadata"]["labels"] = {"part": "1"}
    kube.create(*parts, whole, role("c", [third], labels={"extra": ""}))
    eventually(lambda: kube.get(whole)["rules"] == [third, first, second])
    kube.patch(parts[0], {"metadata": {"labels": None}})
    eventually(lambda: kube.get(whole)["rules"] == [third, first])
    kube.delete(parts[1])
    kube.delete(role("c", []))
    eventually(lambda: kube.get(whole)["rules"] is None)


def test_a_role_for_viewers_reaches_the_administrators_of_a_namespace(kube):
    def code():
        return kube.call("GET", "/apis/example.com/v1/namespaces/default/widgets", headers=acting_as("ann")).code

    kube.create(binding("ann", "admin", "User:ann", namespace="default"))
    assert code() == 403
    labels = {"rbac.authorization.k8s.io/aggregate-to-view": "true"}
    kube.create(widgets := role("widgets", [rule("list", "widgets", "example.com")], labels=labels))
    eventually(lambda: code() == 404)
    kube.delete(widgets)
    eventually(lambda: code() == 403)


def token_secret(name="token", **annotations):
    annotations = {f"kubernetes.io/service-account.{key}": value for key, value in annotations.items()}
    metadata = {"annotations": {"kubernetes.io/service-account.name": "robot"} | annotations}
    return manifest("v1", "Secret", name, metadata, type="kubernetes.io/service-account-token")


def test_a_token_secret_keeps_a_token_that_it_is_given(kube):
    kube.create(ACCOUNT, token_secret() | {"stringData": dict.fromkeys(("token", "namespace", "ca.crt"), "mine")})
    eventually(lambda: b64decode(kube.get(token_secret())["data"]["ca.crt"]) == certificates().authority_pem)
    assert {b64decode(kube.get(token_secret())["data"][name]) for name in ("token", "namespace")} == {b"mine"}


@pytest.mark.filterwarnings("error")
def test_a_loaded_token_secret_is_renewed_and_a_forked_one_is_not(frozen, tmp_path):
    frozen.apply([ACCOUNT, token_secret()])
    frozen.save(tmp_path / "snapshot.json")
    with frozen.fork() as fork:
        assert fork.get("secret", "token") == frozen.get("secret", "token")
    with FakeCluster(frozen_clock=True) as loaded, Rest(loaded.kubeconfig) as rest:
        loaded.load(tmp_path / "snapshot.json")
        tokens = (b64decode(each.get("secret", "token")["data"]["token"]).decode() for each in (frozen, loaded))
        assert [rest.call("GET", "/api", headers=bearing(token)).code for token in tokens] == [401, 200]


def test_a_token_secret(kube):
    account = kube.create(ACCOUNT)
    kube.create(token_secret(), token_secret("unused"), token_secret("stale", uid="another"))
    data, unused = (eventually(lambda name=name: kube.get(token_secret(name))["data"]) for name in ("token", "unused"))
    assert (b64decode(data["namespace"]), b64decode(data["ca.crt"])) == (b"default", certificates().authority_pem)
    assert (
        kube.get(token_secret())["metadata"]["annotations"]
        == token_secret(uid=account["metadata"]["uid"])["metadata"]["annotations"]
    )
    user = eventually(lambda: kube.ok("POST", WHO_AM_I, {}, headers=bearing(b64decode(data["token"]).decode())))
    assert user["status"]["userInfo"] == {
        "username": "system:serviceaccount:default:robot",
        "uid": account["metadata"]["uid"],
        "groups": ["system:serviceaccounts", "system:serviceaccounts:default", "system:authenticated"],
    }
    eventually(lambda: not kube.exists(token_secret("stale")))
    kube.delete(ACCOUNT)
    eventually(lambda: not kube.exists(token_secret()) and not kube.exists(token_secret("unused")))
    review = {"spec": {"token": b64decode(unused["token"]).decode()}}
    error = "[invalid bearer token, Token has been invalidated]"
    eventually(
        lambda: kube.ok("POST", "/apis/authentication.k8s.io/v1/tokenreviews", review)["status"]["error"] == error
    )


def answered(kube, request):
    kube.create(request)
    kube.patch(request, APPROVED, "approval")
    return eventually(
        lambda: (
            (status := kube.get(request)["status"]) and ("certificate" in status or "Failed" in str(status)) and status
        )
    )


@contextmanager
def holding(status, folder):
    """A function that asks a server who the holder of the certificate is."""
    key = private_key().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "client.pem").write_bytes(b64decode(status["certificate"]) + key)
    tls = ssl.create_default_context(cadata=certificates().authority_pem.decode())
    tls.load_cert_chain(folder / "client.pem")
    with urllib3.PoolManager(ssl_context=tls, retries=False) as http:
        yield lambda server, headers=None: http.request("POST", server + WHO_AM_I, json={}, headers=headers).json()


def test_a_client_certificate(kube, tmp_path):
    status = answered(kube, signing_request("jane", "CN=jane,O=team", expirationSeconds=3600))
    certificate = x509.load_pem_x509_certificate(b64decode(status["certificate"]))
    assert (certificate.not_valid_after_utc - certificate.not_valid_before_utc).total_seconds() == 3900
    with holding(status, tmp_path) as who:
        user = who(kube.server, bearing("wrong"))["status"]["userInfo"]
    credential = f"X509SHA256={certificate.fingerprint(certificate.signature_hash_algorithm).hex()}"
    extra = {"authentication.kubernetes.io/credential-id": [credential]}
    assert user == {"username": "jane", "groups": ["team", "system:authenticated"], "extra": extra}


def test_what_the_signers_make_and_refuse(kube):
    client, server = ["digital signature", "client auth"], ["digital signature", "server auth"]
    outcomes = {
        (
            "CN=jane",
            CLIENT_SIGNER,
            ("digital signature",),
            (),
        ): "missing required usage for client certificate: client auth",
        ("CN=jane", CLIENT_SIGNER, (*client, "any"), ()): "invalid usage for client certificate: any",
        ("CN=jane", KUBELET, (*client,), ()): "subject organization is not system:nodes",
        ("CN=jane,O=system:nodes", KUBELET, (*client,), ()): "subject common name does not begin with system:node:",
        (NODE, KUBELET, (*client,), ("a.test",)): "DNS subjectAltNames are not allowed",
        (NODE, KUBELET, (*server,), ()): "usages did not match [client auth digital signature key encipherment]",
        (NODE, KUBELET, (*client,), ()): None,
        (NODE, SERVING, (*server,), ()): "DNS or IP subjectAltName is required",
        (NODE, SERVING, (*server,), ("a.test",)): None,
    }
    found = {each: answered(kube, signing_request(f"r{i}", *each)) for i, each in enumerate(outcomes)}
    assert {
        each: "".join(c.get("message", "") for c in status["conditions"]) or None for each, status in found.items()
    } == outcomes
    serving = x509.load_pem_x509_certificate(b64decode(found[NODE, SERVING, (*server,), ("a.test",)]["certificate"]))
    assert (serving.not_valid_after_utc - serving.not_valid_before_utc).total_seconds() == 365 * 86400
    assert list(serving.extensions.get_extension_for_class(x509.SubjectAlternativeName).value) == [
        x509.DNSName("a.test")
    ]


def test_only_approved_requests_for_our_signers_are_signed(frozen):
    frozen.apply([signing_request("waiting"), other := signing_request("other", signer="example.com/a")])
    with Rest(frozen.kubeconfig) as rest:
        rest.patch(other, APPROVED, "approval")
    frozen.settle()
    assert ["certificate" in each["status"] for each in frozen.list("csr")] == [False, False]


@pytest.fixture
def family(frozen):
    """Clients of a cluster whose clock is far ahead, of its fork, and of another with the same seed and objects."""
    with FakeCluster(frozen_clock=True) as twin:
        for cluster in (frozen, twin):
            cluster.apply(ACCOUNT)
            cluster.clock.advance("4000d")
        with (
            frozen.fork() as fork,
            Rest(frozen.kubeconfig) as a,
            Rest(fork.kubeconfig) as b,
            Rest(twin.kubeconfig) as c,
        ):
            yield a, b, c


def test_a_certificate_holds_for_one_cluster_and_its_forks_by_their_clocks(frozen, family, tmp_path):
    with holding(answered(family[0], signing_request("jane", expirationSeconds=600)), tmp_path) as who:
        assert [who(each.server).get("code") for each in family] == [None, None, 401]
        frozen.clock.advance(601)
        assert [who(each.server).get("code") for each in family] == [401, None, 401]
        assert who(family[0].server, {"Authorization": family[0].authorization})["status"]["userInfo"]["uid"] == "admin"


def test_a_token_holds_for_one_cluster_and_its_forks_by_their_clocks(frozen, family):
    def codes():
        return [each.call("GET", "/api", headers=bearing(token)).code for each in family]

    token = family[0].ok("POST", url(ACCOUNT, "token"), {"spec": {"expirationSeconds": 600}})["status"]["token"]
    assert len({each.get(ACCOUNT)["metadata"]["uid"] for each in family}) == 1
    frozen.clock.advance(660)  # A real server allows a minute for clocks that differ.
    assert codes() == [200, 200, 401]
    frozen.clock.advance(1)
    assert codes() == [401, 200, 401]


def test_a_token_ends_a_minute_after_its_account_began_to_go(frozen, family):
    rest = family[0]
    token = rest.ok("POST", url(ACCOUNT, "token"), {})["status"]["token"]
    rest.patch(ACCOUNT, {"metadata": {"finalizers": ["example.com/hold"]}})
    rest.delete(ACCOUNT)
    for seconds, code in ((60, 200), (1, 401)):
        frozen.clock.advance(seconds)
        assert rest.call("GET", "/api", headers=bearing(token)).code == code
