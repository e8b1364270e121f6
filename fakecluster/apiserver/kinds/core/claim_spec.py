"""The spec of a claim, which pods and StatefulSets also hold as a template."""

from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from fakecluster.validation.resource_lists import round_up
from schedcore.model import quantity
from schedcore.model.objects import Obj

VOLUME_MODES = ("Block", "Filesystem")
_ONE_POD = "ReadWriteOncePod"
_ACCESS_MODES = ("ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", _ONE_POD)


def default_claim_spec(spec: Obj) -> None:
    spec.setdefault("volumeMode", "Filesystem")
    round_up(*spec["resources"].values())


def validate_claim_spec(spec: Field) -> None:
    spec["accessModes"].require("at least 1 access mode is required")
    validate_access_modes(spec["accessModes"])
    validate_selector(spec["selector"])
    size = spec["resources"].key("storage").with_value(spec["resources"]["requests"]["storage"].value)
    if size.require():
        validate_size(size)
    for name in ("storageClassName", "volumeAttributesClassName"):
        if spec[name]:
            spec[name].matches(names.subdomain)
    spec["volumeMode"].one_of(VOLUME_MODES)
    _validate_sources(spec)


def validate_access_modes(modes: Field) -> None:
    asked = modes.value or ()
    known = {mode for mode in asked if modes.with_value(mode).one_of(_ACCESS_MODES)}
    if _ONE_POD in known and len(known) > 1:
        modes.forbidden(f"may not use {_ONE_POD} with other access modes")


def validate_size(size: Field) -> None:
    if quantity.parse(size.value) <= 0:
        size.invalid("must be greater than zero")


def _validate_sources(spec: Field) -> None:
    source, reference = spec["dataSource"], spec["dataSourceRef"]
    for each in filter(None, (source, reference)):
        each["name"].require()
        each["kind"].require()
        if each["apiGroup"]:
            each["apiGroup"].matches(names.subdomain)
        elif each["kind"].value != "PersistentVolumeClaim":
            each.invalid("must be 'PersistentVolumeClaim' when referencing the default apiGroup", each["kind"].value)
    if reference["namespace"]:
        reference["namespace"].matches(names.label)
        if source:
            spec.invalid("may not be specified when dataSourceRef.namespace is specified", {})
    elif source and reference and any(source[n].value != reference[n].value for n in ("apiGroup", "kind", "name")):
        spec.invalid("must match dataSourceRef", {})
