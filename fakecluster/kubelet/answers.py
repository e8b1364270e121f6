"""What a test puts in the place of a container's processes: its functions for exec and attach, and its ports.

They are not in annotations, so that no client of the API can make the cluster run code or reach a port of this machine.
"""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from subprocess import CompletedProcess
from typing import Any, BinaryIO, Literal, NamedTuple, TypeAlias

from schedcore.model.objects import Obj, key_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Exec:
    """One exec or attach. The streams are binary files, which `subprocess` takes too."""

    command: list[str]
    """Empty for an attach."""
    pod: Obj
    container: str
    tty: bool
    stdin: BinaryIO
    stdout: BinaryIO
    stderr: BinaryIO


_Output: TypeAlias = str | bytes
Outcome: TypeAlias = "_Output | int | tuple[_Output, int] | CompletedProcess[Any] | None"
Function: TypeAlias = Callable[[Exec], "Outcome | Awaitable[Outcome]"]
Covers: TypeAlias = Callable[[Obj, Obj], bool]
"""Takes a pod and one of its containers."""
Subject: TypeAlias = Literal["exec", "attach"] | int
"""What is answered. A number is a port."""


class Answer(NamedTuple):
    subject: Subject
    covers: Covers
    container: str
    """Empty for all."""
    value: Any
    """A `Function`, or for a port the local one."""


class Answers(list[Answer]):
    """Oldest first. The latest that covers a container wins."""

    def find(self, subject: Subject, pod: Obj, containers: Collection[Obj]) -> Any:
        for each in reversed(self):
            named = (container for container in containers if each.container in ("", container["name"]))
            if each.subject == subject and any(each.covers(pod, container) for container in named):
                return each.value
        return None


def call(function: Function, request: Exec) -> int | str:
    """Run the function in this thread and close the streams. Returns the exit code, or why there is none."""
    try:
        with request.stdin, request.stdout, request.stderr:
            outcome = function(request)
            return _deliver(asyncio.run(_awaited(outcome)) if inspect.isawaitable(outcome) else outcome, request)
    except BaseException as error:  # `pytest.fail` and `sys.exit` raise no Exception.
        if not isinstance(error, BrokenPipeError):  # The client may leave at any time.
            log.exception("the function that answers %s in pod %s failed", request.command, key_of(request.pod))
        return f"the test's function raised {error!r}"


async def _awaited(outcome: Awaitable[Outcome]) -> Outcome:
    return await outcome


def _deliver(outcome: object, request: Exec) -> int:
    match outcome:
        case None | str() | bytes():
            output, errors, code = outcome, None, 0
        case int() if not isinstance(outcome, bool):
            output, errors, code = None, None, outcome
        case (str() | bytes() as output, int(code)):
            errors = None
        case CompletedProcess(stdout=output, stderr=errors, returncode=code):
            code = code if code >= 0 else 128 - code
        case _:
            raise TypeError(f"return the output, an exit code, both, or a CompletedProcess, and not {outcome!r}")
    if not 0 <= code <= 255:
        raise ValueError(f"{code} is not an exit code from 0 to 255")
    for stream, text in ((request.stdout, output), (request.stderr, errors)):
        if text:
            stream.write(text.encode() if isinstance(text, str) else text)
    return code
