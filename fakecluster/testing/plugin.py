"""The pytest plugin. It loads in every test run of every project that installs us, so it imports late."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from fakecluster.cluster import FakeCluster


@pytest.fixture
def fake_cluster() -> Iterator["FakeCluster"]:
    """A fresh fake Kubernetes cluster, with all controllers and no nodes."""
    from fakecluster.cluster import FakeCluster

    with FakeCluster() as cluster:
        yield cluster
