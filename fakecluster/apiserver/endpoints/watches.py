"""A watch: the changes to the objects of a selection, as lines of JSON.

As `k8s.io/apiserver/pkg/endpoints/handlers/watch.go`.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import NamedTuple

import msgspec

from fakecluster import errors
from fakecluster.apiserver.codec import encoding
from fakecluster.apiserver.endpoints import options, reads
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.registry.selection import Selection
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.apiserver.storage.records import Change, Record
from fakecluster.apiserver.storage.store import Compacted
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import CRDS

MAX_BACKLOG, MAX_BACKLOG_BYTES = 20_000, 32 * 2**20
"""A client that does not read is disconnected once this many events or bytes wait for it. It can then resume."""
BOOKMARK_SECONDS = 60.0
_LATE = 0.001
"""Added to each timer, because asyncio may fire one slightly early."""
_END_OF_STATE = {"annotations": {"k8s.io/initial-events-end": "true"}}


class _Event(NamedTuple):
    type: bytes
    record: Record
    former: Record | None = None
    """The object before a modification."""


async def watch(registry: Registry, request: RoutedRequest) -> "WatchStream":
    return WatchStream(registry, request)


class WatchStream:
    def __init__(self, registry: Registry, request: RoutedRequest) -> None:
        """Raises ApiError for a bad request."""
        options.check_list(request)
        raw = request.raw
        self.request = request
        self._store, self._now, self._converter = registry.store, registry.now, registry.converter
        self._selection = Selection.of(request)
        self._of_records = self._selection.before_conversion
        self._after = reads.parse_revision(request)
        self._wants_bookmarks = raw.flag("allowWatchBookmarks")
        self._streams_list = raw.flag("sendInitialEvents")
        self._sends_state = self._streams_list if "sendInitialEvents" in raw.query else not self._after
        self._seconds = raw.number("timeoutSeconds") or float("inf")
        self.cut_off: Callable[[], None] = self.end
        """Drops the client's connection."""
        self.on_close: Callable[[], object] = lambda: None
        self._is_plain = not encoding.negotiate(raw.accept).convert_to and not request.served.strategy.stored_as
        self._backlog: list[_Event] = []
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
        revision = self._store.revision
        stop_listening = self._store.listen(self.request.served.table, self._on_change)
        stop_following = self._store.listen(CRDS.name, self._on_crd)
        loop = asyncio.get_running_loop()
        clock = loop.time
        deadline, next_bookmark = clock() + self._seconds, clock() + BOOKMARK_SECONDS
        alarm = loop.call_at(min(deadline, next_bookmark) + _LATE, self._waiting.set)
        try:
            self._is_sending = True
            yield await self._lines(first) + (self._bookmark(_END_OF_STATE, revision) if self._streams_list else b"")
            while self._backlog or not (self._ended or clock() >= deadline):
                self._is_sending = False
                await self._waiting.wait()
                self._waiting.clear()
                events, self._backlog, self._backlog_bytes = self._backlog, [], 0
                revision, self._is_sending = self._store.revision, True
                chunk = await self._lines(events)
                if clock() >= min(deadline, next_bookmark):
                    chunk += b"" if self._ended else self._bookmark({}, revision)
                    next_bookmark, self._ended = clock() + BOOKMARK_SECONDS, self._ended or clock() >= deadline
                    alarm.cancel()
                    alarm = loop.call_at(min(deadline, next_bookmark) + _LATE, self._waiting.set)
                yield chunk
        except ApiError as error:
            yield _line(b"ERROR", msgspec.json.encode(error.to_status()))
        finally:
            alarm.cancel()
            stop_listening()
            stop_following()
            self.on_close()

    def _on_change(self, change: Change, old: Obj | None, new: Obj | None) -> None:
        if self._ended or change.revision <= self._after or not (event := self._event(change, old, new)):
            return
        self._backlog.append(event)
        self._backlog_bytes += len(event.record.data)
        self._waiting.set()
        if self._is_sending and (len(self._backlog) > MAX_BACKLOG or self._backlog_bytes > MAX_BACKLOG_BYTES):
            self._backlog = []
            self.end()
            self.cut_off()

    def _on_crd(self, change: Change, old: Obj | None, new: Obj | None) -> None:
        """A custom resource's watches end with the schema that they were opened under."""
        if old and name_of(old) == self.request.served.table and (new is None or new["spec"] != old["spec"]):
            self.end()

    def _state(self) -> list[_Event]:
        records = reads.selected(self._store, self._store.revision, self._of_records)
        return [_Event(b"ADDED", record) for _, record in records]

    def _replay(self) -> list[_Event]:
        changes = self._store.changes(self.request.served.table, self._after or self._store.revision)
        return list(filter(None, map(self._event, changes)))

    def _event(self, change: Change, old: Obj | None = None, new: Obj | None = None) -> _Event | None:
        selection = self._of_records
        if not selection.matches_key(change.key):
            return None
        before = change.old if change.old and selection.matches(change.old, old) else None
        after = change.new if change.new and selection.matches(change.new, new) else None
        return _as_seen(before, after, change.revision)

    async def _converted(self, events: list[_Event]) -> Iterator[_Event]:
        """Only now can the selectors be asked."""
        matches = self._selection.matches
        formers = [each.former for each in events if each.former and self._selection.needs_objects]
        stored = list(dict.fromkeys([*(each.record for each in events), *formers]))
        converted = dict(zip(stored, await self._converter.from_storage(self.request, stored), strict=True))

        def selected(event: _Event) -> _Event | None:
            record = converted[event.record]
            if not (event.former and self._selection.needs_objects):
                return _Event(event.type, record) if matches(record) else None
            former = converted[event.former]
            return _as_seen(former if matches(former) else None, record if matches(record) else None, record.revision)

        return filter(None, map(selected, events))

    async def _lines(self, events: list[_Event]) -> bytes:
        """Raises ApiError if a conversion webhook fails."""
        served = self.request.served
        return b"".join(
            _line(each.type, served.typed(each.record.data) if self._is_plain else self._show(each.record))
            for each in (await self._converted(events) if served.conversion else events)
        )

    def _bookmark(self, metadata: Obj, revision: int) -> bytes:
        if not self._wants_bookmarks:
            return b""
        served = self.request.served
        marker = {"metadata": {"resourceVersion": str(max(revision, self._after)), **metadata}}
        if encoding.negotiate(self.request.raw.accept).convert_to == encoding.TABLE:
            table: Obj = {"kind": "Table", "apiVersion": "meta.k8s.io/v1", "columnDefinitions": None, "rows": []}
            return _line(b"BOOKMARK", msgspec.json.encode(table | marker))
        return _line(b"BOOKMARK", self._show(marker if served.is_custom else served.conform(marker, [])))

    def _show(self, obj: Record | Obj) -> bytes:
        with_headers, self._has_sent_headers = not self._has_sent_headers, True
        return encoding.one(self.request, obj, self._now, with_headers)


def _as_seen(before: Record | None, after: Record | None, revision: int) -> _Event | None:
    """An object that enters or leaves the selection is added or deleted, as the client sees it."""
    if after:
        return _Event(b"MODIFIED" if before else b"ADDED", after, before)
    return _Event(b"DELETED", before.at(revision)) if before else None


def _line(event_type: bytes, obj: bytes) -> bytes:
    return b'{"type":"%b","object":%b}\n' % (event_type, obj)
