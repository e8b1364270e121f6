"""Certificates, tokens and kubeconfigs for servers on loopback."""

import secrets
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import trustme
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from yarl import URL

from fakecluster.runtime.kubeconfig import NAME, kubeconfig_document
from schedcore.errors import InputError
from schedcore.files.atomic import write_file
from schedcore.files.reader import read_file
from schedcore.kube.endpoint import Endpoint
from schedcore.model.objects import dig
from schedcore.process.serving import LOOPBACK

CONTAINER_NAME = "fakecluster"
"""The host name of a cluster on a Docker network."""
_HOST_NAMES = (LOOPBACK, "localhost", CONTAINER_NAME, "host.docker.internal")
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_NO_CHECK_TIME = 0x200000
"""OpenSSL's `X509_V_FLAG_NO_CHECK_TIME`, which `ssl` has no name for."""


class _Resumable(ssl.SSLObject):
    def do_handshake(self) -> None:
        super().do_handshake()
        _remember(self)


class _ResumableSocket(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        super().do_handshake(block)
        _remember(self)


def _remember(connection: ssl.SSLObject | ssl.SSLSocket) -> None:
    if isinstance(connection.context, _Resuming) and not connection.session_reused:
        connection.context.session = connection.session


class _Resuming(ssl.SSLContext):
    """Resumes its last TLS session. Each watch is a connection, and a full handshake costs ten times as much.

    Only TLS 1.2 resumes without a new key exchange.
    """

    sslobject_class, sslsocket_class = _Resumable, _ResumableSocket
    session: ssl.SSLSession | None = None

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        options["session"] = self.session
        return super().wrap_bio(*arguments, **options)

    def wrap_socket(self, *arguments: Any, **options: Any) -> ssl.SSLSocket:
        options["session"] = self.session
        return super().wrap_socket(*arguments, **options)


class Certificates:
    """A throwaway authority, and a server certificate from it."""

    def __init__(self) -> None:
        authority = trustme.CA()
        leaf = authority.issue_cert(*_HOST_NAMES)
        self._authority = authority
        self.authority_pem = authority.cert_pem.bytes()
        self.certificate_pem = leaf.cert_chain_pems[0].bytes()
        self.key_pem = leaf.private_key_pem.bytes()
        self.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        leaf.configure_cert(self.server)
        self.ask_for_certificate(self.server)
        self.client = self.new_client()
        """For the fake clusters. They share one server context, so a session of one resumes with any other."""

    @cached_property
    def official_client(self) -> ssl.SSLContext:
        """Like `client`, for urllib3, which changes the settings of a context that it is given."""
        return self.new_client()

    def ask_for_certificate(self, server: ssl.SSLContext) -> None:
        """Let clients show one of this authority. The cluster checks that it signed it, and the dates by its clock."""
        server.load_verify_locations(cadata=self.authority_pem.decode())
        server.verify_mode = ssl.CERT_OPTIONAL
        server.verify_flags |= _NO_CHECK_TIME

    def authority(self) -> tuple[x509.Certificate, EllipticCurvePrivateKey]:
        key = load_pem_private_key(self._authority.private_key_pem.bytes(), None)
        assert isinstance(key, EllipticCurvePrivateKey)
        return x509.load_pem_x509_certificate(self.authority_pem), key

    def new_client(self) -> ssl.SSLContext:
        tls = _Resuming(ssl.PROTOCOL_TLS_CLIENT)
        tls.maximum_version = ssl.TLSVersion.TLSv1_2
        tls.load_verify_locations(cadata=self.authority_pem.decode())
        return tls


@cache
def certificates() -> Certificates:
    """All clusters of a process share these, because making keys takes longer than starting a cluster."""
    return Certificates()


def new_token() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Access:
    """How to reach one cluster."""

    port: int
    token: str = field(repr=False)

    @property
    def url(self) -> str:
        return f"https://{LOOPBACK}:{self.port}"

    def endpoint(self, tls: ssl.SSLContext | None = None) -> Endpoint:
        return Endpoint(self.url, tls or certificates().client, lambda: f"Bearer {self.token}")

    def write_kubeconfig(self, path: Path) -> None:
        write_file(path, self.kubeconfig(), private=True)

    def kubeconfig(self) -> bytes:
        config = kubeconfig_document(self.url, self.token, certificates().authority_pem)
        return yaml.dump(config, Dumper=_DUMPER, sort_keys=False).encode()


def reached_at(kubeconfig: bytes, host: str, port: int | None = None) -> bytes:
    """The kubeconfig for a client that has another way to the server, as across a container's border."""
    config = yaml.safe_load(kubeconfig)
    cluster = config["clusters"][0]["cluster"]
    server = URL(cluster["server"])
    cluster["server"] = str(server.with_host(host).with_port(port or server.port))
    if host not in _HOST_NAMES or config["clusters"][0]["name"] != NAME:
        cluster["tls-server-name"] = "localhost"
    return yaml.safe_dump(config, sort_keys=False).encode()


def with_contexts(kubeconfig: bytes, others: Mapping[str, bytes]) -> bytes:
    """The kubeconfig, with a context of the given name for each of our other ones."""
    config = yaml.safe_load(kubeconfig)
    for name, text in others.items():
        other, entry = yaml.safe_load(text), f"{NAME}/{name}"
        for section in ("clusters", "users"):
            config[section].append(other[section][0] | {"name": entry})
        config["contexts"].append({"name": name, "context": {"cluster": entry, "user": entry}})
    return yaml.safe_dump(config, sort_keys=False).encode()


def check_replaceable(path: Path) -> None:
    """Raises InputError if `path` is the kubeconfig of some other cluster, whose credentials would be lost."""
    try:
        documents = read_file(path) if path.is_file() else []
    except InputError:
        return
    for clusters in (dig(document.value, "clusters") for document in documents):
        if isinstance(clusters, list) and any(
            str(dig(cluster, "name")).partition("/")[0] != NAME for cluster in clusters
        ):
            raise InputError(f"{path}: this kubeconfig is for another cluster; choose another file, or delete it")
