"""A temporary folder and the processes that run in it, which all end together."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from schedcore.errors import InputError

_JANITOR = Path(__file__).with_name("janitor.py")
_BYTES_A_LINE = 1000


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
        for name in list(self._processes):
            self.stop(name)
        shutil.rmtree(self.folder, ignore_errors=True)
        with self._janitor:
            self._janitor.kill()

    def spawn(self, name: str, command: Sequence[str], env: Mapping[str, str] | None = None, **variables: str) -> None:
        """Start a process. It has its own session, so a terminal's Ctrl-C is ours to handle.

        It runs in the folder with PATH, HOME and `variables` alone or, given `env`, in the current folder with those.
        """
        with self._log(name).open("wb") as log:
            try:
                process = self._processes[name] = subprocess.Popen(
                    command,
                    cwd=None if env else self.folder,
                    env=env or {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(self.folder), **variables},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except OSError as error:
                raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
        self._tell_janitor(process.pid)

    def stop(self, name: str) -> None:
        """Kill the process and its children. Their data is thrown away, so a graceful stop would gain nothing."""
        process = self._processes.pop(name)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._tell_janitor(-process.pid)

    def exit_code(self, name: str) -> int | None:
        return self._processes[name].poll()

    def if_killed(self, command: Sequence[str]) -> None:
        """Have a command run if this process dies before it can close the workspace."""
        self._tell_janitor(list(command))

    def _tell_janitor(self, order: int | list[str]) -> None:
        assert self._janitor.stdin is not None
        with suppress(BrokenPipeError):
            self._janitor.stdin.write(json.dumps(order).encode() + b"\n")

    def check(self) -> None:
        """Raises InputError if a process has ended."""
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise InputError(f"{name} exited with code {process.returncode}:\n{self.log_tail(name)}")

    def log_tail(self, name: str, lines: int = 10) -> str:
        with self._log(name).open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - lines * _BYTES_A_LINE, 0))
            return "\n".join(log.read(lines * _BYTES_A_LINE).decode(errors="replace").splitlines()[-lines:])

    def _log(self, name: str) -> Path:
        return self.folder / f"{name}.log"
