"""Turns the Warning headers about what is not modelled into Python warnings, since clients rarely show them.

A Python method warns its caller. A client's request warns from the server's thread, before it is answered. If a filter
makes that warning an error, it cannot be raised there, and is kept for the end of the test or of the cluster.
"""

import inspect
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from fakecluster.errors import NOT_MODELLED, NotModelledWarning

_OWN_MODULES = ("fakecluster", "contextlib")

_collected: ContextVar[list[str] | None] = ContextVar("gaps of the present call", default=None)
_fatal: dict[str, NotModelledWarning] = {}
os.register_at_fork(after_in_child=_fatal.clear)


def report(headers: Iterable[str]) -> None:
    """Take the warnings of one request."""
    texts = [text for text in headers if text.startswith(NOT_MODELLED)]
    if (collected := _collected.get()) is not None:
        collected += texts
        return
    for text in texts:
        try:
            warnings.warn(NotModelledWarning(text), stacklevel=1)
        except NotModelledWarning as error:
            _fatal[text] = error


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Hold back the warnings of the requests that the block makes. Pass them to `warn`."""
    texts: list[str] = []
    token = _collected.set(texts)
    try:
        yield texts
    finally:
        _collected.reset(token)


def warn(texts: list[str]) -> None:
    """Warn at the user's line that led here."""
    if not texts or _collected.get() is not None:
        report(texts)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _OWN_MODULES:
        frame, level = frame.f_back, level + 1
    for text in dict.fromkeys(texts):
        warnings.warn(NotModelledWarning(text), stacklevel=level)


def take_fatal() -> NotModelledWarning | None:
    """The first warning about a client's request that a filter has made an error. Any others are in its notes."""
    taken = [error for text in list(_fatal) if (error := _fatal.pop(text, None))]
    for other in taken[1:]:
        taken[0].add_note(str(other))
    return taken[0].with_traceback(None) if taken else None
