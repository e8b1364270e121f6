"""The columns of the kinds that configure the API server: RBAC, admission, flow control and aggregation."""

from fakecluster.apiserver.printers import cells
from fakecluster.apiserver.printers.cells import NONE, UNSET, at, computed, counted, field, formatted, items, wide
from fakecluster.apiserver.printers.column import AGE, NAME, Column, Columns, duration
from schedcore.model.objects import Obj, condition_of


def _subjects(name: str, kind: str) -> Column:
    def spell(subject: Obj) -> str:
        return f"{subject.get('namespace', '')}/{subject['name']}" if kind == "ServiceAccount" else str(subject["name"])

    return computed(name, lambda obj: ", ".join(spell(each) for each in items(obj, "subjects") if each["kind"] == kind))


def _request_state(request: Obj) -> str:
    decision = next((each for each in ("Denied", "Approved") if condition_of(request, each)), "Pending")
    sequels = {"Failed": condition_of(request, "Failed"), "Issued": at(request, "status.certificate")}
    return ",".join([decision, *(sequel for sequel, holds in sequels.items() if holds)])


def _parameter_kind(kind: Obj | None) -> str:
    return UNSET if kind is None else f"{kind.get('apiVersion', '')}/{kind.get('kind', '')}"


def _parameter(reference: Obj | None) -> str:
    if reference and "name" in reference:
        return f"{reference.get('namespace', '*')}/{reference['name']}"
    return cells.selector(reference["selector"]) if reference and "selector" in reference else UNSET


def _limit(name: str, path: str) -> Column:
    return formatted(name, f"spec.limited.{path}", lambda figure: NONE if figure is None else figure)


def _backend(service: Obj | None) -> str:
    return "Local" if service is None else f"{service.get('namespace', '')}/{service.get('name', '')}"


def _availability(api_service: Obj) -> str:
    available = condition_of(api_service, "Available") or {"status": "Unknown"}
    explains = available["status"] != "True" and "reason" in available
    return f"{available['status']} ({available['reason']})" if explains else str(available["status"])


_BINDING = (
    NAME,
    formatted("Role", "roleRef", "{0[kind]}/{0[name]}".format),
    AGE,
    *wide(_subjects("Users", "User"), _subjects("Groups", "Group"), _subjects("ServiceAccounts", "ServiceAccount")),
)
_WEBHOOKS = (NAME, counted("Webhooks", "webhooks", type="integer"), AGE)

COLUMNS: Columns = {
    "serviceaccounts": (NAME, counted("Secrets", "secrets"), AGE),
    "rolebindings.rbac.authorization.k8s.io": _BINDING,
    "clusterrolebindings.rbac.authorization.k8s.io": _BINDING,
    "certificatesigningrequests.certificates.k8s.io": (
        NAME,
        AGE,
        field("SignerName", "spec.signerName", NONE),
        field("Requestor", "spec.username"),
        formatted(
            "RequestedDuration", "spec.expirationSeconds", lambda seconds: duration(seconds) if seconds else NONE
        ),
        computed("Condition", _request_state),
    ),
    "mutatingwebhookconfigurations.admissionregistration.k8s.io": _WEBHOOKS,
    "validatingwebhookconfigurations.admissionregistration.k8s.io": _WEBHOOKS,
    "validatingadmissionpolicies.admissionregistration.k8s.io": (
        NAME,
        counted("Validations", "spec.validations", type="integer"),
        formatted("ParamKind", "spec.paramKind", _parameter_kind),
        AGE,
    ),
    "validatingadmissionpolicybindings.admissionregistration.k8s.io": (
        NAME,
        field("PolicyName", "spec.policyName"),
        formatted("ParamRef", "spec.paramRef", _parameter),
        AGE,
    ),
    "flowschemas.flowcontrol.apiserver.k8s.io": (
        NAME,
        field("PriorityLevel", "spec.priorityLevelConfiguration.name"),
        field("MatchingPrecedence", "spec.matchingPrecedence", 0),
        field("DistinguisherMethod", "spec.distinguisherMethod.type", NONE),
        AGE,
        computed("MissingPL", lambda schema: at(condition_of(schema, "Dangling"), "status") or "?"),
    ),
    "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io": (
        NAME,
        field("Type", "spec.type"),
        _limit("NominalConcurrencyShares", "nominalConcurrencyShares"),
        _limit("Queues", "limitResponse.queuing.queues"),
        _limit("HandSize", "limitResponse.queuing.handSize"),
        _limit("QueueLengthLimit", "limitResponse.queuing.queueLengthLimit"),
        AGE,
    ),
    "apiservices.apiregistration.k8s.io": (
        NAME,
        formatted("Service", "spec.service", _backend),
        computed("Available", _availability),
        AGE,
    ),
}
