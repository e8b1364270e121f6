"""What one cluster signs with. Its forks share this, so they accept its tokens and certificates, and no other does."""

import hashlib
from base64 import urlsafe_b64encode
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import msgspec

from schedcore.model.objects import Obj

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey

ISSUER = "https://kubernetes.default.svc"
"""Of service account tokens. It is also the audience that the API server expects."""
LEGACY_ISSUER = "kubernetes/serviceaccount"
"""Of the tokens in Secrets, which never expire."""
LEGACY_CLAIM = "kubernetes.io/serviceaccount/"
ALGORITHM = "ES256"


class Signer:
    """The key is made, and PyJWT imported, only when a token is needed."""

    def __init__(self) -> None:
        self.issued: set[bytes] = set()
        """The certificates that this cluster has signed, in DER. All clusters of a process share one authority."""
        self.is_genuine = lru_cache(maxsize=1024)(self._is_genuine)

    def sign(self, claims: Obj) -> str:
        import jwt

        payload = msgspec.json.encode(claims, order="sorted")
        return jwt.api_jws.encode(payload, self._key, ALGORITHM, {"kid": self._key_id, "typ": None})

    def public_jwk(self) -> Obj:
        from jwt.algorithms import ECAlgorithm

        key = ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        return {"use": "sig", "kid": self._key_id, "alg": ALGORITHM, **key}

    def _is_genuine(self, token: str) -> bool:
        import jwt

        try:
            jwt.api_jws.decode(token, self._key.public_key(), [ALGORITHM])
        except jwt.InvalidTokenError:
            return False
        return True

    @cached_property
    def _key(self) -> "EllipticCurvePrivateKey":
        from cryptography.hazmat.primitives.asymmetric import ec

        return ec.generate_private_key(ec.SECP256R1())

    @cached_property
    def _key_id(self) -> str:
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

        digest = hashlib.sha256(self._key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))
        return urlsafe_b64encode(digest.digest()).decode().rstrip("=")


def unverified(token: str) -> tuple[Obj, Obj] | None:
    """The header and the claims of a JWT. None for any other text."""
    import jwt

    try:
        parts = jwt.decode_complete(token, options={"verify_signature": False})
    except (jwt.InvalidTokenError, UnicodeError, RecursionError):
        return None
    return parts["header"], parts["payload"]
