"""Writes that leave either the old file or the whole new one."""

import os
import secrets
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from schedcore.errors import InputError


def check_writable(path: Path) -> None:
    """Raise InputError now, and not after long work, if `write_file` could not write `path`."""
    with _reporting(path):
        if path.is_dir():
            raise InputError(f"{path}: cannot write it: it is a folder")
        if _is_special(path):
            if not os.access(path, os.W_OK):
                raise InputError(f"{path}: cannot write it: no permission")
            return
        nearest = next(each for each in path.resolve().parents if each.exists())
        if not nearest.is_dir():
            raise InputError(f"{path}: cannot write it: {nearest} is not a folder")
        tempfile.TemporaryFile(dir=nearest).close()


def write_file(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace `path` in one step, making its folder if need be. Raises InputError."""
    with _reporting(path):
        if _is_special(path):
            path.write_bytes(data)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name:.32}.{secrets.token_hex(4)}")
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_special(path: Path) -> bool:
    """A device or a pipe cannot be replaced."""
    try:
        return not stat.S_ISREG(path.stat().st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None
