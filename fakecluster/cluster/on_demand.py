"""Starts each controller of a cluster when it could first have work. Most tests give work to few of them."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

from fakecluster.apiserver.storage.lister import EVERY_TABLE, StoreLister
from fakecluster.cluster.components import Factory
from fakecluster.runtime.controller import Context
from fakecluster.runtime.manager import Manager
from fakecluster.runtime.workqueue import Unfinished, WorkQueue

Idle: TypeAlias = dict[Factory, frozenset[str]]
"""Of one starting state: the controllers that find no work in it, and the tables that each of them watches."""


class OnDemand:
    """A controller that is known to be idle is started just before the first write to a table that it watches.

    Until then all that it watches is as it was at the start, so it comes to know the same as if it had started then.
    It also keeps its place among the controllers that hear of a change. The first cluster that starts from a state
    starts every controller, and so fills in `idle` for the later ones.
    """

    def __init__(
        self,
        manager: Manager,
        context: Context,
        factories: Sequence[Factory],
        idle: Idle,
        unfinished: Sequence[Unfinished] | None = None,
    ) -> None:
        """`unfinished` is given in a fork, for each controller."""
        assert isinstance(context.lister, StoreLister)
        self._manager, self._context, self._lister = manager, context, context.lister
        self._factories, self._unfinished = factories, unfinished
        self._queues: dict[int, WorkQueue] = {}
        self._waiting: dict[int, frozenset[str]] = {}
        self._written: set[str] = set()
        for place, factory in enumerate(factories):
            kind = factory.func if isinstance(factory, partial) else factory  # Options do not change what it watches.
            if (tables := idle.get(kind)) is not None:
                self._waiting[place] = tables
                continue
            tables = self._start(place)
            if not (self._queues[place].task or self._queues[place].failure):
                idle[kind] = tables
        self._lister.store.before_write = self._before_write

    def unfinished(self) -> list[Unfinished]:
        """For each controller. One that has not started hands on what it was given."""
        given = self._unfinished or [Unfinished()] * len(self._factories)
        return [self._queues[place].unfinished() if place in self._queues else each for place, each in enumerate(given)]

    def _before_write(self, table: str) -> None:
        if table not in self._written and not self._manager.is_stopped:
            self._written.add(table)
            for place in [place for place, tables in self._waiting.items() if table in tables or EVERY_TABLE in tables]:
                del self._waiting[place]
                self._start(place)

    def _start(self, place: int) -> frozenset[str]:
        unfinished = self._unfinished[place] if self._unfinished else None
        with self._lister.subscribing(place) as tables:
            controller = self._factories[place](self._context)
            self._queues[place] = self._manager.start(controller, unfinished, self._lister.store.initial_revision)
        return frozenset(tables)
