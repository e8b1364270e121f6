"""The rules by which a Job fails or succeeds early."""

from itertools import pairwise

from fakecluster.apiserver.kinds.batch import indexes
from fakecluster.validation import names
from fakecluster.validation.field import Field, show

_MAX_RULES, _MAX_PATTERNS, _MAX_EXIT_CODES, _LONGEST_INDEXES = 20, 20, 255, 64 * 2**10


def default_failure_policy(spec: Field) -> None:
    for rule in spec["podFailurePolicy"]["rules"]:
        for pattern in rule["onPodConditions"]:
            pattern.value["status"] = pattern.value["status"] or "True"


def validate_failure_policy(spec: Field) -> None:
    rules = spec["podFailurePolicy"]["rules"]
    _limit(rules, _MAX_RULES)
    pod_spec = spec["template"]["spec"]
    containers = {each["name"].value for group in ("containers", "initContainers") for each in pod_spec[group]}
    for rule in rules:
        action, codes, patterns = rule["action"], rule["onExitCodes"], rule["onPodConditions"]
        _choose(action, "Count", "FailIndex", "FailJob", "Ignore")
        if action.value == "FailIndex" and not spec["backoffLimitPerIndex"].is_set:
            action.invalid("requires the backoffLimitPerIndex to be set")
        if codes.is_set:
            _validate_exit_codes(codes, containers)
        _limit(patterns, _MAX_PATTERNS)
        for pattern in patterns:
            pattern["type"].matches(names.qualified_name)
            _choose(pattern["status"], "False", "True", "Unknown")
        if codes.is_set and patterns:
            rule.invalid_unquoted("specifying both OnExitCodes and OnPodConditions is not supported")
        elif not codes.is_set and not patterns:
            rule.invalid_unquoted("specifying one of OnExitCodes and OnPodConditions is required")


def validate_success_policy(spec: Field) -> None:
    rules = spec["successPolicy"]["rules"]
    rules.require("at least one rules must be specified when the successPolicy is specified")
    _limit(rules, _MAX_RULES)
    completions = spec["completions"].value or 0
    for rule in rules:
        count, listed = rule["succeededCount"], rule["succeededIndexes"]
        if not count.is_set and not listed.is_set:
            rule.missing("at least one of succeededCount or succeededIndexes must be specified")
        total = _count_indexes(listed, completions)
        if not count.is_set:
            continue
        count.at_least(0)
        if count.value > completions:
            count.invalid(f"must be less than or equal to {completions} (the number of specified completions)")
        if listed.is_set and count.value > total:
            count.invalid(
                f"must be less than or equal to {total} (the number of indexes in the specified succeededIndexes field)"
            )


def _count_indexes(listed: Field, completions: int) -> int:
    text = listed.value or ""
    if len(text) > _LONGEST_INDEXES:
        listed.too_long(_LONGEST_INDEXES)
    try:
        return sum(map(len, indexes.parse(text, completions)))
    except ValueError as error:
        listed.invalid(f"error parsing succeededIndexes: {error}")
        return 0


def _validate_exit_codes(requirement: Field, containers: set[str]) -> None:
    operator, container, codes = requirement["operator"], requirement["containerName"], requirement["values"]
    _choose(operator, "In", "NotIn")
    if container.is_set and container.value not in containers:
        container.invalid("must be one of the container or initContainer names in the pod template")
    if not codes:
        codes.invalid("at least one value is required", [])
    _limit(codes, _MAX_EXIT_CODES)
    seen: set[int] = set()
    for code in codes:
        if operator.value == "In" and code.value == 0:
            code.invalid("must not be 0 for the In operator")
        code.unique_in(seen)
    if any(earlier > later for earlier, later in pairwise(codes.value or ())):
        codes.invalid("must be ordered")


def _choose(field: Field, *allowed: str) -> None:
    if field.require(f"valid values: [{' '.join(map(show, allowed))}]"):
        field.one_of(allowed)


def _limit(items: Field, most: int) -> None:
    if len(items.value or ()) > most:
        items.too_many(most)
