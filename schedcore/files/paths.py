"""What a path on a command line stands for: a file, a folder, or `-` for standard input."""

import logging
import sys
from pathlib import Path

from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.reader import read_file, read_stream

log = logging.getLogger(__name__)

_SUFFIXES = (".yaml", ".yml", ".json")
_RENDERERS = {
    **dict.fromkeys(("kustomization.yaml", "kustomization.yml", "Kustomization"), ("kustomize", "kubectl kustomize")),
    "Chart.yaml": ("helm", "helm template"),
}


def read_path(path: Path, *, allow_empty: bool = False) -> list[Located]:
    """The documents at the path. Raises InputError.

    A failed export leaves an empty file, but so does a template with no output. `allow_empty` makes it a warning.
    """
    if str(path) == "-":
        found = {"<stdin>": read_stream(sys.stdin.buffer, "<stdin>") if sys.stdin else []}
    else:
        found = {str(file): read_file(file) for file in files_at(path)}
    for source in (source for source, documents in found.items() if not documents):
        if not allow_empty:
            raise InputError(f"{source}: the file holds no object")
        log.warning("%s: the file holds no object", source)
    return [document for documents in found.values() for document in documents]


def files_at(path: Path) -> list[Path]:
    """As for kubectl, only a folder's own files count. But `cluster-info dump` makes a folder for each namespace."""
    try:
        if not path.is_dir():
            _refuse_templates([path])
            return [path]
        entries = sorted(path.iterdir())
        _refuse_templates(entries)
        entries += [file for folder in entries if _is_dumped_namespace(folder) for file in sorted(folder.iterdir())]
        files = [each for each in entries if each.suffix.lower() in _SUFFIXES and not each.is_dir()]
    except OSError as error:
        raise InputError(f"{error.filename}: cannot read it: {error.strerror}") from None
    if not files:
        raise InputError(f"{path}: the folder has no {', '.join(_SUFFIXES)} file")
    return files


def _is_dumped_namespace(folder: Path) -> bool:
    return any(folder.glob("replication-controllers.*"))


def _refuse_templates(files: list[Path]) -> None:
    for file in files:
        if file.name in _RENDERERS and file.is_file():
            tool, command = _RENDERERS[file.name]
            raise InputError(f"{file}: this is input for {tool}; give the output of `{command} {file.parent}` instead")
