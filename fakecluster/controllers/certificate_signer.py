"""Signs the approved requests for Kubernetes' own signers. As `pkg/controller/certificates/signer`."""

from base64 import b64encode
from collections.abc import Iterable
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from fakecluster.runtime.certificate_requests import CLIENT_SIGNER, common_name, organizations, parse_request
from fakecluster.runtime.controller import Context, Controller, Watch, only
from fakecluster.runtime.credentials import certificates
from fakecluster.runtime.edits import with_condition, with_fields
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import SIGNING_REQUESTS

_KUBELET_CLIENT, _KUBELET_SERVING = "kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving"
_PURPOSES = {CLIENT_SIGNER: "client auth", _KUBELET_CLIENT: "client auth", _KUBELET_SERVING: "server auth"}
_SIGNATURE, _ENCIPHERMENT = "digital signature", "key encipherment"
_LONGEST, _SHORT, _BACKDATED = 365 * 86400, 8 * 3600, 300
_ALTERNATIVE_NAMES = {
    "DNS": x509.DNSName,
    "email": x509.RFC822Name,
    "IP": x509.IPAddress,
    "URI": x509.UniformResourceIdentifier,
}


class CertificateSigner(Controller):
    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._signer = cluster.signer

    def watches(self) -> Iterable[Watch]:
        return [only(SIGNING_REQUESTS, _is_due)]

    async def reconcile(self, key: Key) -> None:
        obj = self.lister.get(SIGNING_REQUESTS, key)
        if obj is None or not _is_due(obj):
            return
        try:
            request = parse_request(obj["spec"]["request"])
            _check(request, obj["spec"]["signerName"], obj["spec"]["usages"])
        except ValueError as error:
            failure = {"reason": "SignerValidationFailure", "message": str(error)}
            obj = with_condition(obj, "Failed", True, self.clock.now(), **failure)
        else:
            certificate = _signed(request, obj["spec"], self.clock.now())
            self._signer.issued.add(certificate.public_bytes(Encoding.DER))
            obj = with_fields(obj, "status", certificate=b64encode(certificate.public_bytes(Encoding.PEM)).decode())
        await self.api.update(SIGNING_REQUESTS, obj, "status")


def _is_due(obj: Obj) -> bool:
    conditions = {each["type"] for each in obj["status"].get("conditions", ())}
    is_approved = conditions & {"Approved", "Denied", "Failed"} == {"Approved"}
    return is_approved and obj["spec"]["signerName"] in _PURPOSES and "certificate" not in obj["status"]


def _check(request: x509.CertificateSigningRequest, signer: str, usages: list[str]) -> None:
    """Raises ValueError if the signer does not make such certificates."""
    allowed = sorted([_SIGNATURE, _ENCIPHERMENT, _PURPOSES[signer]])
    if signer == CLIENT_SIGNER:
        for usage in usages:
            if usage not in allowed:
                raise ValueError(f"invalid usage for client certificate: {usage}")
        if "client auth" not in usages:
            raise ValueError("missing required usage for client certificate: client auth")
        return
    if organizations(request) != ["system:nodes"]:
        raise ValueError("subject organization is not system:nodes")
    kinds = [kind for kind, cls in _ALTERNATIVE_NAMES.items() if cls in map(type, _alternative_names(request))]
    if signer == _KUBELET_SERVING and not {"DNS", "IP"}.intersection(kinds):
        raise ValueError("DNS or IP subjectAltName is required")
    for kind in kinds:
        if signer == _KUBELET_CLIENT or kind not in ("DNS", "IP"):
            raise ValueError(f"{kind} subjectAltNames are not allowed")
    if not common_name(request).startswith("system:node:"):
        raise ValueError("subject common name does not begin with system:node:")
    if sorted({*usages, _ENCIPHERMENT}) != allowed:
        raise ValueError(f"usages did not match [{' '.join(allowed)}]")


def _alternative_names(request: x509.CertificateSigningRequest) -> list[x509.GeneralName]:
    extensions = (each.value for each in request.extensions)
    return [name for each in extensions if isinstance(each, x509.SubjectAlternativeName) for name in each]


def _signed(request: x509.CertificateSigningRequest, spec: Obj, now: float) -> x509.Certificate:
    """It is valid from five minutes ago. Unless it is short-lived, those minutes count towards its lifetime."""
    seconds, usages = min(spec.get("expirationSeconds", _LONGEST), _LONGEST), spec["usages"]
    end = now + seconds - (0 if seconds < _SHORT else _BACKDATED)
    authority, key = certificates().authority()
    builder = x509.CertificateBuilder(
        authority.subject,
        request.subject,
        request.public_key(),
        x509.random_serial_number(),
        datetime.fromtimestamp(now - _BACKDATED, UTC),
        datetime.fromtimestamp(end, UTC),
    )
    purpose = ExtendedKeyUsageOID.CLIENT_AUTH if "client auth" in usages else ExtendedKeyUsageOID.SERVER_AUTH
    builder = builder.add_extension(x509.ExtendedKeyUsage([purpose]), critical=False)
    builder = builder.add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), False)
    if _SIGNATURE in usages or _ENCIPHERMENT in usages:
        key_usage = x509.KeyUsage(_SIGNATURE in usages, False, _ENCIPHERMENT in usages, *[False] * 6)
        builder = builder.add_extension(key_usage, critical=True)
    if names := _alternative_names(request):
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    return builder.sign(key, SHA256())
