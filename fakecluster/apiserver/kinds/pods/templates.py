"""What every kind with a pod template does with it, and the PodTemplate kind, which does no more."""

from collections.abc import Iterable
from typing import Any

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.pods import feature_gates
from fakecluster.apiserver.kinds.pods.defaults import default_template
from fakecluster.apiserver.kinds.pods.validation import annotations
from fakecluster.apiserver.kinds.pods.validation.spec import validate_spec
from fakecluster.apiserver.kinds.pods.warnings import template_warnings
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_annotations, validate_labels
from schedcore.model.objects import Obj

__all__ = ["PodTemplate", "default_template", "prepare_template", "template_warnings", "validate_template"]


def prepare_template(template: Obj) -> None:
    feature_gates.drop_from_spec(template["spec"])


def validate_template(template: Field) -> None:
    spec = template["spec"]
    metadata = template.with_value(template.value["metadata"])  # Kubernetes leaves `metadata` out of these paths.
    validate_labels(metadata["labels"])
    if noted := metadata["annotations"]:
        validate_annotations(noted)
        annotations.validate_pod_annotations(noted, spec.value)
        annotations.validate_profiles_agree(noted.value, spec)
    validate_spec(spec, {})
    if "ephemeralContainers" in spec.value:
        spec["ephemeralContainers"].forbidden("ephemeral containers not allowed in pod template")


class PodTemplate(Strategy):
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        default_template(obj["template"])

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        prepare_template(obj["template"])

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        prepare_template(obj["template"])

    def validate(self, obj: Field) -> None:
        validate_template(obj["template"])

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        return template_warnings(Field(obj)["template"]) if old is None or old["template"] != obj["template"] else ()

    def generation_basis(self, obj: Obj) -> Any:
        return obj["template"]
