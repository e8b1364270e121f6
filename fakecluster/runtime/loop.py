"""The one background event loop that serves every cluster of a process."""

import asyncio
import os
import select
import selectors
import sys
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar, cast

_Result = TypeVar("_Result")

_lock = threading.Lock()
_running: list[tuple[asyncio.AbstractEventLoop, selectors.BaseSelector]] = []
"""This process's loop, once it is started."""
_inherited: list[asyncio.AbstractEventLoop] = []
"""The loops of the processes that this one was forked from. They are kept so that nothing on them is finalized."""


def _loop() -> asyncio.AbstractEventLoop:
    with _lock:
        if not _running:
            selector = selectors.DefaultSelector()
            loop = asyncio.SelectorEventLoop(selector)
            threading.Thread(target=loop.run_forever, name="fakecluster", daemon=True).start()
            _running.append((loop, selector))
        return _running[0][0]


def _disown() -> None:
    """A forked child inherits the loop but not its thread, and perhaps a lock that is held."""
    global _lock
    _lock = threading.Lock()
    if _running:
        loop, selector = _running.pop()
        _inherited.append(loop)
        if sys.platform == "linux":
            # An epoll set is shared with the parent, which would lose each socket that the child's exit unregisters.
            with select.epoll() as own:
                os.dup2(own.fileno(), cast(selectors.EpollSelector, selector).fileno(), inheritable=False)


os.register_at_fork(after_in_child=_disown)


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
