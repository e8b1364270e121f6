"""An in-memory Kubernetes cluster for tests."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fakecluster.cluster import FakeCluster
    from fakecluster.multicluster import FakeFleet

__all__ = ["FakeCluster", "FakeFleet"]
_HOMES = {"FakeCluster": "fakecluster.cluster", "FakeFleet": "fakecluster.multicluster"}


def __getattr__(name: str) -> Any:
    # The pytest plugin loads this package in every test run, whether or not a cluster is wanted.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
