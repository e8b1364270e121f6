"""Who may ask for, approve and sign a certificate. As `plugin/pkg/admission/certificates`."""

from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.auth.authorization import denied, note_needs
from fakecluster.apiserver.auth.rbac import AccessRequest, authorize
from fakecluster.apiserver.auth.users import MASTERS
from fakecluster.runtime.certificate_requests import CLIENT_SIGNER, organizations, parse_request
from fakecluster.validation.field import show
from schedcore.model.resources import SIGNING_REQUESTS, Resource


class CertificateApproval(Plugin):
    name = "CertificateApproval"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return (resource, subresource, operation) == (SIGNING_REQUESTS, "approval", "UPDATE")

    async def validate(self, attributes: Attributes) -> None:
        _require(attributes, "approve")


class CertificateSigning(Plugin):
    name = "CertificateSigning"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return (resource, subresource, operation) == (SIGNING_REQUESTS, "status", "UPDATE")

    async def validate(self, attributes: Attributes) -> None:
        if attributes.old and attributes.obj["status"] != attributes.old["status"]:
            _require(attributes, "sign")


class CertificateSubjectRestriction(Plugin):
    name = "CertificateSubjectRestriction"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return (resource, subresource, operation) == (SIGNING_REQUESTS, "", "CREATE")

    async def validate(self, attributes: Attributes) -> None:
        spec = attributes.obj["spec"]
        if spec["signerName"] == CLIENT_SIGNER and MASTERS in organizations(parse_request(spec["request"])):
            raise forbidden(attributes, f"use of {CLIENT_SIGNER} signer with {MASTERS} group is not allowed")


def _require(attributes: Attributes, verb: str) -> None:
    """A rule names the signer, or all the signers of its domain as `example.com/*`."""
    signer = attributes.obj["spec"]["signerName"]
    access = AccessRequest(verb, SIGNING_REQUESTS.group, "signers", name=signer)
    note_needs(attributes.request.raw, [access])
    choices = access, access._replace(name=f"{signer.partition('/')[0]}/*")
    if not any(authorize(attributes.cluster, attributes.user, each).allowed for each in choices):
        why = f"user not permitted to {verb} requests with signerName {show(signer)}"
        raise denied(attributes.request.raw, forbidden(attributes, why))
