"""What others need to verify the tokens of service accounts. As `pkg/serviceaccount/openidmetadata.go`."""

import msgspec

from fakecluster.apiserver.request import Request, Response
from fakecluster.runtime.signing import ALGORITHM, ISSUER, Signer

_KEYS = "/openid/v1/jwks"


def answer(signer: Signer, request: Request) -> Response | None:
    """None for any other path."""
    path = request.path.removesuffix("/")
    if path == _KEYS:
        document = {"keys": [signer.public_jwk()]}
        return Response(200, msgspec.json.encode(document), media_type="application/jwk-set+json")
    if path != "/.well-known/openid-configuration":
        return None
    host = request.headers.get("Host", "").encode(errors="replace").decode()
    configuration = {
        "issuer": ISSUER,
        "jwks_uri": f"https://{host}{_KEYS}",
        "response_types_supported": ["id_token"],
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": [ALGORITHM],
    }
    return Response(200, msgspec.json.encode(configuration))
