"""TLS for the estimator's gRPC, from files. gRPC would only log a bad one, so Python's `ssl` checks them first."""

import ssl
from pathlib import Path

import grpc

from schedcore.errors import InputError
from schedcore.process.serving import server_tls


def of_server(certificate: Path | None, key: Path | None, client_ca: Path | None) -> grpc.ServerCredentials | None:
    """With `client_ca`, a client must show a certificate of that authority. Raises InputError."""
    server_tls(certificate, key, client_ca)
    if not (certificate and key):
        return None
    pair = key.read_bytes(), certificate.read_bytes()
    return grpc.ssl_server_credentials([pair], _read(client_ca), require_client_auth=client_ca is not None)


def of_client(ca: Path | None, certificate: Path | None, key: Path | None) -> grpc.ChannelCredentials | None:
    """As in Karmada, it is the authority that turns TLS on. Raises InputError."""
    if ca is None:
        return None
    server_tls(certificate, key, None)
    try:
        ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise InputError(f"{ca}: not usable for TLS: {error.strerror or error}") from None
    return grpc.ssl_channel_credentials(ca.read_bytes(), _read(key), _read(certificate))


def _read(path: Path | None) -> bytes | None:
    return path.read_bytes() if path else None
