"""A service account as the identity of a test's clients."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from fakecluster.apiserver.auth.users import account_username
from fakecluster.cluster.clients import Destination
from fakecluster.cluster.in_cluster import token_file
from fakecluster.runtime.kubeconfig import kubeconfig_document
from schedcore.files.atomic import write_file
from schedcore.kube.api import Api, path_of
from schedcore.model.objects import Key
from schedcore.model.resources import SERVICE_ACCOUNTS

if TYPE_CHECKING:
    from kubernetes.client import ApiClient

_SECONDS = 2**32
"""The longest that a token may last. A kubelet would renew it, so it must outlast any `clock.advance`."""


class Account:
    """What `as_service_account` gives. It leads to one cluster, and works until that is closed."""

    def __init__(
        self, key: Key, token: str, cluster: Destination, connect: Callable[[Destination], "ApiClient"]
    ) -> None:
        self.username = account_username(key)
        self.token = token
        self._namespace = key.namespace
        self._connect = connect
        self._destination = self._at(cluster, token)

    @property
    def kubeconfig(self) -> str:
        """The path of a kubeconfig file. As in a pod, its default namespace is the account's."""
        return self._destination.kubeconfig

    def api_client(self) -> "ApiClient":
        """A new client of the official library. It is closed with the cluster."""
        return self._connect(self._destination)

    def _at(self, server: Destination, token: str) -> Destination:
        """Write the files that lead to the server with this token, beside those of the administrator."""
        path = Path(server.kubeconfig).with_name(f"account-{hashlib.sha256(token.encode()).hexdigest()[:16]}")
        document = kubeconfig_document(server.url, token, Path(server.authority).read_bytes(), self._namespace)
        write_file(path, json.dumps(document).encode(), private=True)
        write_file(token_file(str(path)), token.encode(), private=True)
        return server._replace(token=token, kubeconfig=str(path), is_account=True)


async def request_token(api: Api, account: Key) -> str:
    """Raises LookupError."""
    if not (all(account) and await api.find(SERVICE_ACCOUNTS, account)):
        raise LookupError(f"{SERVICE_ACCOUNTS.kind} {account} not found")
    body = {"spec": {"expirationSeconds": _SECONDS}}
    answer = await api.request("POST", path_of(SERVICE_ACCOUNTS, *account, "token"), body)
    return str(answer["status"]["token"])
