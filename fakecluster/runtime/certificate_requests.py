"""Reads the `spec.request` of a CertificateSigningRequest. As `ParseCSR` of `pkg/apis/certificates`."""

from base64 import b64decode

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm

CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client"


def parse_request(encoded: str) -> x509.CertificateSigningRequest:
    """Raises ValueError, with the text of the API server's refusal."""
    pem = b64decode(encoded)
    if b"-----BEGIN CERTIFICATE REQUEST-----" not in pem:
        raise ValueError("PEM block type must be CERTIFICATE REQUEST")
    try:
        request = x509.load_pem_x509_csr(pem)
        is_whole = request.subject is not None and request.extensions is not None and request.is_signature_valid
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension):
        raise ValueError("x509: malformed certificate request") from None
    if not is_whole:
        raise ValueError("x509: the signature of the certificate request is not valid")
    return request


def organizations(request: x509.CertificateSigningRequest) -> list[str]:
    return [str(each.value) for each in request.subject.get_attributes_for_oid(x509.NameOID.ORGANIZATION_NAME)]


def common_name(request: x509.CertificateSigningRequest) -> str:
    return "".join(str(each.value) for each in request.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)[-1:])
