"""Many writes that take effect together, or not at all."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.records import Change
from fakecluster.apiserver.storage.store import Store
from fakecluster.runtime.workqueue import Pause
from schedcore.errors import InputError
from schedcore.model.objects import Obj, uid_of

_Result = TypeVar("_Result")
_ABSENT = object()


async def transact(server: ApiServer, write: Callable[[ApiServer], Awaitable[_Result]], pause: Pause) -> _Result:
    """Try `write` on a fork that calls no webhook. If it needed none, the server takes over the fork's changes.

    Otherwise `write` runs again on the server itself, so a webhook sees each object once, and finds the earlier ones if
    it calls back. Controllers pause meanwhile. If it raises then, what it has written is undone.
    """
    draft, store, revision = server.fork(), server.store, server.store.revision
    changes: list[Change] = []
    skipped_before = 0

    def note(change: Change, old: Obj | None, new: Obj | None) -> None:
        nonlocal skipped_before
        changes.append(change)
        skipped_before = draft.outbound.calls

    draft.store.listen_all(note)
    try:
        result = await write(draft)
    except InputError:
        if draft.outbound.calls == skipped_before:  # Otherwise a webhook might have mended the refused object.
            raise
    else:
        if not draft.outbound.calls and store.revision == revision and server.reserved <= draft.reserved:
            server.streams.adopt(draft.streams)
            for change in changes:
                store.replay(change)
            return result
    with pause:
        return await _undone_on_failure(store, write(server))


async def _undone_on_failure(store: Store, work: Awaitable[_Result]) -> _Result:
    changes, task = list[Change](), asyncio.current_task()
    stop = store.listen_all(lambda change, *_: changes.append(change) if asyncio.current_task() is task else None)
    try:
        return await work
    except BaseException:
        for change in changes[::-1]:
            _undo(store, change)
        raise
    finally:
        stop()


def _undo(store: Store, change: Change) -> None:
    """What others have written to the object since then stays."""
    table, key, record = change.table, change.key, store.get(change.table, change.key)
    if change.new is None:
        if change.old and record is None:
            store.put(table, key, change.old.load(), change.old.version)
        return
    if record is None or uid_of(present := record.load()) != uid_of(written := change.new.load()):
        return
    if change.old is None:
        store.delete(table, key)
        return
    former = change.old.load()
    obj = _reverted(former, written, present) if change.old.version == record.version else former
    if former["metadata"].get("generation") != written["metadata"].get("generation"):
        obj["metadata"]["generation"] = present["metadata"]["generation"] + 1  # A client may have seen the last one.
    store.put(table, key, obj, change.old.version)


def _reverted(former: Any, written: Any, present: Any) -> Any:
    """`present`, with the former value wherever the written one still stands."""
    if present == written:
        return former
    former = {} if former is _ABSENT else former
    if not all(isinstance(each, dict) for each in (former, written, present)):
        return present
    values = {
        name: _reverted(*(each.get(name, _ABSENT) for each in (former, written, present))) for name in former | present
    }
    return {name: value for name, value in values.items() if value is not _ABSENT}
