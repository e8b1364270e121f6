"""Keeps long evaluations off the event loop, which serves every cluster of the process.

An evaluation may cost seconds. Most cost microseconds, and those stay on the loop, so that their requests stay atomic.
The limit is a count and not a time, so that a busy machine changes nothing.
"""

import asyncio
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

_ON_THE_LOOP = 50_000
"""The cost that one piece of work may have on the loop. It takes about 50 ms."""
_Result = TypeVar("_Result")

_left: ContextVar[int | None] = ContextVar("cost left on the loop", default=None)
_origin: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("loop that the work came from", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("set once nobody waits for the work", default=None)


class _TooLong(Exception):
    """The work has used up its time on the loop, or its request has ended."""


async def without_stalling(work: Callable[[], _Result]) -> _Result:
    """Run `work`, and if its expressions prove costly, start it again in a thread.

    So it must have no effect but its result, and must read the cluster only through `on_the_loop`.
    """
    token = _left.set(_ON_THE_LOOP)
    try:
        return work()
    except _TooLong:
        pass
    finally:
        _left.reset(token)
    loop, abandoned = asyncio.get_running_loop(), threading.Event()

    def in_thread() -> _Result:
        _origin.set(loop)
        _abandoned.set(abandoned)
        return work()

    try:
        return await asyncio.to_thread(in_thread)
    finally:
        abandoned.set()


def on_the_loop(read: Callable[[], _Result]) -> _Result:
    """Call `read` where it is safe to use the store."""
    if (loop := _origin.get()) is None:
        return read()

    async def call() -> _Result:
        return read()

    return asyncio.run_coroutine_threadsafe(call(), loop).result()


def allowance(wanted: int) -> int:
    """How much of the cost `wanted` may be spent here. Tell `spend` what was used."""
    left = _left.get()
    return wanted if left is None else min(wanted, left)


def spend(cost: int) -> None:
    if (left := _left.get()) is not None:
        _left.set(left - cost)
        if left < cost:
            raise _TooLong
    elif (abandoned := _abandoned.get()) and abandoned.is_set():
        raise _TooLong
