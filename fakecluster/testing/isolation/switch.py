"""Decides, for one process, whether clients find the user's cluster or the stable address, and where that leads."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from functools import cache, cached_property
from typing import TYPE_CHECKING

from fakecluster.cluster.environment import ROUTERS, Redirection
from fakecluster.runtime.owner import Owner
from fakecluster.testing.isolation.address import Route, StableAddress

if TYPE_CHECKING:
    from fakecluster.cluster.accounts import Account
    from fakecluster.cluster.base import Cluster


class Mode(Enum):
    USER = auto()
    """Clients find the user's cluster, unless some `as_default` block is open."""
    IMPORTING = auto()
    """Clients find the stable address."""
    ISOLATED = auto()
    """Clients find the stable address, and those that lead to the user's cluster all the same are stopped."""


class Switch:
    def __init__(self) -> None:
        self.mode = Mode.USER
        self.isolate_calls = 0
        self._owner = Owner()
        self._defaults: list[Route] = []
        self._fallbacks: list[Route] = []
        self._is_guarding = False
        self._redirection: Redirection | None = None

    @cached_property
    def address(self) -> StableAddress:
        return StableAddress(self._default)

    @property
    def redirection(self) -> Redirection:
        self._redirection = self._redirection or Redirection(self.address.destination)
        return self._redirection

    @contextmanager
    def in_mode(self, mode: Mode) -> Iterator[None]:
        before = self.mode
        try:
            self._set_mode(mode)
            yield
        finally:
            self._set_mode(before)

    def begin_test(self, mode: Mode) -> None:
        """The mode lasts until the next test begins, because the threads of a shared fixture run between tests too."""
        if mode is self.mode is Mode.ISOLATED:
            self.enforce()
        else:
            self._set_mode(mode)

    def isolate(self) -> None:
        """For the rest of a test that asks for one of our fixtures by `getfixturevalue`, which nothing foretells."""
        self.isolate_calls += 1
        self._set_mode(Mode.ISOLATED)

    def _set_mode(self, mode: Mode) -> None:
        if mode is self.mode:
            return
        self.mode = mode
        if mode is Mode.ISOLATED and not self._is_guarding:
            from fakecluster.testing.isolation import connections, guard

            self._is_guarding = True
            guard.install(self.address.destination.url, self._guarded_variables)
            connections.share(self.address.destination.url)
        if self._owner.is_here:
            self.enforce()

    def enforce(self) -> None:
        """Put in force what the mode asks for, whatever the program has changed since."""
        if self.mode is not Mode.USER or self._defaults:
            self.address.restore_kubeconfig()
            self.redirection.apply(self._defaults[-1].destination if self._defaults else self.address.destination)
        elif self._redirection:
            self._redirection.undo()

    def adopt(self) -> None:
        """If the program has just chosen a cluster, keep that for the tests that are not isolated, and hide it."""
        self.redirection.adopt()
        if edited := self.address.restore_kubeconfig():
            self.redirection.usual["KUBECONFIG"] = str(edited)
        self.redirection.apply()

    @contextmanager
    def as_default(self, cluster: "Cluster", account: "Account | None" = None) -> Iterator[None]:
        with self._routed(self.address.route(cluster, account), self._defaults):
            self.enforce()
            yield

    @contextmanager
    def as_fallback(self, cluster: "Cluster") -> Iterator[None]:
        """Inside the block, isolated tests reach this cluster while none is the default."""
        with self._routed(self.address.route(cluster), self._fallbacks):
            yield

    @contextmanager
    def _routed(self, route: Route, routes: list[Route]) -> Iterator[None]:
        routes.append(route)
        self.redirection.forget_discovery()
        route.cluster._off_loop.callback(self.address.disconnect, route.cluster)
        try:
            yield
        finally:
            self._leave(route, routes)

    def _leave(self, route: Route, routes: list[Route]) -> None:
        routes.remove(route)
        if not self._owner.is_here:  # A forked child is on its way out, and the address is its parent's.
            return
        if all(each.cluster is not route.cluster for each in self._defaults):
            self.address.disconnect(route.cluster)
        self.redirection.forget_discovery()
        if routes is self._defaults:
            self.enforce()

    def _default(self) -> Route | None:
        """The server's thread calls this."""
        fallbacks = self._fallbacks if self.mode is Mode.ISOLATED else []
        return next(reversed([*fallbacks, *self._defaults]), None)

    def _guarded_variables(self) -> Mapping[str, str] | None:
        return self.redirection.usual if self.mode is Mode.ISOLATED else None


def current() -> Switch:
    """This process's switch. A forked child, as under pytest-forked, gets its own."""
    return _switch(os.getpid())


@cache
def _switch(pid: int) -> Switch:
    switch = Switch()
    ROUTERS[pid] = switch.as_default
    return switch
