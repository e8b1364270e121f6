"""A watch: the changes to the objects of a selection, as lines of JSON.

As `k8s.io/apiserver/pkg/endpoints/handlers/watch.go`.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable

import msgspec

from fakecluster import errors
from fakecluster.apiserver.codec import encoding
from fakecluster.apiserver.endpoints import options, reads
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.registry.selection import Selection
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.apiserver.storage.records import Change, Record
from fakecluster.apiserver.storage.store import Compacted
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import CRDS

MAX_BACKLOG, MAX_BACKLOG_BYTES = 20_000, 32 * 2**20
"""A client that does not read is disconnected once this many events or bytes wait for it. It can then resume."""
BOOKMARK_SECONDS = 60.0
_LATE = 0.001
"""Added to each timer, because asyncio may fire one slightly early."""
_END_OF_STATE = {"annotations": {"k8s.io/initial-events-end": "true"}}


async def watch(registry: Registry, request: RoutedRequest) -> "WatchStream":
    return WatchStream(registry, request)


class WatchStream:
    def __init__(self, registry: Registry, request: RoutedRequest) -> None:
        """Raises ApiError for a bad request."""
        options.check_list(request)
        raw = request.raw
        self.request = request
        self._store, self._now = registry.store, registry.now
        self._selection = Selection.of(request)
        self._after = reads.parse_revision(request)
        self._wants_bookmarks = raw.flag("allowWatchBookmarks")
        self._streams_list = raw.flag("sendInitialEvents")
        self._sends_state = self._streams_list if "sendInitialEvents" in raw.query else not self._after
        self._seconds = raw.number("timeoutSeconds") or float("inf")
        self.cut_off: Callable[[], None] = self.end
        """Drops the client's connection."""
        self.on_close: Callable[[], object] = lambda: None
        self._is_plain = not encoding.negotiate(raw.accept).convert_to and not request.served.strategy.stored_as
        self._backlog: list[tuple[bytes, Record]] = []
        self._backlog_bytes = 0
        self._is_sending = False
        self._waiting = asyncio.Event()
        self._ended = False
        self._has_sent_headers = False

    def end(self) -> None:
        """Close the stream, once what is under way is sent."""
        self._ended = True
        self._waiting.set()

    async def chunks(self) -> AsyncGenerator[bytes]:
        """Close the generator to end the watch."""
        try:
            first = self._state() if self._sends_state else self._replay()
        except Compacted:
            self.on_close()
            error = errors.expired(self._after, self._store.oldest_revision)
            yield _line(b"ERROR", msgspec.json.encode(error.to_status()))
            return
        stop_listening = self._store.listen(self.request.served.table, self._on_change)
        stop_following = self._store.listen(CRDS.name, self._on_crd)
        loop = asyncio.get_running_loop()
        clock = loop.time
        deadline, next_bookmark = clock() + self._seconds, clock() + BOOKMARK_SECONDS
        alarm = loop.call_at(min(deadline, next_bookmark) + _LATE, self._waiting.set)
        try:
            self._is_sending = True
            yield first
            while self._backlog or not (self._ended or clock() >= deadline):
                self._is_sending = False
                await self._waiting.wait()
                self._waiting.clear()
                events, self._backlog, self._backlog_bytes = self._backlog, [], 0
                chunk = self._lines(events)
                if clock() >= min(deadline, next_bookmark):
                    chunk += b"" if self._ended else self._bookmark({})
                    next_bookmark, self._ended = clock() + BOOKMARK_SECONDS, self._ended or clock() >= deadline
                    alarm.cancel()
                    alarm = loop.call_at(min(deadline, next_bookmark) + _LATE, self._waiting.set)
                self._is_sending = True
                yield chunk
        finally:
            alarm.cancel()
            stop_listening()
            stop_following()
            self.on_close()

    def _on_change(self, change: Change, old: Obj | None, new: Obj | None) -> None:
        if self._ended or change.revision <= self._after or not (event := self._event(change, old, new)):
            return
        self._backlog.append(event)
        self._backlog_bytes += len(event[1].data)
        self._waiting.set()
        if self._is_sending and (len(self._backlog) > MAX_BACKLOG or self._backlog_bytes > MAX_BACKLOG_BYTES):
            self._backlog = []
            self.end()
            self.cut_off()

    def _on_crd(self, change: Change, old: Obj | None, new: Obj | None) -> None:
        """A custom resource's watches end with the schema that they were opened under."""
        if old and name_of(old) == self.request.served.table and (new is None or new["spec"] != old["spec"]):
            self.end()

    def _state(self) -> bytes:
        records = reads.selected(self._store, self._store.revision, self._selection)
        state = self._lines((b"ADDED", record) for _, record in records)
        return state + self._bookmark(_END_OF_STATE) if self._streams_list else state

    def _replay(self) -> bytes:
        changes = self._store.changes(self.request.served.table, self._after or self._store.revision)
        return self._lines(filter(None, map(self._event, changes)))

    def _event(self, change: Change, old: Obj | None = None, new: Obj | None = None) -> tuple[bytes, Record] | None:
        """An object that enters or leaves the selection is added or deleted, as this client sees it."""
        selection = self._selection
        if not selection.matches_key(change.key):
            return None
        before = change.old if change.old and selection.matches(change.old, old) else None
        if change.new and selection.matches(change.new, new):
            return b"MODIFIED" if before else b"ADDED", change.new
        return (b"DELETED", before.at(change.revision)) if before else None

    def _lines(self, events: Iterable[tuple[bytes, Record]]) -> bytes:
        typed = self.request.served.typed
        return b"".join(
            _line(event_type, typed(each.data) if self._is_plain else self._show(each)) for event_type, each in events
        )

    def _bookmark(self, metadata: Obj) -> bytes:
        if not self._wants_bookmarks:
            return b""
        served = self.request.served
        marker = {"metadata": {"resourceVersion": str(max(self._store.revision, self._after)), **metadata}}
        if encoding.negotiate(self.request.raw.accept).convert_to == encoding.TABLE:
            table: Obj = {"kind": "Table", "apiVersion": "meta.k8s.io/v1", "columnDefinitions": None, "rows": []}
            return _line(b"BOOKMARK", msgspec.json.encode(table | marker))
        return _line(b"BOOKMARK", self._show(marker if served.is_custom else served.conform(marker, [])))

    def _show(self, obj: Record | Obj) -> bytes:
        with_headers, self._has_sent_headers = not self._has_sent_headers, True
        return encoding.one(self.request, obj, self._now, with_headers)


def _line(event_type: bytes, obj: bytes) -> bytes:
    return b'{"type":"%b","object":%b}\n' % (event_type, obj)
