"""Temporary folders that outlast a forked child."""

import shutil
import tempfile
import weakref
from pathlib import Path

from fakecluster.runtime.owner import Owner


class PrivateFolder:
    """Like `tempfile.TemporaryDirectory`, but only the process that made it removes it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="fakecluster-"))
        self._finalizer = weakref.finalize(self, _remove, self.path, Owner())

    def remove(self) -> None:
        self._finalizer()


def _remove(path: Path, owner: Owner) -> None:
    if owner.is_here:
        shutil.rmtree(path, ignore_errors=True)
