"""The columns of nodes, namespaces, events, configuration, and the classes that scheduling uses."""

from fakecluster.apiserver.printers.cells import (
    NONE,
    UNKNOWN,
    at,
    computed,
    counted,
    field,
    formatted,
    items,
    joined,
    wide,
)
from fakecluster.apiserver.printers.column import AGE, NAME, Column, Columns, since
from schedcore.model.objects import Obj, condition_of, is_deleting, labels_of

_ROLE_PREFIX = "node-role.kubernetes.io/"


def _node_status(node: Obj) -> str:
    ready = condition_of(node, "Ready")
    status = "Unknown" if ready is None else "Ready" if ready["status"] == "True" else "NotReady"
    return f"{status},SchedulingDisabled" if at(node, "spec.unschedulable") else status


def _roles(node: Obj) -> str:
    labels = labels_of(node)
    roles = {key.removeprefix(_ROLE_PREFIX) for key in labels if key.startswith(_ROLE_PREFIX)}
    return joined(sorted((roles | {labels.get("kubernetes.io/role", "")}) - {""}))


def _address(name: str, kind: str) -> Column:
    def first(node: Obj) -> str:
        return next((each["address"] for each in items(node, "status.addresses") if each["type"] == kind), NONE)

    return computed(name, first)


def _first_seen(event: Obj, now: float) -> str:
    return since(event.get("firstTimestamp") or event.get("eventTime"), now)


def _last_seen(event: Obj, now: float) -> str:
    if "series" in event:
        return since(at(event, "series.lastObservedTime"), now)
    return since(event["lastTimestamp"], now) if event.get("lastTimestamp") else _first_seen(event, now)


def _subject(reference: Obj) -> str:
    kind = reference.get("kind", "").lower()
    return f"{kind}/{reference['name']}" if "name" in reference else kind


def _source(event: Obj) -> str:
    component = at(event, "source.component") or event.get("reportingComponent") or ""
    instance = at(event, "source.host") or event.get("reportingInstance")
    return f"{component}, {instance}" if instance else component


def _occurrences(event: Obj) -> int:
    return int(event["series"].get("count", 0) if "series" in event else event.get("count", 1))


def _quota(name: str, of_limits: bool) -> Column:
    def usage(quota: Obj) -> str:
        hard, used = at(quota, "status.hard") or {}, at(quota, "status.used") or {}
        chosen = (each for each in sorted(hard) if each.startswith("limits.") == of_limits)
        return ", ".join(f"{each}: {used.get(each, 0)}/{hard[each]}" for each in chosen)

    return computed(name, usage)


def _claim_state(claim: Obj) -> str:
    is_allocated = at(claim, "status.allocation") is not None
    states = {
        "deleted": is_deleting(claim),
        "allocated": is_allocated,
        "reserved": is_allocated and at(claim, "status.reservedFor"),
    }
    return joined((state for state, holds in states.items() if holds), "pending")


COLUMNS: Columns = {
    "nodes": (
        NAME,
        computed("Status", _node_status),
        computed("Roles", _roles),
        AGE,
        field("Version", "status.nodeInfo.kubeletVersion"),
        *wide(
            _address("Internal-IP", "InternalIP"),
            _address("External-IP", "ExternalIP"),
            field("OS-Image", "status.nodeInfo.osImage", UNKNOWN),
            field("Kernel-Version", "status.nodeInfo.kernelVersion", UNKNOWN),
            field("Container-Runtime", "status.nodeInfo.containerRuntimeVersion", UNKNOWN),
        ),
    ),
    "events": (
        Column("Last Seen", _last_seen),
        field("Type", "type"),
        field("Reason", "reason"),
        formatted("Object", "involvedObject", _subject),
        *wide(field("Subobject", "involvedObject.fieldPath"), computed("Source", _source)),
        formatted("Message", "message", lambda message: (message or "").strip()),
        *wide(Column("First Seen", _first_seen), computed("Count", _occurrences), NAME),
    ),
    "namespaces": (NAME, field("Status", "status.phase"), AGE),
    "configmaps": (NAME, counted("Data", "data", "binaryData"), AGE),
    "secrets": (NAME, field("Type", "type"), counted("Data", "data"), AGE),
    "resourcequotas": (NAME, _quota("Request", of_limits=False), _quota("Limit", of_limits=True), AGE),
    "leases.coordination.k8s.io": (NAME, field("Holder", "spec.holderIdentity"), AGE),
    "priorityclasses.scheduling.k8s.io": (
        NAME,
        field("Value", "value", 0, "integer"),
        field("Global-Default", "globalDefault", False, "boolean"),
        AGE,
        field("PreemptionPolicy", "preemptionPolicy"),
    ),
    "runtimeclasses.node.k8s.io": (NAME, field("Handler", "handler"), AGE),
    "deviceclasses.resource.k8s.io": (NAME, AGE),
    "resourceclaims.resource.k8s.io": (NAME, computed("State", _claim_state), AGE),
    "resourceclaimtemplates.resource.k8s.io": (NAME, AGE),
    "resourceslices.resource.k8s.io": (
        NAME,
        field("Node", "spec.nodeName"),
        field("Driver", "spec.driver"),
        field("Pool", "spec.pool.name"),
        AGE,
    ),
}
