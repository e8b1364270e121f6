"""A container's environment."""

from collections.abc import Iterator

from fakecluster.apiserver.kinds.pods.validation import downward
from fakecluster.apiserver.kinds.pods.validation.common import Rules, check_present
from fakecluster.validation import names
from fakecluster.validation.field import Field

_ONLY_ONE = "may not have more than one field specified at a time"


def validate_env(variables: Field) -> None:
    for variable in variables:
        if variable["name"].require():
            variable["name"].matches(_variable_name)
        if "valueFrom" in variable.value:
            _validate_source(variable["valueFrom"], has_value="value" in variable.value)


def validate_env_from(sources: Field) -> None:
    for source in sources:
        if source["prefix"]:
            source["prefix"].matches(_variable_name)
        references = [source[name] for name in ("configMapRef", "secretRef") if name in source.value]
        for reference in references:
            if reference["name"].require():
                _validate_as_prefix(reference["name"])
        if not references:
            sources.invalid("must specify one of: `configMapRef` or `secretRef`", "")
        elif len(references) > 1:
            sources.invalid(_ONLY_ONE, "")


def _variable_name(text: str) -> Iterator[str]:
    if not (text.isascii() and text.isprintable()) or "=" in text:
        yield "a valid environment variable name must consist only of printable ASCII characters other than '='"


def _validate_as_prefix(name: Field) -> None:
    """Kubernetes checks these names as it does a `generateName`, and so lets a last dash pass."""
    text = name.value
    for problem in names.subdomain(text[:-2] + "a" if len(text) > 1 and text.endswith("-") else text):
        name.invalid(problem)


def _validate_key_reference(reference: Field) -> None:
    reference["name"].matches(names.subdomain)
    if reference["key"].require():
        reference["key"].matches(names.config_key)


_SOURCES: Rules = {
    "fieldRef": lambda reference: downward.validate_field_reference(reference, downward.FOR_VARIABLES),
    "resourceFieldRef": downward.validate_resource_reference,
    "configMapKeyRef": _validate_key_reference,
    "secretKeyRef": _validate_key_reference,
}


def _validate_source(source: Field, has_value: bool) -> None:
    check_present(source, _SOURCES)
    if not source:
        source.invalid("must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`", "")
    elif has_value:
        source.invalid("may not be specified when `value` is not empty", "")
    elif len(source.value) > 1:
        source.invalid(_ONLY_ONE, "")
