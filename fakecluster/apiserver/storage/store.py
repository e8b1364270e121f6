"""Tables of objects under one revision counter: what etcd and the watch cache are to a real server."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import TypeAlias

from fakecluster.apiserver.storage.records import Change, Record
from schedcore.model.indexes import Indexer
from schedcore.model.objects import Key, Obj

Listener: TypeAlias = Callable[[Change, Obj | None, Obj | None], None]
"""Takes a change with its old and new object decoded. It must not alter them, or write to the store."""

_Values: TypeAlias = Callable[[Obj], Iterable[str]]
MAX_OBJECT_BYTES = 3 * 2**19
"""etcd's default limit."""
_MAX_LOG_BYTES = 128 * 2**20


class Compacted(Exception):
    """The event log no longer reaches back to the revision."""


class Conflict(Exception):
    """What is stored under the key is not what the writer expected."""

    def __init__(self, found: Record | None) -> None:
        self.found = found


class TooLarge(Exception):
    """The object is over `MAX_OBJECT_BYTES`."""


class Store:
    """Not thread-safe. Listeners hear of each change in order, before the write returns."""

    def __init__(self, log_length: int = 10_000) -> None:
        self.revision = 0
        self.initial_revision = 0
        """The records up to this one are those that a new cluster starts with."""
        self.before_write: Callable[[str], None] = lambda table: None
        """It is given the table, which is still unchanged. It may add listeners, and must not write."""
        self._preloaded = 0
        self._tables: defaultdict[str, dict[Key, Record]] = defaultdict(dict)
        self._orders: dict[str, list[Key]] = {}
        self._log: deque[Change] = deque()
        self._log_length = log_length
        self._log_bytes = 0
        self._indexes: defaultdict[str, dict[_Values, Indexer]] = defaultdict(dict)
        self._listeners: defaultdict[str, list[Listener]] = defaultdict(list)
        self._listeners_to_all: list[Listener] = []

    @property
    def oldest_revision(self) -> int:
        """The earliest revision that can still be listed or watched from."""
        return self.revision - len(self._log)

    def get(self, table: str, key: Key) -> Record | None:
        return self._tables[table].get(key)

    def records(self, table: str, revision: int | None = None) -> Mapping[Key, Record]:
        """The table as it is, or as it was at an earlier revision. Raises Compacted."""
        if revision is None:
            return self._tables[table]
        records = dict(self._tables[table])
        for change in reversed(self.changes(table, after=revision)):
            if change.old:
                records[change.key] = change.old
            else:
                del records[change.key]
        return records

    def written(self, table: str) -> list[Record]:
        """The table without the records that are still as `preload` gave them."""
        return [record for record in self._tables[table].values() if record.revision > self._preloaded]

    def ordered(self, table: str, revision: int) -> tuple[Mapping[Key, Record], Sequence[Key]]:
        """The table at a revision, and its keys in the order of their text. Raises Compacted."""
        if revision != self.revision and self.changes(table, after=revision):
            records = self.records(table, revision)
            return records, sorted(records, key=str)
        if table not in self._orders:
            self._orders[table] = sorted(self._tables[table], key=str)
        return self._tables[table], self._orders[table]

    def changes(self, table: str, after: int) -> list[Change]:
        """Oldest first. Raises Compacted."""
        if after < self.oldest_revision:
            raise Compacted
        recent = islice(reversed(self._log), max(self.revision - after, 0))
        return [change for change in recent if change.table == table][::-1]

    def find(self, table: str, values: _Values, value: str) -> list[Record]:
        """The records for which `values` gives `value`."""
        records = self._tables[table]
        return list(map(records.__getitem__, self.indexer(table, values).find(value)))

    def indexer(self, table: str, values: _Values) -> Indexer:
        """The first call with a function builds its index."""
        records, indexes = self._tables[table], self._indexes[table]
        if values not in indexes:
            indexes[values] = Indexer(values, ((key, record.load()) for key, record in records.items()))
        return indexes[values]

    def expect(self, table: str, key: Key, revision: int | None) -> Record | None:
        """Raise Conflict unless the object is at this revision, or with None is absent."""
        found = self._tables[table].get(key)
        if (found.revision if found else None) != revision:
            raise Conflict(found)
        return found

    def swap(self, table: str, key: Key, revision: int | None, obj: Obj, version: str = "") -> Record:
        """Compare and swap: `put`, if `expect` holds. Raises Conflict or TooLarge."""
        self.expect(table, key, revision)
        record = Record.stamp(obj, self.revision + 1, version)
        if len(record.data) > MAX_OBJECT_BYTES:
            raise TooLarge
        return self._put(table, key, record, obj)

    def put(self, table: str, key: Key, obj: Obj, version: str = "") -> Record:
        """Store `obj` at the next revision, whatever is there. The caller must not change it afterwards."""
        return self._put(table, key, Record.stamp(obj, self.revision + 1, version), obj)

    def replay(self, change: Change) -> None:
        """Make a change that a fork has made. This store must be at the revision that the fork was at before it."""
        if change.new:
            self._put(change.table, change.key, change.new, change.new.load())
        else:
            self.delete(change.table, change.key)

    def preload(self, tables: Mapping[str, Mapping[Key, Record]]) -> None:
        """Start an empty store with shared records, which have the revisions from 1 on. Nobody hears of them."""
        self._tables.update({table: dict(records) for table, records in tables.items()})
        self.revision = self._preloaded = sum(map(len, tables.values()))

    def delete(self, table: str, key: Key) -> None:
        self.before_write(table)
        self._publish(Change(self.revision + 1, table, key, self._tables[table].pop(key), None), None)

    def listen(self, table: str, listener: Listener) -> Callable[[], None]:
        """Returns a function that removes the listener."""
        self._listeners[table].append(listener)
        return lambda: self._listeners[table].remove(listener)

    def listen_all(self, listener: Listener) -> Callable[[], None]:
        """As `listen`, for every table, including those that do not exist yet."""
        self._listeners_to_all.append(listener)
        return lambda: self._listeners_to_all.remove(listener)

    def tables(self) -> list[str]:
        """The tables that hold something."""
        return [table for table, records in self._tables.items() if records]

    def compact(self) -> None:
        """Forget the event log, and move on by one revision, so that none so far can be listed or watched from."""
        self._log.clear()
        self._log_bytes = 0
        self.revision += 1

    def fork(self, *, with_indexes: bool = False, with_log: bool = False) -> "Store":
        """An independent store that shares the records. It has no listeners."""
        fork = Store(self._log_length)
        fork.revision, fork.initial_revision, fork._preloaded = self.revision, self.initial_revision, self._preloaded
        if with_log:
            fork._log, fork._log_bytes = self._log.copy(), self._log_bytes
        fork._tables.update({table: dict(records) for table, records in self._tables.items()})
        for table, indexes in self._indexes.items() if with_indexes else ():
            fork._indexes[table] = {values: indexer.copy() for values, indexer in indexes.items()}
        return fork

    def _put(self, table: str, key: Key, record: Record, obj: Obj) -> Record:
        self.before_write(table)
        change = Change(record.revision, table, key, self.get(table, key), record)
        self._tables[table][key] = record
        self._publish(change, obj)
        return record

    def _publish(self, change: Change, new: Obj | None) -> None:
        self.revision = change.revision
        self._log.append(change)
        self._log_bytes += _size(change)
        while len(self._log) > self._log_length or self._log_bytes > _MAX_LOG_BYTES:
            self._log_bytes -= _size(self._log.popleft())
        if not (change.old and change.new):
            self._orders.pop(change.table, None)
        old = change.old.load() if change.old else None
        for indexer in self._indexes[change.table].values():
            indexer.update(change.key, old, new)
        for listener in (*self._listeners[change.table], *self._listeners_to_all):
            listener(change, old, new)


def _size(change: Change) -> int:
    """The bytes that only the event log keeps in memory."""
    return len(change.old.data) if change.old else 0
