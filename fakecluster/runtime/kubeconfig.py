"""The form of our kubeconfigs. The pytest plugin uses this in every test run, so it imports nothing heavy."""

from base64 import b64encode
from typing import Any

NAME = "fakecluster"
"""Of the cluster, the user and the context."""


def kubeconfig_document(url: str, token: str, authority_pem: bytes, namespace: str = "") -> dict[str, Any]:
    cluster = {"server": url, "certificate-authority-data": b64encode(authority_pem).decode()}
    context = {"cluster": NAME, "user": NAME, **({"namespace": namespace} if namespace else {})}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": NAME, "cluster": cluster}],
        "users": [{"name": NAME, "user": {"token": token}}],
        "contexts": [{"name": NAME, "context": context}],
        "current-context": NAME,
    }
