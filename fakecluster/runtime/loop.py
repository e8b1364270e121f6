"""The one background event loop that serves every cluster of a process."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

_Result = TypeVar("_Result")

_lock = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}
"""By process id, because a forked child inherits the loop but not its thread."""


def _loop() -> asyncio.AbstractEventLoop:
    with _lock:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="fakecluster", daemon=True).start()
        return _loops[os.getpid()]


def run(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Run `work` on the loop and wait for it. An interruption cancels it."""
    future = asyncio.run_coroutine_threadsafe(work, _loop())
    try:
        return future.result()
    finally:
        future.cancel()


async def arun(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Like `run`, but the caller's own event loop keeps going meanwhile."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, _loop()))
