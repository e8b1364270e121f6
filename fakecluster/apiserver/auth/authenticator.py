"""Finds the user of a token or a client certificate. As `pkg/kubeapiserver/authenticator`."""

import hashlib
import hmac
from collections.abc import Callable, Sequence
from functools import lru_cache

from fakecluster.apiserver.auth import service_accounts
from fakecluster.apiserver.auth.service_accounts import InvalidToken
from fakecluster.apiserver.auth.users import ADMIN, CREDENTIAL_ID, UserInfo, extra_of
from fakecluster.runtime.credentials import new_token
from fakecluster.runtime.signing import ISSUER, LEGACY_ISSUER, Signer, unverified
from fakecluster.validation.field import show_all
from schedcore.kube.lister import Lister

_unverified = lru_cache(maxsize=64)(unverified)


class Authenticator:
    """Unlike a real server it keeps no verdict for ten seconds, so a revoked token fails at once."""

    def __init__(self, signer: Signer, cluster: Lister, now: Callable[[], float]) -> None:
        self.admin = ADMIN
        self.admin_token = new_token()
        self.signer = signer
        self._cluster = cluster
        self._now = now

    def of_token(self, token: str, audiences: Sequence[str] = (ISSUER,)) -> tuple[UserInfo, list[str]]:
        """The user, and those of the audiences that the token is for. Raises InvalidToken, with or without a text."""
        if hmac.compare_digest(token.encode(errors="replace"), self.admin_token.encode()) and ISSUER in audiences:
            return self.admin, [ISSUER]
        header, claims = (token.count(".") == 2 and _unverified(token)) or ({}, {})
        if claims.get("iss") not in (ISSUER, LEGACY_ISSUER):
            raise InvalidToken
        if not self.signer.is_genuine(token):
            is_ours = header.get("kid") in (None, self.signer.public_jwk()["kid"])
            raise InvalidToken(
                "go-jose/go-jose: error in cryptographic primitive" if is_ours else "invalid signature, no keys found"
            )
        own = claims.get("aud") or [ISSUER]
        shared = [each for each in audiences if each in own]
        if not shared:
            raise InvalidToken(
                f"token audiences {show_all(own)} is invalid for the target audiences {show_all(audiences)}"
            )
        if claims["iss"] == LEGACY_ISSUER:
            return service_accounts.legacy_user_of(token, claims, self._cluster), shared
        return service_accounts.user_of(claims, self._cluster, self._now()), shared

    def of_certificate(self, der: bytes) -> UserInfo | None:
        """TLS has shown that the client holds its key, and that it is meant for a client."""
        if der not in self.signer.issued:
            return None
        user, start, end = _read_certificate(der)
        return user if user.username and start <= self._now() <= end else None


@lru_cache(maxsize=64)
def _read_certificate(der: bytes) -> tuple[UserInfo, float, float]:
    from cryptography import x509

    certificate = x509.load_der_x509_certificate(der)
    names, groups = (
        [str(each.value) for each in certificate.subject.get_attributes_for_oid(oid)]
        for oid in (x509.NameOID.COMMON_NAME, x509.NameOID.ORGANIZATION_NAME)
    )
    extra = extra_of({CREDENTIAL_ID: [f"X509SHA256={hashlib.sha256(der).hexdigest()}"]})
    user = UserInfo("".join(names[-1:]), tuple(groups), extra=extra).authenticated()
    return user, certificate.not_valid_before_utc.timestamp(), certificate.not_valid_after_utc.timestamp()
