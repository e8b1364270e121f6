"""Many writes that take effect together, or not at all."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.records import Change


class Draft(NamedTuple):
    server: ApiServer
    rng: random.Random


@contextmanager
def transaction(server: ApiServer, rng: random.Random) -> Iterator[Draft]:
    """A fork of the server to write to. Unless the block raises, the server's store then gets the same changes.

    The block must not yield to the loop, so that nothing else writes meanwhile. `rng` moves on only with success.
    """
    drawn = random.Random()
    drawn.setstate(rng.getstate())
    draft, store, revision = server.fork(drawn), server.store, server.store.revision
    changes: list[Change] = []
    draft.store.listen_all(lambda change, old, new: changes.append(change))
    yield Draft(draft, drawn)
    assert store.revision == revision, "the store changed during a transaction"
    rng.setstate(drawn.getstate())
    for change in changes:
        if change.new:
            store.put(change.table, change.key, change.new.load())
        else:
            store.delete(change.table, change.key)
