"""The TLS settings of a call to a webhook, and the words in which Go reports a connection that failed."""

import asyncio
import os
import ssl
from base64 import b64decode
from functools import lru_cache

import aiohttp
from yarl import URL

from fakecluster.apiserver.webhook.replies import WebhookError
from fakecluster.validation.addresses import parse_ip


@lru_cache(maxsize=64)
def tls_context(bundle: str, server_name: str | None) -> ssl.SSLContext:
    """Each name has a context of its own, so that no connection is reused for a name it was not checked for."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # Go trusts every certificate of the bundle, not only roots.
    tls.check_hostname = server_name is not None
    tls.hostname_checks_common_name = False
    try:
        if bundle:
            tls.load_verify_locations(cadata=b64decode(bundle).decode("ascii", "ignore"))
        else:
            tls.load_default_certs()
    except (ssl.SSLError, ValueError):
        why = "unable to load root certificates: unable to parse bytes as PEM block"
        raise WebhookError(why, "could not get REST client") from None
    return tls


async def as_go_says(error: Exception, target: URL, bundle: str, server_name: str) -> str:
    match error:
        case aiohttp.ClientConnectorCertificateError(certificate_error=ssl.SSLCertVerificationError() as cause):
            why = "certificate signed by unknown authority"
            if "mismatch" in cause.verify_message:
                why = _mismatch(server_name, await _names_in_certificate(target, bundle, server_name))
            elif "expired" in cause.verify_message or "not yet valid" in cause.verify_message:
                why = "certificate has expired or is not yet valid"
            return f"tls: failed to verify certificate: x509: {why}"
        case aiohttp.ClientConnectorSSLError(os_error=ssl.SSLError(reason="WRONG_VERSION_NUMBER")):
            return "http: server gave HTTP response to HTTPS client"
        case aiohttp.ClientConnectorSSLError():
            return f"tls: {error.os_error}"
        case aiohttp.ClientConnectorError(errno=int(number)) if number > 0:
            return f"dial tcp {target.host}:{target.port}: connect: {os.strerror(number).lower()}"
        case aiohttp.ServerDisconnectedError():
            return "EOF"
        case aiohttp.ClientPayloadError():
            return "unexpected EOF"
    return str(error) or type(error).__name__


async def _names_in_certificate(target: URL, bundle: str, server_name: str) -> list[tuple[str, str]]:
    """A failed handshake does not tell them, so this makes one that checks no name, and sends nothing after it."""
    try:
        async with asyncio.timeout(1):
            _, writer = await asyncio.open_connection(
                target.host, target.port, ssl=tls_context(bundle, None), server_hostname=server_name
            )
    except OSError:
        return []
    names = writer.get_extra_info("peercert").get("subjectAltName", ())
    writer.transport.abort()
    return list(names)


def _mismatch(wanted: str, names: list[tuple[str, str]]) -> str:
    is_address = parse_ip(wanted) is not None
    if valid := ", ".join(name for kind, name in names if kind == ("IP Address" if is_address else "DNS")):
        return f"certificate is valid for {valid}, not {wanted}"
    if is_address:
        return f"cannot validate certificate for {wanted} because it doesn't contain any IP SANs"
    return f"certificate is not valid for any names, but wanted to match {wanted}"
