"""The objects that run schedcore in a cluster."""

from pathlib import Path
from string import Template
from typing import Any

from schedcore.files.reader import read_file
from schedcore.inventory import crds
from schedcore.model.objects import Obj

_FOLDER = Path(__file__).parent


def manifests(service: str, **values: str) -> list[Obj]:
    """A text `$name` in the template becomes the value of that name, whatever characters that holds."""

    def filled(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: filled(item) for key, item in part.items()}
        if isinstance(part, list):
            return list(map(filled, part))
        return Template(part).substitute(values) if isinstance(part, str) else part

    definitions = [each.value for each in read_file(crds.PATH)] if service == "extender" else []
    return [*definitions, *(filled(each.value) for each in read_file(_FOLDER / f"{service}.yaml"))]
