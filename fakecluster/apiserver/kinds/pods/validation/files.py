"""The volumes whose files come from the API: secrets, config maps, the downward API, and projections of them."""

from collections.abc import Iterator

from fakecluster.apiserver.kinds.pods.validation import downward
from fakecluster.apiserver.kinds.pods.validation.common import descending_path
from fakecluster.validation.field import Field

_PROJECTIONS = ("secret", "configMap", "downwardAPI", "serviceAccountToken")


def validate_keyed(source: Field, name_field: str) -> None:
    """A secret or a config map."""
    source[name_field].require()
    _validate_mode(source["defaultMode"])
    for item in source["items"]:
        item["key"].require()
        _validate_file(item)


def validate_downward(source: Field) -> None:
    _validate_mode(source["defaultMode"])
    for item in source["items"].value or ():
        file = source.with_value(item)  # Kubernetes leaves `items[i]` out of the path.
        _validate_file(file)
        if "fieldRef" in item:
            downward.validate_field_reference(file["fieldRef"], downward.FOR_FILES)
            if "resourceFieldRef" in item:
                file.invalid("fieldRef and resourceFieldRef can not be specified simultaneously", "resource")
        elif "resourceFieldRef" in item:
            downward.validate_resource_reference(file["resourceFieldRef"], needs_container=True)
        else:
            file.missing("one of fieldRef and resourceFieldRef is required")


def validate_projected(volume: Field) -> None:
    _validate_mode(volume["defaultMode"])
    paths: set[str] = set()
    for source in volume["sources"]:
        present = [name for name in _PROJECTIONS if name in source.value]
        for name in present:
            projection = source[name]
            if name == "serviceAccountToken":
                _validate_token(projection, volume)
            elif name == "downwardAPI":
                validate_downward(projection)
            else:
                validate_keyed(projection, "name")
            for path in filter(None, (item["path"] for item in projection.value.get("items", ()))):
                if path in paths:
                    blamed = path if name == "downwardAPI" else projection.value.get("name", "")
                    volume.invalid("conflicting duplicate paths", blamed)
                paths.add(path)
        if len(present) > 1:
            source.forbidden("may not specify more than 1 volume type per source")


def _validate_token(token: Field, volume: Field) -> None:
    lifetime = token["expirationSeconds"]
    lifetime.at_least(600, "may not specify a duration less than 10 minutes")
    if lifetime.value > 2**32:
        lifetime.invalid("may not specify a duration larger than 2^32 seconds")
    path = volume["path"].with_value(token.value["path"])
    if path.require():
        path.matches(_file_path)


def _validate_file(item: Field) -> None:
    item["path"].require()
    item["path"].matches(_file_path)
    _validate_mode(item["mode"])


def _validate_mode(mode: Field) -> None:
    if mode and not 0 <= mode.value <= 0o777:
        mode.invalid("must be a number between 0 and 0777 (octal), both inclusive")


def _file_path(path: str) -> Iterator[str]:
    yield from descending_path(path)
    if path.startswith("..") and not path.startswith("../"):  # The kubelet keeps such names for itself.
        yield "must not start with '..'"
