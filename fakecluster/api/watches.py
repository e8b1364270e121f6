"""A watch: the changes to the objects of a selection, as lines of JSON."""

import asyncio
from collections.abc import AsyncGenerator

import msgspec

from fakecluster import refusals
from fakecluster.api import reads
from fakecluster.api.request import Request
from fakecluster.api.selection import Selection
from fakecluster.store.records import Change, Record
from fakecluster.store.store import Compacted, Store
from schedcore.model.objects import Obj

MAX_BACKLOG = 100_000
"""A client that falls this many changes behind has its watch ended, and resumes from where it got to."""


class Watch:
    def __init__(self, store: Store, request: Request) -> None:
        """Raises ApiError for a bad request."""
        self._store = store
        self._served = request.served
        self._selection = Selection.of(request)
        self._after = request.number("resourceVersion") or 0
        self._streams_list = request.flag("sendInitialEvents")
        self._sends_state = self._streams_list if "sendInitialEvents" in request.query else not self._after
        self.seconds = request.number("timeoutSeconds") or None

    async def chunks(self) -> AsyncGenerator[bytes]:
        """Close the generator to end the watch."""
        try:
            first = self._state() if self._sends_state else self._replay()
        except Compacted:
            error = refusals.expired(self._after, self._store.oldest_revision)
            yield _line(b"ERROR", msgspec.json.encode(error.to_status()))
            return
        backlog: list[Change] = []
        waiting, cut_off = asyncio.Event(), False

        def listen(change: Change, old: Obj | None, new: Obj | None) -> None:
            nonlocal cut_off
            cut_off = cut_off or len(backlog) >= MAX_BACKLOG
            if not cut_off and change.revision > self._after:
                backlog.append(change)
            waiting.set()

        stop_listening = self._store.listen(self._served.table, listen)
        try:
            yield first
            while not cut_off:
                await waiting.wait()
                waiting.clear()
                changes, backlog = backlog, []
                yield b"".join(map(self._event, changes))
        finally:
            stop_listening()

    def _state(self) -> bytes:
        records = reads.selected(self._store.records(self._served.table), self._selection)
        lines = [_line(b"ADDED", self._served.typed(record.data)) for _, record in records]
        if self._streams_list:
            marker = {"metadata": {"annotations": {"k8s.io/initial-events-end": "true"}}}
            lines.append(_line(b"BOOKMARK", self._served.typed(Record.stamp(marker, self._store.revision).data)))
        return b"".join(lines)

    def _replay(self) -> bytes:
        changes = self._store.changes(self._served.table, self._after or self._store.revision)
        return b"".join(map(self._event, changes))

    def _event(self, change: Change) -> bytes:
        """An object that enters or leaves the selection is added or deleted, as this client sees it."""
        if not self._selection.covers(change.key):
            return b""
        old, new = self._visible(change.old), self._visible(change.new)
        if new:
            return _line(b"MODIFIED" if old else b"ADDED", self._served.typed(new.data))
        if old:
            return _line(b"DELETED", self._served.typed(Record.stamp(old.load(), change.revision).data))
        return b""

    def _visible(self, record: Record | None) -> Record | None:
        hidden = record and self._selection.needs_objects and not self._selection.matches(record.load())
        return None if hidden else record


def _line(kind: bytes, obj: bytes) -> bytes:
    return b'{"type":"%b","object":%b}\n' % (kind, obj)
