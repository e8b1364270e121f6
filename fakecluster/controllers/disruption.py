"""Keeps the status of each PodDisruptionBudget, which decides whether an eviction is allowed.

As `pkg/controller/disruption`.
"""

from collections.abc import Iterable

from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Controller, Watch, changed, itself, related, until_next
from fakecluster.runtime.edits import save, with_condition, with_fields
from schedcore.kube.api import ApiError, path_of
from schedcore.model import workloads
from schedcore.model.objects import (
    Key,
    Obj,
    controller_of,
    dig,
    has_condition,
    is_deleting,
    key_of,
    name_of,
    reference_to,
    uid_of,
)
from schedcore.model.resources import BUDGETS, DEPLOYMENTS, PODS, REPLICA_SETS, STATEFUL_SETS
from schedcore.model.times import parse_timestamp

_ALLOWED = "DisruptionAllowed"
_DELETION_SECONDS = 120
"""For this long, a pod whose eviction was granted counts as gone."""
_UNMANAGED = (
    "Pods selected by this PodDisruptionBudget (selector: {selector}) were found to be unmanaged. As a result, "
    "the status of the PDB cannot be calculated correctly, which may result in undefined behavior. To account for "
    'these pods please set ".spec.minAvailable" field of the PDB to an integer value.'
)


class _UnknownScale(Exception):
    pass


class DisruptionController(Controller):
    component = "controllermanager"

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._mapper = lookups.RESTMapper(self.api, self.lister)

    def watches(self) -> Iterable[Watch]:
        yield itself(BUDGETS)
        yield related(PODS, lambda pod: map(key_of, lookups.selecting(self.lister, BUDGETS, pod)))
        for resource in (DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS):
            yield changed(resource, lambda workload: workload["spec"]["replicas"], self._budgets_in_namespace)

    def _budgets_in_namespace(self, obj: Obj) -> Iterable[Key]:
        return map(key_of, lookups.in_namespace(self.lister, BUDGETS, key_of(obj).namespace))

    async def reconcile(self, key: Key) -> float | None:
        budget, now = self.lister.get(BUDGETS, key), self.clock.now()
        if budget is None:
            return None
        covered = lookups.selected(self.lister, PODS, budget)
        if not covered:
            await self.recorder.normal(reference_to(budget), "NoPods", "No matching pods found")
        try:
            expected, desired = await self._numbers(budget, covered)
        except _UnknownScale as error:
            message = f"Failed to calculate the number of expected pods: {error}"
            await self.recorder.warning(reference_to(budget), "CalculateExpectedPodCountFailed", message)
            await save(self.api, BUDGETS, budget, _allowing(budget, 0, "SyncFailed", str(error), now), "status")
            return None
        staying = {name_of(pod): pod for pod in covered if not is_deleting(pod)}
        disrupted = {
            name: granted
            for name, granted in budget["status"].get("disruptedPods", {}).items()
            if name in staying and now < _expiry(granted)
        }
        healthy = sum(has_condition(pod, "Ready") for name, pod in staying.items() if name not in disrupted)
        allowed = max(healthy - desired, 0) if expected else 0
        counted = with_fields(
            budget,
            "status",
            observedGeneration=budget["metadata"]["generation"],
            disruptedPods=disrupted or None,
            currentHealthy=healthy,
            desiredHealthy=desired,
            expectedPods=expected,
        )
        reason = "SufficientPods" if allowed else "InsufficientPods"
        await save(self.api, BUDGETS, budget, _allowing(counted, allowed, reason, "", now), "status")
        return until_next(now, map(_expiry, disrupted.values()))

    async def _numbers(self, budget: Obj, covered: list[Obj]) -> tuple[int, int]:
        """How many pods there should be, and how many of them healthy."""
        least, most = budget["spec"].get("minAvailable"), budget["spec"].get("maxUnavailable")
        if most is not None:
            expected = await self._scale(budget, covered)
            return expected, max(expected - workloads.portion(most, expected, round_up=True), 0)
        if isinstance(least, str):
            expected = await self._scale(budget, covered)
            return expected, workloads.portion(least, expected, round_up=True)
        return (0, 0) if least is None else (len(covered), least)

    async def _scale(self, budget: Obj, covered: list[Obj]) -> int:
        """The replicas that the pods' controllers want."""
        if not all(map(controller_of, covered)):
            await self.recorder.warning(
                reference_to(budget), "UnmanagedPods", _UNMANAGED.format(selector=budget["spec"]["selector"])
            )
        one_of_each = {reference["uid"]: pod for pod in covered if (reference := controller_of(pod))}
        scales = [await self._scale_above(pod) for pod in one_of_each.values()]
        return sum(dict(scales).values())

    async def _scale_above(self, obj: Obj) -> tuple[str, int]:
        """The UID and the replicas of the object's controller, or of the Deployment behind it."""
        reference = controller_of(obj) or {}
        resource = await self._mapper.of_reference(reference)
        key = Key(key_of(obj).namespace, reference["name"])
        parent = self.lister.get(resource, key) if resource else None
        if resource is None or parent is None or uid_of(parent) != reference["uid"]:
            raise _UnknownScale(f'found no controllers for pod "{name_of(obj)}"')
        if resource == REPLICA_SETS and dig(controller_of(parent), "kind") == DEPLOYMENTS.kind:
            return await self._scale_above(parent)
        if resource not in (DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS):
            try:
                parent = await self.api.request("GET", path_of(resource, *key, "scale"))
            except ApiError:
                raise _UnknownScale(f"{resource.name} does not implement the scale subresource") from None
        return reference["uid"], parent["spec"].get("replicas", 0)


def _expiry(granted: str | None) -> float:
    return (parse_timestamp(granted) if granted else 0) + _DELETION_SECONDS


def _allowing(budget: Obj, allowed: int, reason: str, message: str, now: float) -> Obj:
    seen = {"observedGeneration": generation} if (generation := budget["status"].get("observedGeneration")) else {}
    updated = with_condition(budget, _ALLOWED, allowed > 0, now, reason=reason, message=message, **seen)
    return with_fields(updated, "status", disruptionsAllowed=allowed)
