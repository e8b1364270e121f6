"""Credentials from a program that a kubeconfig names. As client-go's `plugin/pkg/client/auth/exec`."""

import asyncio
import math
import os
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from schedcore.kube.credentials import Credential, Trust
from schedcore.kube.kubeconfig import Cluster, Exec
from schedcore.model.objects import Obj
from schedcore.model.times import parse_timestamp

_LONGEST_RUN_SECONDS = 300
"""Long enough for a person to log in."""
_EXTENSION = "client.authentication.k8s.io/exec"


class _Status(msgspec.Struct, rename="camel"):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: str | None = None


class _ExecCredential(msgspec.Struct, rename="camel"):
    api_version: str
    kind: Literal["ExecCredential"]
    status: _Status


class ExecPlugin:
    def __init__(self, config: Exec, folder: Path, cluster: Cluster, trust: Trust) -> None:
        """`folder` holds the kubeconfig. A command that is a relative path starts from there."""
        self._config = config
        self._command = str(folder / config.command) if os.sep in config.command else config.command
        self._cluster = cluster
        self._trust = trust

    async def fetch(self) -> Credential:
        """Run the plugin. Raises ValueError."""
        try:
            return self._credential(await self._run())
        except FileNotFoundError:
            cause = f"it was not found. {self._config.install_hint or ''}".strip()
        except TimeoutError:
            cause = f"it did not end within {_LONGEST_RUN_SECONDS} s"
        except (OSError, ValueError, msgspec.DecodeError) as error:
            cause = str(error)
        raise ValueError(f"the exec plugin {self._command} failed: {cause}")

    async def _run(self) -> bytes:
        config = self._config
        is_interactive = config.interactive_mode != "Never" and os.isatty(0)
        if config.interactive_mode == "Always" and not is_interactive:
            raise ValueError("its interactiveMode is Always, and standard input is not a terminal")
        spec: Obj = {"interactive": is_interactive}
        if config.provide_cluster_info:
            spec["cluster"] = self._cluster_info()
        info = msgspec.json.encode({"apiVersion": config.api_version, "kind": "ExecCredential", "spec": spec})
        variables = {each.name: each.value for each in config.env or ()} | {"KUBERNETES_EXEC_INFO": info.decode()}
        process = await asyncio.create_subprocess_exec(
            self._command,
            *config.args or (),
            env=os.environ | variables,
            stdin=None if is_interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            async with asyncio.timeout(_LONGEST_RUN_SECONDS):
                output, _ = await process.communicate()
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
                # `wait` would also wait for the plugin's own children, which may hold the pipe open.
                process._transport.close()  # type: ignore[attr-defined]
                await process.wait()
        if process.returncode:
            raise ValueError(f"its exit code was {process.returncode}")
        return output

    def _cluster_info(self) -> Obj:
        cluster = self._cluster
        info = {
            "server": cluster.server,
            "tls-server-name": cluster.tls_server_name,
            "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
            "certificate-authority-data": b64encode(self._trust.authority).decode(),
            "proxy-url": cluster.proxy_url,
            "config": next((e.get("extension") for e in cluster.extensions if e.get("name") == _EXTENSION), None),
        }
        return {key: value for key, value in info.items() if value}

    def _credential(self, output: bytes) -> Credential:
        try:
            reply = msgspec.json.decode(output, type=_ExecCredential)
        except msgspec.DecodeError as error:
            raise ValueError(f"its output is no ExecCredential: {error}") from None
        if reply.api_version != self._config.api_version:
            raise ValueError(f"it answered in {reply.api_version}, and was asked for {self._config.api_version}")
        status = reply.status
        certificate, key = status.client_certificate_data or "", status.client_key_data or ""
        if bool(certificate) != bool(key) or not (status.token or certificate):
            raise ValueError("it must give a token, or a certificate with its key")
        return Credential(
            f"Bearer {status.token.strip()}" if status.token else None,
            self._trust.context(certificate.encode(), key.encode()),
            parse_timestamp(status.expiration_timestamp) if status.expiration_timestamp else math.inf,
        )
