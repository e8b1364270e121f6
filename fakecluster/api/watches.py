"""A watch: the changes to the objects of a selection, as lines of JSON."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

import msgspec

from fakecluster import refusals
from fakecluster.api import options, presentation, reads
from fakecluster.api.registry import Registry
from fakecluster.api.request import Request
from fakecluster.api.selection import Selection
from fakecluster.store.records import Change, Record
from fakecluster.store.store import Compacted
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import CRDS

MAX_BACKLOG = 100_000
"""A client that falls this many changes behind has its watch ended, and resumes from where it got to."""
BOOKMARK_SECONDS = 60.0
_END_OF_STATE = {"annotations": {"k8s.io/initial-events-end": "true"}}


class Watch:
    def __init__(self, registry: Registry, request: Request) -> None:
        """Raises ApiError for a bad request."""
        options.check_list(request)
        message = request.message
        self.request = request
        self._store, self._now = registry.store, registry.now
        self._selection = Selection.of(request)
        self._after = reads.parse_revision(request)
        self._wants_bookmarks = message.flag("allowWatchBookmarks")
        self._streams_list = message.flag("sendInitialEvents")
        self._sends_state = self._streams_list if "sendInitialEvents" in message.query else not self._after
        self._seconds = message.number("timeoutSeconds") or float("inf")
        self._backlog: list[Change] = []
        self._waiting = asyncio.Event()
        self._ended = False
        self._has_headings = False

    def end(self) -> None:
        """Close the stream, once what is under way is sent."""
        self._ended = True
        self._waiting.set()

    async def chunks(self) -> AsyncGenerator[bytes]:
        """Close the generator to end the watch."""
        try:
            first = self._state() if self._sends_state else self._replay()
        except Compacted:
            error = refusals.expired(self._after, self._store.oldest_revision)
            yield _line(b"ERROR", msgspec.json.encode(error.to_status()))
            return
        stop_listening = self._store.listen(self.request.served.table, self._on_change)
        stop_following = self._store.listen(CRDS.name, self._on_definition)
        clock = asyncio.get_running_loop().time
        deadline, next_bookmark = clock() + self._seconds, clock() + BOOKMARK_SECONDS
        try:
            yield first
            while self._backlog or not (self._ended or clock() >= deadline):
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(min(deadline, next_bookmark)):
                        await self._waiting.wait()
                self._waiting.clear()
                changes, self._backlog = self._backlog, []
                chunk = b"".join(map(self._event, changes))
                if clock() >= min(deadline, next_bookmark):
                    chunk += b"" if self._ended else self._bookmark({})
                    next_bookmark, self._ended = clock() + BOOKMARK_SECONDS, self._ended or clock() >= deadline
                yield chunk
        finally:
            stop_listening()
            stop_following()

    def _on_change(self, change: Change, old: Obj | None, new: Obj | None) -> None:
        if len(self._backlog) >= MAX_BACKLOG:
            self.end()
        if not self._ended and change.revision > self._after and self._selection.covers(change.key):
            self._backlog.append(change)
            self._waiting.set()

    def _on_definition(self, change: Change, old: Obj | None, new: Obj | None) -> None:
        """A custom resource's watches end with the schema that they were opened under."""
        if old and name_of(old) == self.request.served.table and (new is None or new["spec"] != old["spec"]):
            self.end()

    def _state(self) -> bytes:
        records = reads.selected(self._store.records(self.request.served.table), self._selection)
        state = b"".join(_line(b"ADDED", self._show(record)) for _, record in records)
        return state + self._bookmark(_END_OF_STATE) if self._streams_list else state

    def _replay(self) -> bytes:
        changes = self._store.changes(self.request.served.table, self._after or self._store.revision)
        return b"".join(self._event(change) for change in changes if self._selection.covers(change.key))

    def _event(self, change: Change) -> bytes:
        """An object that enters or leaves the selection is added or deleted, as this client sees it."""
        old, new = (
            record if record and self._selection.admits(record) else None for record in (change.old, change.new)
        )
        if new:
            return _line(b"MODIFIED" if old else b"ADDED", self._show(new))
        return _line(b"DELETED", self._show(Record.stamp(old.load(), change.revision))) if old else b""

    def _bookmark(self, metadata: Obj) -> bytes:
        if not self._wants_bookmarks:
            return b""
        served = self.request.served
        marker = {"metadata": {"resourceVersion": str(max(self._store.revision, self._after)), **metadata}}
        if presentation.negotiate(self.request.message.accept).shape == presentation.TABLE:
            table: Obj = {"kind": "Table", "apiVersion": "meta.k8s.io/v1", "columnDefinitions": None, "rows": []}
            return _line(b"BOOKMARK", msgspec.json.encode(table | marker))
        return _line(b"BOOKMARK", self._show(marker if served.is_custom else served.conform(marker, [])))

    def _show(self, obj: Record | Obj) -> bytes:
        with_headings, self._has_headings = not self._has_headings, True
        return presentation.one(self.request, obj, self._now, with_headings)


def _line(kind: bytes, obj: bytes) -> bytes:
    return b'{"type":"%b","object":%b}\n' % (kind, obj)
