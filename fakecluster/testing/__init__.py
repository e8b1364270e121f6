"""Support for the tests of other projects."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fakecluster.testing.container import FakeClusterContainer as FakeClusterContainer


def __getattr__(name: str) -> Any:
    # testcontainers is an extra, and the pytest plugin loads this package in every test run.
    if name == "FakeClusterContainer":
        from fakecluster.testing.container import FakeClusterContainer

        return FakeClusterContainer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
