"""What an object counts for in a ResourceQuota. As the evaluators of `pkg/quota/v1/evaluator/core`."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeAlias

from schedcore.admission import totals
from schedcore.model import quantity, quotas
from schedcore.model.objects import Obj, annotations_of, condition_of, dig, is_deleting
from schedcore.model.pods import all_containers, is_finished
from schedcore.model.resources import CLAIMS, PODS, SERVICES
from schedcore.model.selectors import Requirement
from schedcore.model.times import parse_timestamp

Usage: TypeAlias = dict[str, str]
"""A quantity for each name that a quota's `hard` may have."""

_DEVICE_CLAIMS = "resourceclaims.resource.k8s.io"
_OF_A_STORAGE_CLASS, _OF_A_DEVICE_CLASS = ".storageclass.storage.k8s.io/", ".deviceclass.resource.k8s.io/devices"
_MOST_DEVICES = 32
_SIDES = ("requests", "limits")
_STANDARD = (*totals.COMPUTE, "ephemeral-storage")
_COUNTED_BY_NAME = ("configmaps", "replicationcontrollers", "resourcequotas", "secrets", CLAIMS.name, SERVICES.name)
_RESOURCE_OF = {
    **{name: name for name in (*_COUNTED_BY_NAME, PODS.name)},
    **{f"{prefix}{name}": PODS.name for prefix in ("", "requests.", "limits.") for name in _STANDARD},
    **dict.fromkeys(("services.loadbalancers", "services.nodeports"), SERVICES.name),
    "requests.storage": CLAIMS.name,
    "count/events": "",
}
_SCOPES: dict[str, Callable[[Requirement, Obj], bool]] = {PODS.name: quotas.pod_is_in, CLAIMS.name: quotas.claim_is_in}


def resource_of(name: str) -> str:
    """The resource, such as `deployments.apps`, whose objects count for a name of `hard`. Empty if there is none."""
    if name in _RESOURCE_OF:
        return _RESOURCE_OF[name]
    if name.startswith("count/"):
        return name.removeprefix("count/")
    if name.endswith((f"{_OF_A_STORAGE_CLASS}{CLAIMS.name}", f"{_OF_A_STORAGE_CLASS}requests.storage")):
        return CLAIMS.name
    if name.endswith(_OF_A_DEVICE_CLASS):
        return _DEVICE_CLAIMS
    is_extended_request = name.startswith("requests.") and _is_extended(name)
    return PODS.name if is_extended_request or name.removeprefix("requests.").startswith(totals.HUGE_PAGES) else ""


def covers(quota: Obj, resource: str, obj: Obj) -> bool:
    """Whether the object is in every scope of the quota. Only pods and claims are in any."""
    return all(resource in _SCOPES and _SCOPES[resource](scope, obj) for scope in quotas.scopes_of(quota))


def usage_of(resource: str, obj: Obj, now: float = 0) -> Usage:
    usage = {f"count/{resource}": "1"} | ({resource: "1"} if resource in _COUNTED_BY_NAME else {})
    if resource == PODS.name:
        return usage if is_finished(obj) or now >= charged_until(obj) else usage | _of_pod(obj)
    return usage | _OTHERS[resource](obj) if resource in _OTHERS else usage


def charged_until(pod: Obj) -> float:
    """A pod that is stuck terminating, as on a lost node, is charged for one more grace period."""
    grace = dig(pod, "metadata", "deletionGracePeriodSeconds")
    if not is_deleting(pod) or grace is None:
        return math.inf
    return parse_timestamp(pod["metadata"]["deletionTimestamp"]) + int(grace)


def unspecified(pod: Obj, limited: Iterable[str]) -> str:
    """Why a quota on CPU or memory refuses a pod whose containers do not state them. Empty if it does not."""
    if any(totals.is_pod_level(name) for side in _SIDES for name in dig(pod, "spec", "resources", side) or ()):
        return ""
    problems = []
    for name in sorted(limited):
        side, _, resource = name.rpartition(".")
        if resource in totals.COMPUTE and side in ("", *_SIDES):
            path = "resources", side or "requests", resource
            if silent := sorted(each["name"] for each in all_containers(pod) if dig(each, *path) is None):
                problems.append(f"{name} for: {','.join(silent)}")
    return f"must specify {'; '.join(problems)}" if problems else ""


def _is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name


def _of_pod(pod: Obj) -> Usage:
    requests, limits = (_pod_total(pod, side) for side in _SIDES)
    usage = {PODS.name: "1"} | {f"limits.{name}": limits[name] for name in _STANDARD if name in limits}
    for name, amount in requests.items():
        if name in _STANDARD or name.startswith(totals.HUGE_PAGES):
            usage[name] = usage[f"requests.{name}"] = amount
        elif _is_extended(name):
            usage[f"requests.{name}"] = amount
    return usage


def _pod_total(pod: Obj, side: str) -> Obj:
    """While a container is being resized, the larger of its old and new size counts."""
    spec, groups = pod["spec"], ("containerStatuses", "initContainerStatuses")
    statuses = {each["name"]: each for group in groups for each in dig(pod, "status", group) or ()}
    is_infeasible = dig(condition_of(pod, "PodResizePending"), "reason") == "Infeasible"

    def as_charged(container: Obj) -> Obj:
        amounts, status = dig(container, "resources", side) or {}, statuses.get(container.get("name"), {})
        if "resources" in status:
            allocated = status.get("allocatedResources", {}) if side == "requests" else {}
            held = totals.larger(status["resources"].get(side, {}), allocated)
            amounts = held if is_infeasible else totals.larger(amounts, held)
        return container | {"resources": {side: amounts}}

    charged = {group: list(map(as_charged, spec.get(group) or ())) for group in ("containers", "initContainers")}
    own = {name: amount for name, amount in (dig(spec, "resources", side) or {}).items() if totals.is_pod_level(name)}
    total, overhead = totals.of_containers(charged, side) | own, spec.get("overhead") or {}
    if side == "limits":  # Overhead gives no limit to a pod that has none.
        overhead = {name: amount for name, amount in overhead.items() if quantity.parse(total.get(name, 0))}
    return totals.added(total, overhead)


def _of_claim(claim: Obj) -> Usage:
    usage = {CLAIMS.name: "1"}
    sizes = (
        dig(claim, "spec", "resources", "requests", "storage"),
        dig(claim, "status", "allocatedResources", "storage"),
    )
    if size := max(filter(None, sizes), key=quantity.parse, default=None):
        is_whole = quantity.parse(size).denominator == 1
        usage["requests.storage"] = size if is_whole else quantity.canonical(quantity.units(size))
    named = annotations_of(claim).get("volume.beta.kubernetes.io/storage-class", dig(claim, "spec", "storageClassName"))
    return usage | {f"{named}{_OF_A_STORAGE_CLASS}{name}": amount for name, amount in usage.items() if named}


def _of_service(service: Obj) -> Usage:
    spec = service["spec"]
    ports = spec.get("ports", ()) if spec.get("type") in ("NodePort", "LoadBalancer") else ()
    if spec.get("allocateLoadBalancerNodePorts") is False:
        ports = [port for port in ports if port.get("nodePort")]
    return {
        "services.loadbalancers": str(int(spec.get("type") == "LoadBalancer")),
        "services.nodeports": str(len(ports)),
    }


def _of_device_claim(claim: Obj) -> Usage:
    """Of the alternatives of one request, the largest of each class counts."""
    total: Counter[str] = Counter()
    for request in dig(claim, "spec", "devices", "requests") or ():
        worst: Counter[str] = Counter()
        for choice in filter(None, (request.get("exactly"), *request.get("firstAvailable", ()))):
            count = _MOST_DEVICES if choice.get("allocationMode") == "All" else choice.get("count", 1)
            worst |= Counter({choice["deviceClassName"]: count})
        total += worst
    return {f"{name}{_OF_A_DEVICE_CLASS}": str(count) for name, count in total.items()}


_OTHERS = {CLAIMS.name: _of_claim, SERVICES.name: _of_service, _DEVICE_CLAIMS: _of_device_claim}
