"""What the kinds that make pods from a template have in common. As `pkg/apis/apps/validation`."""

from collections.abc import Iterable, Iterator
from typing import Any

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.pods.templates import prepare_template, template_warnings, validate_template
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from schedcore.model.objects import Obj, name_of
from schedcore.model.selectors import matches_labels


class Workload(Strategy):
    warns_about_name = True
    """Whether a new object whose name is no DNS label draws a warning."""

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        self.drop_disabled_fields(obj["spec"])

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        if not attributes.subresource:
            self.drop_disabled_fields(obj["spec"])

    def drop_disabled_fields(self, spec: Obj) -> None:
        """Remove the fields of the features that are off by default."""
        if "template" in spec:
            prepare_template(spec["template"])

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"]

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource == "status":
            self.validate_status(obj["status"], old)
        else:
            self.validate_change(obj, old)

    def validate_change(self, obj: Field, old: Obj) -> None:
        self.validate(obj)
        obj["spec"]["selector"].immutable(old["spec"].get("selector"))

    def validate_status(self, status: Field, old: Obj) -> None:
        """The `status` subresource leaves the spec alone, so `old` has the present one."""

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if old is None and self.warns_about_name and (problems := " ".join(names.label(name_of(obj)))):
            risk = "this is used in Pod names and hostnames, which can result in surprising behavior"
            yield f"metadata.name: {risk}; a DNS label is recommended: [{problems}]"
        if old is None or obj["metadata"]["generation"] != old["metadata"]["generation"]:
            yield from self.spec_warnings(Field(obj)["spec"])

    def spec_warnings(self, spec: Field) -> Iterator[str]:
        yield from template_warnings(spec["template"])


def validate_counts(parent: Field, *counts: str) -> None:
    for name in counts:
        parent[name].at_least(0)


def validate_ceiling(status: Field, ceiling: str, *counts: str, title: str = "") -> None:
    """No count may exceed the one named `ceiling`."""
    for name in counts:
        count = status[name].value or 0
        if count > (status[ceiling].value or 0):
            status[name].invalid(f"cannot be greater than {title or f'status.{ceiling}'}", count)


def validate_replica_counts(status: Field, *own_counts: str) -> None:
    """`own_counts` are the parts of `replicas` that a kind counts besides the ready and the available."""
    parts = ("readyReplicas", "availableReplicas", *own_counts)
    validate_counts(status, "observedGeneration", "replicas", *parts)
    validate_ceiling(status, "replicas", *parts)
    validate_ceiling(status, "readyReplicas", "availableReplicas", title="readyReplicas")


def validate_collision_count(status: Field, old: Obj) -> None:
    count, before = status["collisionCount"], old["status"].get("collisionCount")
    count.at_least(0)
    if before is not None and (count.value is None or count.value < before):
        count.invalid("cannot be decremented", count.value or 0)


def validate_own_selector(selector: Field, noun: str) -> bool:
    """Check a selector that is required and may not be empty. Returns whether it can be evaluated."""
    if not selector.is_set:
        selector.missing()
    elif not selector:
        selector.invalid(f"empty selector is invalid for {noun}")
    return validate_selector(selector)


def validate_selected(template: Field, selector: Obj | None) -> None:
    labels = template["metadata"]["labels"]
    if not matches_labels(selector, labels.value or {}):
        labels.invalid("`selector` does not match template `labels`")


def validate_long_running_template(template: Field, kind: str) -> None:
    validate_template(template)
    validate_long_running(template["spec"], kind)


def validate_long_running(pod_spec: Field, kind: str) -> None:
    """Check the pod spec of a workload whose pods are meant to run indefinitely."""
    pod_spec["restartPolicy"].one_of(["Always"])
    if pod_spec["activeDeadlineSeconds"].is_set:
        pod_spec["activeDeadlineSeconds"].forbidden(f"activeDeadlineSeconds in {kind} is not Supported")
