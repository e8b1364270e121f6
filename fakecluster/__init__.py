"""An in-memory Kubernetes cluster for tests."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fakecluster.cluster.fake import FakeCluster
    from fakecluster.cluster.fleet import FakeFleet

__all__ = ["FakeCluster", "FakeFleet"]
_HOMES = {"FakeCluster": "fakecluster.cluster.fake", "FakeFleet": "fakecluster.cluster.fleet"}


def __getattr__(name: str) -> Any:
    # The pytest plugin loads this package in every test run, whether or not a cluster is wanted.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
