"""Removes each event an hour after its last write, as etcd does with the leases of `--event-ttl`."""

from collections.abc import Iterable

from fakecluster.apiserver.storage.lister import StoreLister
from fakecluster.runtime.controller import Context, Controller, Watch
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import EVENTS

_TTL_SECONDS = 3600
_LEASE_REUSE_SECONDS = 60


class EventExpiry(Controller):
    """The events of one minute share a lease, as in etcd, so they cost two timers together.

    A key holds a moment. With no revision, a lease closes then; with one, the events up to that revision expire.
    So all state is in the timers, which a fork inherits. Like etcd it passes admission and finalizers by.
    """

    keeps_only_caches = True

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        assert isinstance(cluster.lister, StoreLister)
        self._store = cluster.lister.store
        self._has_open_lease = False

    def watches(self) -> Iterable[Watch]:
        return [Watch(EVENTS, self._open_lease)]

    def _open_lease(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        if new is None or self._has_open_lease:
            return ()
        self._has_open_lease = True
        return [Key(repr(self.clock.now() + _LEASE_REUSE_SECONDS), "")]

    async def reconcile(self, key: Key) -> float | None:
        (moment, revision), now = key, self.clock.now()
        left = float(moment) - now
        if not revision:
            self._has_open_lease = left > 0
        if left > 0:
            return left
        if revision:
            records, last = self._store.records(EVENTS.name), int(revision)
            for event in [each for each, record in records.items() if record.revision <= last]:
                self._store.delete(EVENTS.name, event)
        else:  # It counts from now, because `load` may have moved the clock far since it wrote the events.
            self.enqueue(Key(repr(now + _TTL_SECONDS), str(self._store.revision)))
        return None
