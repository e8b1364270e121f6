"""The `eviction` subresource: a delete that asks the pod's disruption budget first.

As `pkg/registry/core/pod/storage/eviction.go`.
"""

from dataclasses import replace

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.endpoints import deletes, options
from fakecluster.apiserver.kinds.conditions import set_condition
from fakecluster.apiserver.registry.generic import Registry, until_committed
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.apiserver.storage.store import Conflict
from schedcore.kube.api import ApiError
from schedcore.model import selectors
from schedcore.model.objects import Obj, has_condition, is_deleting, key_of, labels_of, name_of, uid_of
from schedcore.model.resources import BUDGETS

_VIOLATION = "Cannot evict pod as it would violate the pod's disruption budget."
_MAX_DISRUPTED = 2000


async def evict(registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)
    raw = decoding.document(request.raw)
    if raw.get("apiVersion") == "policy/v1beta1":  # Still taken, though no longer served.
        raw["apiVersion"] = "policy/v1"
    eviction = decoding.other_object(request, "policy/v1", "Eviction", raw)
    decoding.check_namespace(request.key.namespace, eviction["metadata"])
    attributes = registry.attributes(request, "CREATE", eviction)
    await registry.admission.mutate(attributes)
    eviction = attributes.obj
    if name_of(eviction) != request.key.name:
        raise errors.bad_request("name in URL does not match name in Eviction object")
    delete_options = eviction.get("deleteOptions", {}) | ({"dryRun": ["All"]} if "dryRun" in request.query else {})
    options.check_delete(delete_options)
    await registry.admission.validate(attributes)
    request = replace(request, subresource="", is_dry_run="dryRun" in delete_options)
    uid = await until_committed(
        lambda: _check_and_decrement(registry, request, delete_options.get("preconditions", {}), attributes)
    )
    # The pod may have changed while the budget was written. Nothing waits from here on.
    record = registry.get(request)
    pod = record.load()
    deletes.check_preconditions(request, pod, {"uid": uid})
    why = {"reason": "EvictionByEvictionAPI", "message": "Eviction API: evicting"}
    set_condition(pod, "DisruptionTarget", attributes.now, lastProbeTime=None, **why)
    registry.write(request, pod, record.load())
    record = registry.get(request)
    await deletes.delete_stored(registry, request, record.load(), record.load(), delete_options, attributes)
    return request.success(201, code=201)


async def _check_and_decrement(
    registry: Registry, request: RoutedRequest, preconditions: Obj, attributes: Attributes
) -> str:
    """Take a disruption from the pod's budget, if it needs one. Returns the UID of the pod that may go."""
    pod = registry.get(request).load()
    deletes.check_preconditions(request, pod, preconditions)
    if (budget := _budget_to_decrement(registry, pod)) and not request.is_dry_run:
        await _decrement(registry, budget, pod, attributes.now)
    return uid_of(pod)


def _budget_to_decrement(registry: Registry, pod: Obj) -> Obj | None:
    """The budget that the eviction counts against, or None if it counts against none. Raises ApiError to refuse."""
    if is_deleting(pod) or pod["status"].get("phase") in ("Pending", "Succeeded", "Failed"):
        return None
    budgets = [
        budget
        for budget in registry.lister.all(BUDGETS)
        if key_of(budget).namespace == key_of(pod).namespace
        and selectors.matches_labels(budget["spec"].get("selector"), labels_of(pod))
    ]
    if len(budgets) > 1:
        why = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."
        raise ApiError(500, "", why)
    if not budgets:
        return None
    (budget,) = budgets
    name, status = name_of(budget), budget["status"]
    is_healthy = status["currentHealthy"] >= status["desiredHealthy"] > 0
    if not has_condition(pod, "Ready") and (
        is_healthy or budget["spec"].get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
    ):
        return None
    if status.get("observedGeneration", 0) < budget["metadata"]["generation"]:
        raise _violation(f"The disruption budget {name} is still being processed by the server.", retryAfterSeconds=10)
    if len(status.get("disruptedPods", ())) > _MAX_DISRUPTED:
        raise errors.forbidden(
            BUDGETS, name, "DisruptedPods map too big - too many evictions not confirmed by PDB controller"
        )
    if status["disruptionsAllowed"] <= 0:
        needs = f"needs {status['desiredHealthy']} healthy pods and has {status['currentHealthy']} currently"
        raise _violation(f"The disruption budget {name} {needs}")
    return budget


def _violation(why: str, **details: int) -> ApiError:
    return ApiError(
        429, "TooManyRequests", _VIOLATION, {"causes": [{"reason": "DisruptionBudget", "message": why}], **details}
    )


async def _decrement(registry: Registry, budget: Obj, pod: Obj, now: str) -> None:
    status = budget["status"]
    status["disruptionsAllowed"] -= 1
    status.setdefault("disruptedPods", {})[name_of(pod)] = now
    if not status["disruptionsAllowed"]:
        spent = {"status": "False", "reason": "InsufficientPods", "message": ""}
        set_condition(budget, "DisruptionAllowed", now, observedGeneration=status["observedGeneration"], **spent)
    try:
        await registry.loopback.update(BUDGETS, budget, "status")
    except ApiError as error:
        if error.is_stale:
            raise Conflict(None) from None
        raise
