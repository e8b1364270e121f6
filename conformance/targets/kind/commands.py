"""Runs kind and docker."""

import asyncio
import itertools
import os
import shutil
import time
from collections.abc import Awaitable, Callable

from conformance.docker import require_docker
from fakecluster.real import binaries
from fakecluster.real.workspace import Workspace
from schedcore.errors import InputError
from schedcore.kube.api import ApiError

_HOW_TO_INSTALL = 'micromamba create -y -p .kind -c conda-forge kubernetes-kind && export PATH="$PWD/.kind/bin:$PATH"'
_PAUSE = 0.1
_COMMAND_SECONDS, _READY_SECONDS = 1200, 180  # kind may have to pull its image.
_numbers = itertools.count()


def check_machine() -> None:
    faults = [] if binaries.find("kind") else [f"kind not found on PATH. Install with: {_HOW_TO_INSTALL}"]
    try:
        require_docker()
    except InputError as error:
        faults.insert(0, str(error))
    if faults:
        raise InputError("\n".join(faults))


def kind(*arguments: str) -> list[str]:
    """The command line, for Docker even where kind would choose another engine."""
    program = binaries.find("kind") or "kind"
    return [shutil.which("env") or "env", "KIND_EXPERIMENTAL_PROVIDER=docker", program, *arguments]


async def run(workspace: Workspace, command: list[str], doing: str) -> str:
    """Run the command, and return the last 1,000 lines of its output. Raises InputError."""
    name, deadline = f"command-{next(_numbers)}", time.monotonic() + _COMMAND_SECONDS
    workspace.spawn(name, command, {**os.environ, "KUBECONFIG": os.devnull})
    try:
        while (code := workspace.exit_code(name)) is None and time.monotonic() < deadline:
            await asyncio.sleep(_PAUSE / 5)
    finally:
        workspace.stop(name)
    if code != 0:
        raise InputError(f"{doing} {'failed' if code else 'did not end'}:\n{workspace.log_tail(name, 30)}")
    return workspace.log_tail(name, 1000)


async def until(holds: Callable[[], Awaitable[object]], what: str) -> None:
    """Raises InputError."""
    deadline, cause = time.monotonic() + _READY_SECONDS, ""
    while time.monotonic() < deadline:
        try:
            if await holds():
                return
        except ApiError as error:
            cause = f": {error}"
        await asyncio.sleep(_PAUSE)
    raise InputError(f"gave up waiting for {what} after {_READY_SECONDS} s{cause}")
