"""What a client shows to be let in, and how it is kept fresh."""

import asyncio
import math
import ssl
import tempfile
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj

_PROVIDER_SECONDS = 60


@dataclass(frozen=True)
class Credential:
    authorization: str | None = field(repr=False)
    """The Authorization header."""
    tls: ssl.SSLContext
    """It holds the client certificate, if there is one."""
    expiry: float = math.inf


@dataclass(frozen=True)
class Trust:
    """Which servers are believed."""

    authority: bytes = b""
    """Certificates in PEM. With none, the system's are used."""
    verifies: bool = True

    def context(self, certificate: bytes = b"", key: bytes = b"") -> ssl.SSLContext:
        """A context that shows this client certificate, if any. Raises OSError or ValueError."""
        # Only comments in a PEM file can be other than ASCII, and `cadata` refuses them.
        tls = ssl.create_default_context(cadata=self.authority.decode("ascii", "ignore") if self.authority else None)
        # As in Go, an intermediate certificate can be the authority, and Python 3.13's stricter checks are off.
        tls.verify_flags = (tls.verify_flags | ssl.VERIFY_X509_PARTIAL_CHAIN) & ~ssl.VERIFY_X509_STRICT
        if not self.verifies:
            tls.check_hostname = False
            tls.verify_mode = ssl.CERT_NONE
        if certificate:
            with tempfile.TemporaryDirectory() as folder:  # `ssl` loads a key only from a file.
                pair = Path(folder, "client.pem")
                pair.write_bytes(certificate + b"\n" + key)
                tls.load_cert_chain(pair, password="")
        return tls


class TokenFile:
    """Gives the Authorization header from a file, which is read each time because its token is rotated."""

    def __init__(self, path: Path, token: str = "") -> None:
        """`token` serves until the file can be read. Without it, this raises OSError or ValueError."""
        self._path = path
        self._token = token or self._read()

    def __call__(self) -> str:
        with suppress(OSError, ValueError):  # The last token serves while the file is being replaced.
            self._token = self._read()
        return f"Bearer {self._token}"

    def _read(self) -> str:
        if not (token := self._path.read_text(encoding="utf-8-sig").strip()):
            raise ValueError(f"{self._path} is empty")
        return token


class CredentialCache:
    """Keeps a credential until it expires or is refused. Callers that need a new one share one fetch."""

    def __init__(self, fetch: Callable[[], Coroutine[Any, Any, Credential]]) -> None:
        self._fetch = fetch
        self._credential: Credential | None = None
        self._fetching: asyncio.Task[Credential | ApiError] | None = None

    async def get(self) -> Credential:
        """Raises ApiError."""
        if self._credential and time.time() < self._credential.expiry:
            return self._credential
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._renew())
        if isinstance(outcome := await asyncio.shield(self._fetching), ApiError):
            raise outcome
        return outcome

    def refused(self, credential: Credential) -> None:
        """Drop the credential, unless it has been replaced already."""
        if credential is self._credential:
            self._credential = None

    async def close(self) -> None:
        """End a fetch that is under way."""
        if self._fetching and self._fetching.cancel():
            await asyncio.wait([self._fetching])

    async def _renew(self) -> Credential | ApiError:
        # The error is returned, because asyncio would log one that is raised after every caller has given up.
        try:
            self._credential = await self._fetch()
        except (OSError, ValueError) as error:
            return ApiError(401, "Unauthorized", f"cannot get credentials: {error}")
        return self._credential


class AuthProvider:
    """A kubeconfig's `auth-provider`, such as `oidc`. The official client refreshes its token."""

    def __init__(self, provider: Obj, tls: ssl.SSLContext) -> None:
        self._provider = provider
        self._tls = tls

    async def fetch(self) -> Credential:
        """Raises ValueError."""
        return Credential(await asyncio.to_thread(self._authorization), self._tls, time.time() + _PROVIDER_SECONDS)

    def _authorization(self) -> str:
        from kubernetes import client, config  # It is slow to import.

        kubeconfig = {
            "current-context": "only",
            "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
            "clusters": [{"name": "only", "cluster": {"server": ""}}],
            "users": [{"name": "only", "user": {"auth-provider": self._provider}}],
        }
        settings, title = client.Configuration(), f"the auth-provider {self._provider.get('name')}"
        try:
            config.kube_config.KubeConfigLoader(kubeconfig).load_and_set(settings)
        except Exception as error:  # Each provider's library has errors of its own.
            raise ValueError(f"{title} failed: {error}") from error
        if not (header := settings.auth_settings().get("BearerToken", {}).get("value")):
            raise ValueError(f"{title} gave no token")
        return str(header)
