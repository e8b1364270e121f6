"""Certificate signing requests. As `pkg/registry/certificates/certificates`."""

from collections.abc import Iterable, Mapping

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.strategy import Strategy, fill
from fakecluster.runtime.certificate_requests import parse_request
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_DECISIONS = ("Approved", "Denied")
_FINAL = (*_DECISIONS, "Failed")
_USAGES = (
    *("any", "cert sign", "client auth", "code signing", "content commitment", "crl sign", "data encipherment"),
    *("decipher only", "digital signature", "email protection", "encipher only", "ipsec end system", "ipsec tunnel"),
    *("ipsec user", "key agreement", "key encipherment", "microsoft sgc", "netscape sgc", "ocsp signing", "s/mime"),
    *("server auth", "signing", "timestamping"),
)


class CertificateSigningRequest(Strategy):
    name_rule = staticmethod(lambda text: ())
    selectable: Mapping[str, str] = {"spec.signerName": ""}

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        for name in ("uid", "extra"):
            obj["spec"].pop(name, None)
        obj["spec"] |= attributes.user.to_object()

    def reset_fields(self, subresource: str, has_status: bool, sections: Iterable[str]) -> list[tuple[str, ...]]:
        if not subresource:
            return [("spec",), ("status",)]
        return [("spec",), ("status", "certificate")] if subresource == "approval" else [("spec",)]

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        if not attributes.subresource:
            return
        conditions, before = obj["status"].pop("conditions", []), old["status"].get("conditions", [])
        if attributes.subresource == "status":  # Only `approval` may approve or deny.
            conditions = [each for each in conditions if each["type"] not in _DECISIONS]
            conditions += [each for each in before if each["type"] in _DECISIONS]
        since = {(each["type"], each["status"]): each["lastTransitionTime"] for each in before}
        for each in conditions:
            fill(
                each,
                lastUpdateTime=attributes.now,
                lastTransitionTime=since.get((each["type"], each["status"]), attributes.now),
            )
        if conditions:
            obj["status"]["conditions"] = conditions

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        try:
            parse_request(spec["request"].value or "")
        except ValueError as error:
            spec["request"].invalid(str(error))
        spec["usages"].require()
        seen: set[str] = set()
        for usage in spec["usages"]:
            usage.one_of(_USAGES)
            usage.unique_in(seen)
        if spec["signerName"].require():
            _validate_signer(spec["signerName"])
        spec["expirationSeconds"].at_least(600, "may not specify a duration less than 600 seconds (10 minutes)")

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        status, before = obj["status"], old["status"]
        conditions = status["conditions"]
        seen: set[str] = set()
        for condition in conditions:
            kind = condition["type"]
            kind.require()
            if condition["status"].require():
                condition["status"].one_of(("True",) if kind.value in _FINAL else ("False", "True", "Unknown"))
            if kind.value in _DECISIONS and seen & (set(_DECISIONS) - {kind.value}):
                kind.invalid("Approved and Denied conditions are mutually exclusive")
            kind.unique_in(seen)
        for each in before.get("conditions", ()):
            if each["type"] in _FINAL and each["type"] not in seen:
                conditions.forbidden(f'updates may not remove a condition of type "{each["type"]}"')
        if "certificate" in before and status["certificate"].value != before["certificate"]:
            status["certificate"].forbidden("updates may not modify existing certificate content")


def _validate_signer(signer: Field) -> None:
    if signer.value.count("/") != 1:
        signer.invalid("must be a fully qualified domain and path of the form 'example.com/signer-name'")
        return
    domain = signer.value.partition("/")[0]
    if "." not in domain and names.allows(names.label, domain):
        signer.invalid("should be a domain with at least two segments separated by dots", domain)
