"""Where an API server is, and how to be let in. As client-go's `rest.Config`."""

import os
import ssl
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from yarl import URL

from schedcore.errors import InputError
from schedcore.kube import kubeconfig, proxy
from schedcore.kube.credentials import AuthProvider, Credential, CredentialCache, TokenFile, Trust
from schedcore.kube.exec_plugin import ExecPlugin

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


@dataclass(frozen=True)
class Endpoint:
    url: str
    tls: ssl.SSLContext
    authorization: Callable[[], str | None]
    """Gives the Authorization header. It is asked for each request, because tokens expire."""
    server_name: str | None = None
    proxy: URL | None = None
    impersonation: Sequence[tuple[str, str]] = ()
    """The headers that make each request another user's."""
    plugin: CredentialCache | None = None
    """If there is one, its credentials take the place of `tls` and `authorization`."""

    async def credential(self) -> Credential:
        """Raises ApiError."""
        return await self.plugin.get() if self.plugin else Credential(self.authorization(), self.tls)

    @classmethod
    def in_cluster(cls, account: Path = _ACCOUNT) -> "Endpoint":
        """As a pod's service account. Raises InputError."""
        host, port = (os.environ.get(f"KUBERNETES_SERVICE_{name}") for name in ("HOST", "PORT"))
        if not (host and port):
            raise InputError("give --kubeconfig: this is not a pod, as KUBERNETES_SERVICE_HOST and _PORT are not set")
        try:
            token, tls = TokenFile(account / "token"), Trust((account / "ca.crt").read_bytes()).context()
        except (OSError, ValueError) as error:
            raise InputError(f"{account}: cannot read the service account's token and ca.crt: {error}") from None
        url = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        try:
            return cls(url, tls, token, proxy=proxy.from_environment(URL(url)))
        except ValueError as error:
            raise InputError(f"cannot reach {url}: {error}") from None

    @classmethod
    def of_server(cls, server: str) -> "Endpoint":
        """With no credentials. Raises InputError."""
        try:
            return _of_context(kubeconfig.Cluster(server), kubeconfig.User(), Path())
        except ValueError as error:
            raise InputError(str(error)) from None

    @classmethod
    def from_kubeconfig(cls, path: Path, server: str | None = None) -> "Endpoint":
        """The file's current context, with another server if one is given. Raises InputError."""
        try:
            cluster, user = kubeconfig.current_context(path)
            cluster.server = server or cluster.server
            return _of_context(cluster, user, path.absolute().parent)
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: not a usable kubeconfig: {error}") from None


def _of_context(cluster: kubeconfig.Cluster, user: kubeconfig.User, folder: Path) -> Endpoint:
    authority = _content(folder, cluster.certificate_authority, cluster.certificate_authority_data)
    trust = Trust(authority, verifies=not cluster.insecure_skip_tls_verify)
    certificate = user.client_certificate or user.client_certificate_data
    try:
        tls = _tls(trust, user, folder)
    except ssl.SSLError as error:
        raise ValueError(f"its certificate-authority, client-certificate or client-key is bad: {error}") from None
    scheme = "https" if authority or certificate or not trust.verifies else "http"
    url = URL(cluster.server if "://" in cluster.server else f"{scheme}://{cluster.server}")
    if not (url.host and url.scheme in ("http", "https")):
        raise ValueError(f"the server {cluster.server!r} is not an http or https URL")
    authorization, plugin = _authorization(user, folder), None
    if user.auth_provider:
        plugin = CredentialCache(AuthProvider(user.auth_provider, tls).fetch)
    elif user.exec and not (certificate or authorization()):
        plugin = CredentialCache(ExecPlugin(user.exec, folder, cluster, trust).fetch)
    # `proxy-url` holds even for loopback, which is then the proxy's own, as at the end of an SSH tunnel.
    via = proxy.parse_proxy(cluster.proxy_url, "proxy-url") if cluster.proxy_url else proxy.from_environment(url)
    server_name = cluster.tls_server_name if cluster.tls_server_name and url.scheme == "https" else None
    return Endpoint(str(url).rstrip("/"), tls, authorization, server_name, via, _impersonation(user), plugin)


def _content(folder: Path, file: str, data: str) -> bytes:
    """What a pair of fields such as `client-key` and `client-key-data` gives."""
    return b64decode(data) if data or not file else (folder / file).read_bytes()


def _tls(trust: Trust, user: kubeconfig.User, folder: Path) -> ssl.SSLContext:
    certificate = _content(folder, user.client_certificate, user.client_certificate_data)
    key = _content(folder, user.client_key, user.client_key_data)
    if user.client_certificate_data or user.client_key_data or not (certificate and key):
        return trust.context(certificate, key)
    tls = trust.context()  # Files are loaded where they are, because a pod may have nowhere to write a copy.
    tls.load_cert_chain(folder / user.client_certificate, folder / user.client_key, password="")
    return tls


def _authorization(user: kubeconfig.User, folder: Path) -> Callable[[], str | None]:
    token, header = user.token.strip(), None
    if user.token_file:
        return TokenFile(folder / user.token_file, token)
    if token:
        header = f"Bearer {token}"
    elif user.username:
        header = "Basic " + b64encode(f"{user.username}:{user.password}".encode()).decode()
    return lambda: header


def _impersonation(user: kubeconfig.User) -> list[tuple[str, str]]:
    details = [
        *([("Impersonate-Uid", user.as_uid)] if user.as_uid else []),
        *(("Impersonate-Group", group) for group in user.as_groups),
        *(
            (f"Impersonate-Extra-{quote(key, safe='')}", value)
            for key, values in user.as_user_extra.items()
            for value in values
        ),
    ]
    if details and not user.as_user:
        raise ValueError("as-uid, as-groups and as-user-extra need `as`, the user to act as")
    return [("Impersonate-User", user.as_user), *details] if user.as_user else []
