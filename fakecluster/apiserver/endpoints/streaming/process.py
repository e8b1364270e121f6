"""Runs a test's function for an exec or an attach in a thread of its own, so that the event loop never waits for it."""

import asyncio
import os
import socket
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import BinaryIO, Literal

from fakecluster.apiserver.endpoints.streaming.channels import CHUNK_BYTES
from fakecluster.kubelet import answers
from fakecluster.kubelet.answers import Exec, Function
from schedcore.model.objects import Obj

STDIN, STDOUT, STDERR = range(3)


class Process(ExitStack):
    """It starts at once. After the block, the function finds its input at an end, and its output broken."""

    def __init__(self, function: Function, command: list[str], pod: Obj, container: str, tty: bool) -> None:
        super().__init__()
        self._ends: dict[int, socket.socket] = {}
        self._result: Future[int | str] = Future()
        self._result.set_running_or_notify_cancel()
        stdin, stdout = self._pipe(STDIN, "rb"), self._pipe(STDOUT, "wb")
        request = Exec(command, pod, container, tty, stdin, stdout, stdout if tty else self._pipe(STDERR, "wb"))
        threading.Thread(
            target=lambda: self._result.set_result(answers.call(function, request)),
            name="fakecluster-exec",
            daemon=True,
        ).start()

    async def feed(self, data: bytes | None) -> None:
        """None ends the input. What the function will not read any more is dropped."""
        with suppress(OSError):
            if data is None:
                self._ends[STDIN].shutdown(socket.SHUT_WR)
            else:
                await asyncio.get_running_loop().sock_sendall(self._ends[STDIN], data)

    async def wait(self, send: Callable[[int, bytes], Awaitable[None]]) -> int | str:
        """Pass the output on until it ends. Returns the exit code, or why there is none."""

        async def copy(channel: int) -> None:
            while data := await asyncio.get_running_loop().sock_recv(self._ends[channel], CHUNK_BYTES):
                await send(channel, data)
                # Neither call need wait, and a TLS connection learns of a reset only when the loop has a turn.
                await asyncio.sleep(0)

        async with asyncio.TaskGroup() as copies:
            for channel in self._ends.keys() - {STDIN}:
                copies.create_task(copy(channel))
        return await asyncio.wrap_future(self._result)

    def _pipe(self, channel: int, mode: Literal["rb", "wb"]) -> BinaryIO:
        """The function's end. Output is not buffered, so that the client sees each write."""
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        theirs.setblocking(True)
        self._ends[channel] = self.enter_context(ours)
        return os.fdopen(theirs.detach(), mode, buffering=-1 if channel == STDIN else 0)
