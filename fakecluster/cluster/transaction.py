"""Many writes that take effect together, or not at all."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from fakecluster.apiserver.registry.generic import until_committed
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.records import Change
from fakecluster.apiserver.storage.store import Conflict

_Result = TypeVar("_Result")


async def transact(server: ApiServer, write: Callable[[ApiServer], Awaitable[_Result]]) -> _Result:
    """Run `write` on a fork. Unless it raises, the server then takes over the fork's changes and random draws.

    It runs once, unless it waits for an admission plugin and something else writes or allocates meanwhile.
    """

    async def attempt() -> _Result:
        draft, store, revision = server.fork(), server.store, server.store.revision
        changes: list[Change] = []
        draft.store.listen_all(lambda change, old, new: changes.append(change))
        result = await write(draft)
        if store.revision != revision or not server.reserved <= draft.reserved:
            raise Conflict(None)
        server.streams.adopt(draft.streams)
        for change in changes:
            if change.new:
                store.put(change.table, change.key, change.new.load())
            else:
                store.delete(change.table, change.key)
        return result

    return await until_committed(attempt)
