import pytest

from fakecluster import FakeCluster
from tests.support.objects import node


@pytest.fixture
def cluster(kube):
    """`kube` with one node, `a`."""
    kube.add_nodes(node("a", cpu=4))
    return kube


@pytest.fixture
def frozen():
    """A fake with two nodes, for the timers that are too long to wait for on the real binaries."""
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.add_nodes(2)
        yield cluster
