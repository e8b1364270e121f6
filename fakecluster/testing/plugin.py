"""The pytest plugin. It loads in every test run of every project that installs us, so it imports late."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from fakecluster.cluster import FakeCluster
    from fakecluster.multicluster import FakeFleet


@pytest.fixture
def fake_cluster() -> Iterator["FakeCluster"]:
    """A fresh fake Kubernetes cluster, with all controllers and no nodes."""
    from fakecluster.cluster import FakeCluster

    with FakeCluster() as cluster:
        yield cluster


@pytest.fixture
def fake_fleet() -> Iterator["FakeFleet"]:
    """A fresh Karmada-style hub, with no members."""
    from fakecluster.multicluster import FakeFleet

    with FakeFleet() as fleet:
        yield fleet
