"""Support for the tests of other projects."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["ClusterFactory", "FakeClusterContainer"]

if TYPE_CHECKING:
    from fakecluster.testing.container import FakeClusterContainer
    from fakecluster.testing.factory import ClusterFactory
else:
    # Names load on first use, because testcontainers is an extra and every test run imports this package.
    # Type checkers must not see `__getattr__`, or they would accept any name.
    _HOMES = {"ClusterFactory": "fakecluster.testing.factory", "FakeClusterContainer": "fakecluster.testing.container"}

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
