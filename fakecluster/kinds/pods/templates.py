"""What every kind with a pod template does with it."""

from collections.abc import Iterable

from fakecluster.kinds.pods import podspec
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_annotations, validate_labels
from schedcore.model.objects import Obj


def default_template(template: Obj) -> None:
    podspec.default(template["spec"])


def validate_template(template: Field) -> None:
    validate_labels(template["labels"].holding(template["metadata"]["labels"].value))
    validate_annotations(template["annotations"].holding(template["metadata"]["annotations"].value))
    template.causes.extend(podspec.validate(template["spec"].value, template["spec"].path))


def template_warnings(template: Field) -> Iterable[str]:
    return ()
