"""Roles, bindings, certificate requests, and requests in another user's name."""

from base64 import b64encode
from functools import cache

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

from tests.support.objects import manifest

RBAC = "rbac.authorization.k8s.io"
CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client"
RULES_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"


def rule(verbs, resources, group="", names=""):
    """Verbs, resources and names are separated by spaces."""
    named = {"resourceNames": names.split()} if names else {}
    return {"verbs": verbs.split(), "apiGroups": [group], "resources": resources.split(), **named}


def url_rule(verbs, urls):
    return {"verbs": verbs.split(), "nonResourceURLs": urls.split()}


def role(name, rules, namespace="", **metadata):
    """A ClusterRole, unless it has a namespace."""
    metadata |= {"namespace": namespace} if namespace else {}
    return manifest(f"{RBAC}/v1", "Role" if namespace else "ClusterRole", name, metadata, rules=rules)


def subject(text):
    """`User:ann`, `Group:team`, `ServiceAccount:namespace/name` or `ServiceAccount:name`."""
    kind, _, name = text.partition(":")
    namespace, _, name = name.rpartition("/")
    return {"kind": kind, "name": name, **({"namespace": namespace} if namespace else {})}


def binding(name, of, *subjects, namespace=""):
    """A ClusterRoleBinding, unless it has a namespace. `of` is a role, or the name of a ClusterRole."""
    kind, role_name = ("ClusterRole", of) if isinstance(of, str) else (of["kind"], of["metadata"]["name"])
    fields = {"roleRef": {"apiGroup": RBAC, "kind": kind, "name": role_name}, "subjects": list(map(subject, subjects))}
    if namespace:
        return manifest(f"{RBAC}/v1", "RoleBinding", name, {"namespace": namespace}, **fields)
    return manifest(f"{RBAC}/v1", "ClusterRoleBinding", name, **fields)


def granted(name, whom, rules, namespace=""):
    """A role and its binding."""
    return [made := role(name, rules, namespace), binding(name, made, whom, namespace=namespace)]


def acting_as(user):
    return {"Impersonate-User": user}


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


@cache
def private_key():
    return ec.generate_private_key(ec.SECP256R1())


def signing_request(name, subject="CN=jane", signer=CLIENT_SIGNER, usages=("client auth",), hosts=(), **spec):
    builder = x509.CertificateSigningRequestBuilder().subject_name(x509.Name.from_rfc4514_string(subject))
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, hosts)), critical=False)
    pem = builder.sign(private_key(), SHA256()).public_bytes(Encoding.PEM)
    spec |= {"request": b64encode(pem).decode(), "signerName": signer, "usages": list(usages)}
    return manifest("certificates.k8s.io/v1", "CertificateSigningRequest", name, spec=spec)


APPROVED = {"status": {"conditions": [{"type": "Approved", "status": "True"}]}}
