"""Writes that leave either the old file or the whole new one."""

import os
import secrets
from pathlib import Path

from schedcore.errors import InputError


def check_writable(path: Path) -> None:
    """Raise InputError now, and not after long work, if `path` plainly cannot be written."""
    nearest = next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
    if nearest != path and not nearest.is_dir():
        raise InputError(f"{path}: cannot write it: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: cannot write it: no permission to write {nearest}")


def write_file(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace `path` in one step, making its folder if need be. Raises InputError."""
    try:
        if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
            path.write_bytes(data)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None
