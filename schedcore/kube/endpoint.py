"""Where an API server is, and how to be let in."""

import os
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from schedcore.errors import InputError
from schedcore.files.reader import read_file

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


@dataclass(frozen=True)
class Endpoint:
    url: str
    tls: ssl.SSLContext
    authorization: Callable[[], str | None]
    """Gives the Authorization header. It is asked for each request, because tokens expire."""
    server_name: str | None = None
    proxy: str | None = None

    @classmethod
    def in_cluster(cls, account: Path = _ACCOUNT) -> "Endpoint":
        """As a pod's service account. Raises InputError."""
        host, port = (os.environ.get(f"KUBERNETES_SERVICE_{name}") for name in ("HOST", "PORT"))
        if not (host and port):
            raise InputError("give --kubeconfig: this is not a pod, as KUBERNETES_SERVICE_HOST and _PORT are not set")
        token = ""

        def authorization() -> str:
            nonlocal token
            with suppress(OSError):  # The kubelet replaces the file before the token expires.
                token = (account / "token").read_text(encoding="ascii").strip()
            return f"Bearer {token}"

        try:
            token = (account / "token").read_text(encoding="ascii").strip()
            tls = ssl.create_default_context(cafile=account / "ca.crt")
        except (OSError, ValueError) as error:
            raise InputError(f"{account}: cannot read the service account's token and ca.crt: {error}") from None
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return cls(f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}", tls, authorization)

    @classmethod
    def from_kubeconfig(cls, path: Path) -> "Endpoint":
        """The file's current context. Raises InputError."""
        # The official client knows every kind of credential, but is slow to import.
        from kubernetes import client, config

        read_file(path)  # For an error that names the line, if it is not YAML at all.
        settings = client.Configuration()
        try:
            config.load_kube_config(str(path), client_configuration=settings, persist_config=False)
            tls = ssl.create_default_context(cafile=settings.ssl_ca_cert)
            if settings.cert_file:
                tls.load_cert_chain(settings.cert_file, settings.key_file)
        except (config.ConfigException, OSError, ValueError, TypeError, AttributeError, KeyError) as error:
            raise InputError(f"{path}: not a usable kubeconfig: {error}") from None
        # Python 3.13 turns this on, and it refuses certificates that kubectl accepts.
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if not settings.verify_ssl:
            tls.check_hostname = False
            tls.verify_mode = ssl.CERT_NONE

        def authorization() -> str | None:
            header: str | None = settings.auth_settings().get("BearerToken", {}).get("value")
            return header

        return cls(settings.host.rstrip("/"), tls, authorization, settings.tls_server_name, settings.proxy)
