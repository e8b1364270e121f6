"""Where an API server is, and how to be let in."""

import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from schedcore.errors import InputError
from schedcore.files.reader import read_file


@dataclass(frozen=True)
class Endpoint:
    url: str
    tls: ssl.SSLContext
    authorization: Callable[[], str | None]
    """Gives the Authorization header. It is asked for each request, because tokens expire."""
    server_name: str | None = None
    proxy: str | None = None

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
