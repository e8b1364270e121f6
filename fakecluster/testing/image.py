"""Builds an image of the fake cluster from the code that is installed."""

import hashlib
import io
import os
import tarfile
from importlib.metadata import requires
from pathlib import Path
from typing import Any

_DOCKERFILE = Path(__file__).with_name("Dockerfile")
_PACKAGES = ("fakecluster", "schedcore")


def build_image(client: Any) -> str:
    """Its name. The tag is a digest of its content, so it is built once for each version of the code."""
    base, context = os.environ.get("FAKECLUSTER_BASE_IMAGE", ""), _context()
    tag = f"fakecluster:{hashlib.sha256(base.encode() + context).hexdigest()[:16]}"
    if not client.images.list(tag):
        arguments = {"BASE": base} if base else {}
        client.images.build(
            fileobj=io.BytesIO(context), custom_context=True, tag=tag, buildargs=arguments, forcerm=True
        )
    return tag


def _context() -> bytes:
    root = Path(__file__).parents[2]
    paths = (path for package in _PACKAGES for path in sorted((root / package).rglob("*")))
    files = {
        "Dockerfile": _DOCKERFILE.read_bytes(),
        "requirements.txt": "\n".join(
            each for each in requires("fakecluster") or () if "extra ==" not in each
        ).encode(),
        **{path.relative_to(root).as_posix(): path.read_bytes() for path in paths if _is_source(path)},
    }
    with io.BytesIO() as buffer:
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
        return buffer.getvalue()


def _is_source(path: Path) -> bool:
    return path.is_file() and path.parent.name != "__pycache__"
