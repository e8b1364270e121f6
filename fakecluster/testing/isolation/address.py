"""The one address and credential that lead to a pytest process's default cluster, whichever that is.

Every test run makes one, so this only binds a port and writes a kubeconfig. The first connection starts the server.
"""

import json
import secrets
import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING

from fakecluster.cluster.clients import LOOPBACK, Destination
from fakecluster.runtime.folders import PrivateFolder
from fakecluster.runtime.kubeconfig import NAME, kubeconfig_document

if TYPE_CHECKING:
    from fakecluster.cluster.accounts import Account
    from fakecluster.cluster.base import Cluster
    from fakecluster.testing.isolation.gateway import Gateway


@dataclass(frozen=True, eq=False)
class Route:
    """Where the address leads, and as whom."""

    cluster: "Cluster"
    account: "Account | None"
    destination: Destination
    """For the clients that are made meanwhile."""


class StableAddress:
    def __init__(self, default: Callable[[], Route | None]) -> None:
        self._default = default
        self._gateway: Gateway | None = None
        self._account_tokens: dict[str, str] = {}
        """By username. Each stands for the account of that name in the default cluster, so it outlasts one test."""
        self._folder = PrivateFolder()
        with socket.create_server((LOOPBACK, 0), backlog=1024) as listener:
            port = listener.getsockname()[1]
            self._descriptor = listener.detach()  # It stays open until the process ends, with no ResourceWarning.
        certificate, key = _self_signed()
        self._key_pair, authority = self._folder.path / "server.pem", self._folder.path / "ca.crt"
        self._key_pair.write_bytes(certificate + key)
        authority.write_bytes(certificate)
        url, token = f"https://{LOOPBACK}:{port}", secrets.token_hex(16)
        self.destination = Destination(url, token, str(self._folder.path / "kubeconfig"), str(authority))
        self._kubeconfig = json.dumps(kubeconfig_document(url, token, certificate)).encode()
        self.restore_kubeconfig()
        threading.Thread(target=self._serve_on_demand, name="fakecluster-address", daemon=True).start()

    def route(self, cluster: "Cluster", account: "Account | None" = None) -> Route:
        if account is None:
            return Route(cluster, None, self.destination)
        token = self._account_tokens.setdefault(account.username, secrets.token_hex(16))
        return Route(cluster, account, account._at(self.destination, token))

    def _exchanges(self, cluster: "Cluster", account: "Account | None") -> dict[str, str]:
        """The cluster's own token for each of ours."""
        tokens = {self.destination.token: account.token if account else cluster._token}
        known = cluster._accounts.copy().items()
        return tokens | {self._account_tokens[name]: each.token for name, each in known if name in self._account_tokens}

    def restore_kubeconfig(self) -> Path | None:
        """Undo what a program such as `kubectl config` or kind has written there, and return a copy of that."""
        path, edited = Path(self.destination.kubeconfig), None
        with suppress(FileNotFoundError):
            if (content := path.read_bytes()) == self._kubeconfig:
                return None
            edited = path.with_name(f"edited-{secrets.token_hex(4)}")
            edited.write_bytes(content)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)  # pyfakefs hides the real one.
        draft = path.with_name("draft")
        draft.touch(0o600)  # helm warns of any wider mode.
        draft.write_bytes(self._kubeconfig)
        draft.replace(path)
        return edited

    def disconnect(self, cluster: "Cluster") -> None:
        """Cut the watches and other open requests that reached this cluster through here."""
        if self._gateway:
            self._gateway.disconnect(cluster)

    def _serve_on_demand(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._descriptor, selectors.EVENT_READ)
            selector.select()
        with socket.socket(fileno=self._descriptor) as listener:  # If no server starts, clients must not hang.
            from fakecluster.testing.isolation.gateway import Gateway

            self._gateway = Gateway(self._default, self._exchanges)
            self._gateway.serve(listener.dup(), self._key_pair)


def _self_signed() -> tuple[bytes, bytes]:
    """A certificate and its key. trustme would import `ssl`, which a conftest.py that uses gevent must do first."""
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={NAME}")
    hosts = [x509.IPAddress(ip_address(LOOPBACK)), x509.DNSName("localhost")]
    start, end = datetime(2000, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), start, end)
    certificate = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False).sign(key, SHA256())
    return certificate.public_bytes(Encoding.PEM), key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
