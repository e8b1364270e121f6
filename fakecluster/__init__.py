"""An in-memory Kubernetes cluster for tests."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fakecluster.cluster import FakeCluster

__all__ = ["FakeCluster"]


def __getattr__(name: str) -> Any:
    # The pytest plugin loads this package in every test run, whether or not a cluster is wanted.
    if name == "FakeCluster":
        from fakecluster.cluster import FakeCluster

        return FakeCluster
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
