"""Sums up the members' reports: in the binding's condition, and in the status of the hub's workload.

As `aggregatestatus.go` of Karmada's `pkg/resourceinterpreter/default/native`.
"""

from collections.abc import Iterable

from fakecluster.karmada.bindings import Spec, readable_spec, reports_of, resource_at, status_of
from fakecluster.karmada.policies import is_claimed
from fakecluster.karmada.view import Reference, TemplateController, template_keys
from fakecluster.karmada.workloads import workload_of
from fakecluster.runtime.controller import Watch, related
from fakecluster.runtime.edits import save, with_condition, with_counts, with_fields
from schedcore.model.objects import Key, Obj, dig, has_condition, name_of
from schedcore.model.resources import CLUSTERS, JOBS

_APPLIED = {
    True: {"reason": "FullyAppliedSuccess", "message": "All works have been successfully applied"},
    False: {
        "reason": "FullyAppliedFailed",
        "message": "Failed to apply all works, see status.aggregatedStatus for details",
    },
}


class Aggregation(TemplateController):
    def watches(self) -> Iterable[Watch]:
        def on_cluster(old: Obj | None, new: Obj | None) -> list[Key]:
            left = self._view.bindings_in(name_of(old)) if old and not new else ()
            return [key for binding in left for key in template_keys(binding)]

        return Watch(CLUSTERS, on_cluster), *(related(each, template_keys) for each in self._view.binding_resources)

    async def reconcile(self, key: Key) -> None:
        binding = next(iter(self._view.bindings_of(key)), None)
        spec, status = readable_spec(binding), binding and status_of(binding)
        if not (binding and spec and status):
            return
        reports = {name: each for name, each in reports_of(binding).items() if name in self._view.clusters}
        is_decided = bool(spec.targets) or status.is_scheduled
        summed = binding
        if len(reports) < len(reports_of(binding)):
            summed = with_fields(summed, "status", aggregatedStatus=list(reports.values()))
        if is_claimed(binding) and status.conditions:
            applied = bool(spec.targets) and all(dig(reports, name, "applied") is True for name in spec.targets)
            summed = with_condition(summed, "FullyApplied", applied, self.clock.now(), **_APPLIED[applied])
        await save(self.api, resource_at(key), binding, summed, "status")
        resource, template = self._templates.get(Reference.at(key))
        if resource and template and (workload := workload_of(template)):
            totals = {field: sum(_number(each, field) for each in reports.values()) for field in workload.counts}
            changed = {field: total for field, total in totals.items() if total != template["status"].get(field, 0)}
            summed = with_counts(template, **changed)
            if resource == JOBS:
                summed = template if _has_ended(template) else self._job_outcome(summed, spec, reports)
            elif is_decided and all(_is_current(reports.get(name), template) for name in spec.targets):
                summed = with_counts(summed, observedGeneration=template["metadata"]["generation"])
            await save(self.api, resource, template, summed, "status")

    def _job_outcome(self, job: Obj, spec: Spec, reports: dict[str, Obj]) -> Obj:
        """The hub's Job ends when all of its copies have."""
        parts = {name: reports.get(name, {}) for name in sorted(spec.targets)}
        starts, ends = ([dig(each, "status", f) for each in parts.values()] for f in ("startTime", "completionTime"))
        if not parts or not all(starts):
            return job
        job = with_fields(job, "status", startTime=job["status"].get("startTime") or min(starts))
        if not all(map(_has_ended, parts.values())) or job["status"].get("active"):
            return job
        if failed := [name for name, each in parts.items() if has_condition(each, "Failed")]:
            kinds, reason = ("FailureTarget", "Failed"), "JobFailed"
            message = f"Job executed failed in member clusters {','.join(failed)}"
        else:
            kinds, reason, message = ("SuccessCriteriaMet", "Complete"), "Completed", "Job completed"
            job = with_fields(job, "status", completionTime=max(ends))
        for kind in kinds:
            job = with_condition(job, kind, True, self.clock.now(), reason=reason, message=message)
        return job


def _number(report: Obj | None, field: str) -> int:
    value = dig(report, "status", field)
    return value if type(value) is int else 0


def _is_current(report: Obj | None, template: Obj) -> bool:
    """Whether the member's counts are about the template as it is now."""
    has_template = _number(report, "resourceTemplateGeneration") >= template["metadata"]["generation"]
    return bool(has_template) and _number(report, "observedGeneration") >= _number(report, "generation")


def _has_ended(job: Obj) -> bool:
    return has_condition(job, "Complete") or has_condition(job, "Failed")
