"""Warnings about a pod's volumes: deprecated plugins, and files that would overwrite each other."""

from collections.abc import Iterable, Iterator
from itertools import islice

from fakecluster.validation.field import Field, show
from schedcore.model import quantity
from schedcore.model.objects import Obj

_DEPRECATED = {
    "photonPersistentDisk": "deprecated in v1.11, non-functional in v1.16+",
    "gitRepo": "deprecated in v1.11, and disabled by default in v1.33+",
    "scaleIO": "deprecated in v1.16, non-functional in v1.22+",
    "flocker": "deprecated in v1.22, non-functional in v1.25+",
    "storageos": "deprecated in v1.22, non-functional in v1.25+",
    "quobyte": "deprecated in v1.22, non-functional in v1.25+",
    "glusterfs": "deprecated in v1.25, non-functional in v1.26+",
    "cephfs": "deprecated in v1.28, non-functional in v1.31+",
    "rbd": "deprecated in v1.28, non-functional in v1.31+",
}
_TITLES = {
    "configMap": "ConfigMap",
    "secret": "Secret",
    "downwardAPI": "DownwardAPI",
    "serviceAccountToken": "ServiceAccountToken",
}
_MAX_FILES = 1000
"""Only so many files of a volume are compared, because each is compared with every other."""


def of_volumes(volumes: Field) -> Iterator[str]:
    for volume in volumes:
        name = show(volume.value["name"])
        yield from of_deprecated_sources(volume)
        for kind, source in volume.value.items():
            if kind in _TITLES:
                overlaps = _overlaps((path, "") for path in _paths(source))
                yield from (f"volume {name} ({_title(kind, source)}): {overlap}" for overlap in overlaps)
            elif kind == "projected":
                yield from _of_projected(name, source["sources"] or [])
            elif kind == "ephemeral":
                template = volume[kind]["volumeClaimTemplate"]
                for side in ("requests", "limits"):
                    yield from of_bytes(template["spec"]["resources"][side].key("storage"))


def of_deprecated_sources(holder: Field) -> Iterator[str]:
    for kind in filter(_DEPRECATED.__contains__, holder.value):
        yield f"{holder[kind.replace('storageos', 'storageOS')].path}: {_DEPRECATED[kind]}"  # Sic.


def of_bytes(amount: Field) -> Iterator[str]:
    if amount and quantity.millis(amount.value) % 1000:
        yield f"{amount.path}: fractional byte value {show(amount.value)} is invalid, must be an integer"


def _of_projected(name: str, sources: list[Obj]) -> Iterator[str]:
    if not all(sources):
        yield f"volume {name} (Projected) has no sources provided"
    files = (
        (path, f" ({_title(kind, projection)})")
        for source in sources
        for kind, projection in source.items()
        if kind in _TITLES
        for path in _paths(projection)
    )
    yield from (f"volume {name} (Projected): {overlap}" for overlap in _overlaps(files))


def _title(kind: str, source: Obj) -> str:
    name = source.get("name") or source.get("secretName")
    return f"{_TITLES[kind]} {show(name)}" if name else _TITLES[kind]


def _paths(source: Obj) -> list[str]:
    return [source["path"]] if "path" in source else [item["path"] for item in source.get("items", ())]


def _overlaps(files: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Each file is a path, and a note on where it comes from."""
    earlier: list[tuple[str, str]] = []
    for path, note in islice(files, _MAX_FILES):
        folder, shown = f"{path.rstrip('/')}/", show(path.rstrip("/")) + note
        for other_folder, other in earlier:
            if folder.startswith(other_folder) or other_folder.startswith(folder):
                yield f"overlapping paths: {shown} with {other}"
        earlier.append((folder, shown))
