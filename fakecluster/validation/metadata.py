"""Rules for the types that all API groups share: metadata, labels and label selectors.

As `k8s.io/apimachinery/pkg/api/validation`.
"""

from fakecluster.validation import names
from fakecluster.validation.field import Field, Grammar, problems_of
from schedcore.model.objects import Obj

ORPHAN, FOREGROUND = "orphan", "foregroundDeletion"
_MAX_ANNOTATION_BYTES = 256 * 2**10


def validate_metadata(metadata: Field, name_rule: Grammar) -> None:
    present = metadata.value or {}
    if "generateName" in present and (prefix := metadata["generateName"]):
        # A prefix may end in a dash, because letters will follow it.
        masked = prefix.value[:-2] + "a" if len(prefix.value) > 1 and prefix.value.endswith("-") else prefix.value
        for problem in problems_of(name_rule, masked):
            prefix.invalid(problem)
    if (name := metadata["name"]).require("name or generateName is required"):
        name.matches(name_rule)
    if "labels" in present:
        validate_labels(metadata["labels"])
    if "annotations" in present:
        validate_annotations(metadata["annotations"])
    if present.get("ownerReferences"):
        _validate_owners(metadata["ownerReferences"])
    if "finalizers" in present and (finalizers := metadata["finalizers"]):
        for finalizer in finalizers.value:
            finalizers.with_value(finalizer).matches(names.qualified_name)
        if {ORPHAN, FOREGROUND} <= set(finalizers.value):
            finalizers.invalid(f"finalizer {ORPHAN} and {FOREGROUND} cannot be both set")


def validate_metadata_update(metadata: Field, old: Obj) -> None:
    if "deletionTimestamp" in old:
        added = sorted(set(metadata["finalizers"].value or ()) - set(old.get("finalizers", ())))
        if added:
            listed = ", ".join(f'"{finalizer}"' for finalizer in added)
            rule = "no new finalizers can be added if the object is being deleted"
            metadata["finalizers"].forbidden(f"{rule}, found new finalizers []string{{{listed}}}")
    for name in ("name", "uid", "deletionTimestamp", "deletionGracePeriodSeconds"):
        metadata[name].immutable(old.get(name))


def validate_labels(labels: Field) -> None:
    for key, value in (labels.value or {}).items():
        labels.with_value(key).matches(names.qualified_name)
        labels.with_value(value).matches(names.label_value)


def validate_annotations(annotations: Field) -> None:
    size = 0
    for key, value in (annotations.value or {}).items():
        for problem in names.qualified_name(key.lower()):
            annotations.invalid(problem, key)
        size += len(key.encode()) + len(value.encode())
    if size > _MAX_ANNOTATION_BYTES:
        annotations.too_long(_MAX_ANNOTATION_BYTES)


def validate_selector(selector: Field) -> bool:
    """Check a LabelSelector, and return whether it is valid."""
    before = len(selector.causes)
    validate_labels(selector["matchLabels"])
    for expression in selector["matchExpressions"]:
        if not validate_operands(expression):
            expression["operator"].invalid("not a valid selector operator")
        validate_label_terms(expression)
    return len(selector.causes) == before


def validate_operands(expression: Field) -> bool:
    """Check that a selector's requirement has values if its operator needs them. False for an unknown operator."""
    operator, values = expression["operator"].value, expression["values"]
    if operator in ("In", "NotIn"):
        values.require("must be specified when `operator` is 'In' or 'NotIn'")
    elif operator in ("Exists", "DoesNotExist") and values:
        values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
    return operator in ("In", "NotIn", "Exists", "DoesNotExist")


def validate_label_terms(expression: Field) -> None:
    expression["key"].matches(names.qualified_name)
    for value in expression["values"]:
        value.matches(names.label_value)


def _validate_owners(owners: Field) -> None:
    controllers = []
    for owner in owners.value:
        reference = owners.with_value(owner)
        if owner["apiVersion"].count("/") > 1 or not owner["apiVersion"].rpartition("/")[2]:
            reference["apiVersion"].invalid("version must not be empty")
        for name in ("kind", "name", "uid"):
            if not owner[name]:
                reference[name].invalid("must not be empty")
        if (owner["apiVersion"], owner["kind"]) == ("v1", "Event"):
            reference.invalid("/v1, Kind=Event is disallowed from being an owner")
        if owner.get("controller"):
            controllers.append(f"{owner['kind']}/{owner['name']}")
    for other in controllers[1:]:
        found = f'Found "true" in references for {controllers[0]} and {other}'
        owners.invalid(f"Only one reference can have Controller set to true. {found}")
