"""A JobSpec but for its selector, as Jobs and the templates of CronJobs have it. As `pkg/apis/batch/validation`."""

from collections.abc import Iterator

from fakecluster.apiserver.kinds.batch import policies
from fakecluster.apiserver.kinds.pods.templates import default_template, template_warnings, validate_template
from fakecluster.apiserver.kinds.shared import validate_length, validate_prefixed_path
from fakecluster.apiserver.kinds.workload import validate_counts
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_COUNTS = (
    "parallelism",
    "completions",
    "activeDeadlineSeconds",
    "backoffLimit",
    "ttlSecondsAfterFinished",
    "backoffLimitPerIndex",
    "maxFailedIndexes",
)
_MANY, _MAX_IF_MANY = 100_000, 10_000
"""The status lists each index, so a Job with more completions than the first number has the second as limit."""
_LONGEST_MANAGER = 63


def default_job_spec(spec: Obj) -> None:
    default_template(spec["template"])
    policies.default_failure_policy(Field(spec))


def validate_job_spec(spec: Field) -> None:
    validate_counts(spec, *_COUNTS)
    if spec["maxFailedIndexes"].is_set and not spec["backoffLimitPerIndex"].is_set:
        spec["backoffLimitPerIndex"].missing("when maxFailedIndexes is specified")
    if spec["managedBy"].is_set:
        validate_length(spec["managedBy"], _LONGEST_MANAGER)
        validate_prefixed_path(spec["managedBy"])
    if is_indexed(spec.value):
        _validate_indexed(spec)
    else:
        is_known = spec["completionMode"].one_of(["NonIndexed", "Indexed"])
        for name in ("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy") if is_known else ("successPolicy",):
            if spec[name].is_set:
                spec[name].invalid("requires indexed completion mode")
    has_failure_policy = spec["podFailurePolicy"].is_set
    if has_failure_policy:
        policies.validate_failure_policy(spec)
    spec["podReplacementPolicy"].one_of(["Failed"] if has_failure_policy else ["Failed", "TerminatingOrFailed"])
    validate_template(spec["template"])
    _validate_restart_policy(spec["template"]["spec"]["restartPolicy"], has_failure_policy)


def job_spec_warnings(spec: Field) -> Iterator[str]:
    is_large = (spec["completions"].value or 0) > _MANY and (spec["parallelism"].value or 0) > _MAX_IF_MANY
    if is_large and is_indexed(spec.value):
        yield (
            f"{spec.path}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than "
            "10^4, Kubernetes might not be able to track completedIndexes when a big number of indexes fail"
        )
    yield from template_warnings(spec["template"])


def is_indexed(spec: Obj) -> bool:
    return spec.get("completionMode") == "Indexed"


def _validate_indexed(spec: Field) -> None:
    completions, parallelism, most_failed = spec["completions"], spec["parallelism"], spec["maxFailedIndexes"]
    if not completions.is_set:
        completions.missing("when completion mode is Indexed")
    elif most_failed.is_set and most_failed.value > completions.value:
        most_failed.invalid("must be less than or equal to completions")
    parallelism.at_most(_MANY, " when completion mode is Indexed")
    most_failed.at_most(_MANY)
    if (completions.value or 0) > _MANY and spec["backoffLimitPerIndex"].is_set:
        when = f" when completions are above {_MANY} and used with backoff limit per index"
        if not most_failed.is_set:
            most_failed.missing(f"must be specified when completions is above {_MANY}")
        parallelism.at_most(_MAX_IF_MANY, when)
        most_failed.at_most(_MAX_IF_MANY, when)
    if spec["successPolicy"].is_set:
        policies.validate_success_policy(spec)


def _validate_restart_policy(policy: Field, has_failure_policy: bool) -> None:
    if policy.value == "Always":  # It is the default, so most likely nobody chose it.
        policy.missing('valid values: "OnFailure", "Never"')
    elif policy.one_of(["OnFailure", "Never"]) and has_failure_policy and policy.value != "Never":
        policy.invalid('only "Never" is supported when podFailurePolicy is specified')
