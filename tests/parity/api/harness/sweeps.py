"""Sample objects, and every small change of each: the means to compare validation field by field."""

from copy import deepcopy
from pathlib import Path

from fakecluster.schema.paths import spell
from schedcore.files.reader import read_file
from schedcore.model import quantity
from tests.support.rest import url

SAMPLES = {
    f"{document.value['kind']}-{document.value['metadata']['name']}": document.value
    for file in sorted(Path(__file__).parent.parent.joinpath("samples").glob("*.yaml"))
    for document in read_file(file)
}
_ABSENT = object()
_FIXED = (("apiVersion",), ("kind",), ("metadata",), ("metadata", "namespace"))


def stored(api, sample):
    """Creates the sample, and gives it its status."""
    obj = api.create(sample)
    if sample["kind"] == "Service" and obj["spec"].get("clusterIP") not in (None, "None"):
        api.varies(obj["spec"]["clusterIP"])
    if sample["kind"] == "CustomResourceDefinition":
        return api.established(sample)
    return api.ok("PUT", url(obj, "status"), obj | {"status": sample["status"]}) if "status" in sample else obj


def variants(obj, within=()):
    """Each copy of `obj` that differs in one place under the path `within`, with a title that says how."""
    for path, value in _places(obj, ()):
        if path[: len(within)] == within and path not in _FIXED:
            for replacement in _replacements(value):
                yield f"{spell(path)} {_title(replacement)}", _replaced(obj, path, replacement)


def _title(replacement):
    if replacement is _ABSENT:
        return "left out"
    return "with a repeat" if isinstance(replacement, list) else f"= {replacement!r:.60}"


def _places(value, path):
    for step, item in (
        sorted(value.items()) if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        yield (*path, step), item
        yield from _places(item, (*path, step))


def _replacements(value):
    match value:
        case bool():
            others = [not value]
        case int():
            others = [-1, 0, value + 1, 70_000]
        case str() if _is_quantity(value):
            others = ["-1", "0", "1500m", "1Ti"]
        case str() if value.endswith("Z"):
            others = ["2019-01-01T00:00:00" + (".000000Z" if "." in value else "Z")]
        case str():
            others = ["", "other", "../Not valid!", "x" * 300]
        case [first, *_]:
            others = [[*value, first]]
        case _:
            others = [{}]
    return [_ABSENT, *(other for other in others if other != value)]


def _is_quantity(text):
    try:
        quantity.parse(text)
    except ValueError:
        return False
    return True


def _replaced(obj, path, replacement):
    obj = holder = deepcopy(obj)
    for step in path[:-1]:
        holder = holder[step]
    if replacement is _ABSENT:
        del holder[path[-1]]
    else:
        holder[path[-1]] = replacement
    return obj
