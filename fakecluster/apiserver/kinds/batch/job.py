"""Jobs: their defaults, the selector that the server makes for them, and what may change.

As `pkg/registry/batch/job`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.batch.spec import default_job_spec, is_indexed, job_spec_warnings, validate_job_spec
from fakecluster.apiserver.kinds.batch.status import validate_job_status
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.apiserver.kinds.workload import Workload, validate_selected
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from schedcore.model.objects import Obj, labels_of, name_of, uid_of
from schedcore.model.selectors import matches_labels

_UID_LABEL = "batch.kubernetes.io/controller-uid"
_NO_LIMIT = 2**31 - 1
_IMMUTABLE = ("selector", "completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy")
_SCHEDULING_DIRECTIVES = ("nodeSelector", "tolerations", "schedulingGates")


class Job(Workload):
    selectable: Mapping[str, str] = {"status.successful": "0"}
    unselectable = 'field label "{}" not supported for Job'
    default_propagation = "Orphan"
    default_propagation_warnings = (
        "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them "
        "or set propagationPolicy=Orphan to suppress this warning",
    )

    def default(self, obj: Obj) -> None:
        spec = obj["spec"]
        if "parallelism" not in spec:
            fill(spec, completions=1, parallelism=1)
        fill(spec, suspend=False, manualSelector=False)
        spec.setdefault("completionMode", "NonIndexed")
        spec.setdefault("backoffLimit", _NO_LIMIT if "backoffLimitPerIndex" in spec else 6)
        spec.setdefault("podReplacementPolicy", "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed")
        default_job_spec(spec)
        _default_labels(obj)

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        super().prepare_for_create(obj, attributes)
        spec = obj["spec"]
        if spec["manualSelector"]:
            return
        labels = spec["template"]["metadata"].setdefault("labels", {})
        labels |= _generated_labels(obj) | labels
        spec.setdefault("selector", {}).setdefault("matchLabels", {}).setdefault(_UID_LABEL, uid_of(obj))

    def default_on_read(self, obj: Obj, old: Obj | None) -> None:
        _default_labels(obj)  # The real server applies its defaults again to what it reads back from storage.

    def validate(self, obj: Field, old: Obj | None = None) -> None:
        spec = obj["spec"]
        validate_job_spec(spec)
        selector = spec["selector"]
        if not selector.is_set:
            selector.missing()
        if is_sound := validate_selector(selector):
            validate_selected(spec["template"], selector.value)
        if selector.is_set and not spec["manualSelector"]:
            _validate_generated(obj, is_sound, old)
        if is_indexed(spec.value) and (spec["completions"].value or 0) > 0:
            name = obj["metadata"]["name"].with_value(name_of(obj.value))
            hostname = f"{name.value}-{spec['completions'].value - 1}"
            if not names.allows(names.label, hostname):
                name.invalid(f"will not able to create pod with invalid DNS label: {hostname}")

    def validate_change(self, obj: Field, old: Obj) -> None:
        self.validate(obj, old)
        spec, before = obj["spec"], old["spec"]
        for name in _IMMUTABLE:
            if spec[name].value != before.get(name):
                spec[name].invalid("field is immutable")
        _validate_completions_change(spec, before)
        is_held_back = before["suspend"] and "startTime" not in old["status"]
        if not is_held_back or _immutable_part(spec["template"].value) != _immutable_part(before["template"]):
            spec["template"].immutable(before["template"])

    def validate_status(self, status: Field, old: Obj) -> None:
        validate_job_status(status, old)

    def spec_warnings(self, spec: Field) -> Iterator[str]:
        return job_spec_warnings(spec)

    def field_value(self, obj: Obj, field: str) -> Any:
        return super().field_value(obj, "status.succeeded" if field == "status.successful" else field)


def _default_labels(job: Obj) -> None:
    """A Job without labels shares its template's label map, as in Go, and so gets the generated labels too."""
    if labels := labels_of(job["spec"]["template"]):
        job["metadata"].setdefault("labels", labels)


def _generated_labels(job: Obj) -> dict[str, str]:
    name, uid = name_of(job), uid_of(job)
    return {"controller-uid": uid, "job-name": name, _UID_LABEL: uid, "batch.kubernetes.io/job-name": name}


def _validate_generated(job: Field, is_selector_sound: bool, old: Obj | None) -> None:
    expected, selector = _generated_labels(job.value), job["spec"]["selector"]
    labels = job["spec"]["template"]["metadata"]["labels"]
    for key, value in expected.items():
        if "/" in key and old and _UID_LABEL not in labels_of(old["spec"]["template"]):  # Older Jobs stay valid.
            continue
        label = labels.key(key)
        if not label.is_set:
            label.missing(f"must be '{value}'")
        elif label.value != value:
            label.invalid(f"must be '{value}'", labels.value)
    if is_selector_sound and not matches_labels(selector.value, expected):
        selector.invalid("`selector` not auto-generated")


def _validate_completions_change(spec: Field, before: Obj) -> None:
    completions = spec["completions"]
    if not is_indexed(spec.value):
        completions.immutable(before.get("completions"))
    elif completions.value not in (None, before.get("completions"), spec["parallelism"].value):
        completions.invalid("can only be modified in tandem with spec.parallelism")


def _immutable_part(template: Obj) -> tuple[Obj, Obj, Obj]:
    """The part of the template that is immutable even in a suspended Job. The scheduling directives are not."""
    return (
        _without(template["metadata"], "labels", "annotations"),
        _without(template["spec"], "affinity", *_SCHEDULING_DIRECTIVES),
        _without(template["spec"].get("affinity", {}), "nodeAffinity"),
    )


def _without(fields: Obj, *left_out: str) -> Obj:
    return {name: value for name, value in fields.items() if name not in left_out}
