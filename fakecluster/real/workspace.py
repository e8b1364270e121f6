"""A temporary folder and the processes that run in it, which all end together."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from schedcore.errors import InputError

_JANITOR = Path(__file__).with_name("janitor.py")


class Workspace:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="fakecluster-"))
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", _JANITOR, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        # Their data is thrown away, so there is nothing to gain from a graceful stop.
        for process in self._processes.values():
            if process.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        for process in self._processes.values():
            process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
        with self._janitor:
            self._janitor.kill()

    def spawn(self, name: str, command: Sequence[str]) -> None:
        """Start a process in the folder. It has its own session, so a terminal's Ctrl-C is ours to handle."""
        with self._log(name).open("wb") as log:
            try:
                process = self._processes[name] = subprocess.Popen(
                    command,
                    cwd=self.folder,
                    env={"PATH": os.environ.get("PATH", os.defpath), "HOME": str(self.folder)},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except OSError as error:
                raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
        assert self._janitor.stdin is not None
        self._janitor.stdin.write(b"%d\n" % process.pid)

    def check(self) -> None:
        """Raises InputError if a process has ended."""
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise InputError(f"{name} exited with code {process.returncode}:\n{self.log_tail(name)}")

    def log_tail(self, name: str, lines: int = 10) -> str:
        return "\n".join(self._log(name).read_text(errors="replace").splitlines()[-lines:])

    def _log(self, name: str) -> Path:
        return self.folder / f"{name}.log"
