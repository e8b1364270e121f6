"""Keeps the status of each PodDisruptionBudget, which decides whether an eviction is allowed.

As `pkg/controller/disruption`.
"""

from collections.abc import Iterable, Iterator

from fakecluster.controllers.owned_pods import Groups
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Controller, Watch, changed, until_next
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


class _Covered:
    """The pods that a budget selects, kept current one change at a time."""

    def __init__(self, pods: Iterable[Obj]) -> None:
        self.groups: Groups[str] = Groups()
        self.controllers: dict[str, Obj] = {}
        """The references to the pods' controllers, by UID. That of a controller with no pod left may linger."""
        for pod in pods:
            self.observe(name_of(pod), pod)

    def observe(self, name: str, pod: Obj | None) -> None:
        groups = []
        if pod:
            reference = controller_of(pod)
            groups.append(reference["uid"] if reference else "unmanaged")
            self.controllers |= {reference["uid"]: reference} if reference else {}
            if not is_deleting(pod):
                groups += ["staying", "ready"] if has_condition(pod, "Ready") else ["staying"]
        self.groups.put(name, groups)


class DisruptionController(Controller):
    component = "controllermanager"

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._mapper = lookups.RESTMapper(self.api, self.lister)
        self._covered: dict[Key, _Covered] = {}

    def watches(self) -> Iterable[Watch]:
        yield Watch(BUDGETS, self._on_budget)
        yield Watch(PODS, self._on_pod, is_pure=True)
        for resource in (DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS):
            yield changed(resource, lambda workload: workload["spec"]["replicas"], self._budgets_in_namespace)

    def _on_pod(self, old: Obj | None, new: Obj | None) -> Iterator[Key]:
        namespace, name = key_of(new or old or {})
        for budget in lookups.in_namespace(self.lister, BUDGETS, namespace):
            selected = new if new and lookups.selects(budget, new) else None
            if selected or (old and lookups.selects(budget, old)):
                if key_of(budget) in self._covered:
                    self._covered[key_of(budget)].observe(name, selected)
                yield key_of(budget)

    def _on_budget(self, old: Obj | None, new: Obj | None) -> list[Key]:
        key = key_of(new or old or {})
        if not (old and new and old["spec"].get("selector") == new["spec"].get("selector")):
            self._covered.pop(key, None)
        return [key]

    def _budgets_in_namespace(self, obj: Obj) -> Iterable[Key]:
        return map(key_of, lookups.in_namespace(self.lister, BUDGETS, key_of(obj).namespace))

    async def reconcile(self, key: Key) -> float | None:
        budget, now = self.lister.get(BUDGETS, key), self.clock.now()
        if budget is None:
            return None
        if key not in self._covered:
            self._covered[key] = _Covered(lookups.selected(self.lister, PODS, budget))
        covered = self._covered[key]
        if not covered.groups:
            await self.recorder.normal(reference_to(budget), "NoPods", "No matching pods found")
        try:
            expected, desired = await self._numbers(budget, covered)
        except _UnknownScale as error:
            message = f"Failed to calculate the number of expected pods: {error}"
            await self.recorder.warning(reference_to(budget), "CalculateExpectedPodCountFailed", message)
            await save(self.api, BUDGETS, budget, _allowing(budget, 0, "SyncFailed", str(error), now), "status")
            return None
        staying, ready = covered.groups["staying"], covered.groups["ready"]
        disrupted = {
            name: granted
            for name, granted in budget["status"].get("disruptedPods", {}).items()
            if name in staying and now < _expiry(granted)
        }
        healthy = len(ready) - sum(name in ready for name in disrupted)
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

    async def _numbers(self, budget: Obj, covered: _Covered) -> tuple[int, int]:
        """How many pods there should be, and how many of them healthy."""
        least, most = budget["spec"].get("minAvailable"), budget["spec"].get("maxUnavailable")
        if most is not None:
            expected = await self._scale(budget, covered)
            return expected, max(expected - workloads.portion(most, expected, round_up=True), 0)
        if isinstance(least, str):
            expected = await self._scale(budget, covered)
            return expected, workloads.portion(least, expected, round_up=True)
        return (0, 0) if least is None else (len(covered.groups), least)

    async def _scale(self, budget: Obj, covered: _Covered) -> int:
        """The replicas that the pods' controllers want."""
        if covered.groups["unmanaged"]:
            await self.recorder.warning(
                reference_to(budget), "UnmanagedPods", _UNMANAGED.format(selector=budget["spec"]["selector"])
            )
        covered.controllers = {uid: each for uid, each in covered.controllers.items() if covered.groups[uid]}
        dependents = [(each, next(iter(covered.groups[uid]))) for uid, each in covered.controllers.items()]
        scales = [await self._scale_of(each, Key(key_of(budget).namespace, name)) for each, name in dependents]
        return sum(dict(scales).values())

    async def _scale_of(self, reference: Obj, dependent: Key) -> tuple[str, int]:
        """The UID and the replicas of a controller, or of the Deployment behind it."""
        resource = await self._mapper.of_reference(reference)
        key = Key(dependent.namespace, reference["name"])
        parent = self.lister.get(resource, key) if resource else None
        if resource is None or parent is None or uid_of(parent) != reference["uid"]:
            raise _UnknownScale(f'found no controllers for pod "{dependent.name}"')
        if resource == REPLICA_SETS and dig(controller_of(parent), "kind") == DEPLOYMENTS.kind:
            return await self._scale_of(controller_of(parent) or {}, key)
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
