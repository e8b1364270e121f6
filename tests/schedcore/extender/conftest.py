import pytest

from fakecluster import FakeCluster
from schedcore.inventory import crds
from tests.support.objects import host, network


@pytest.fixture
def cluster():
    with FakeCluster(controllers="none") as cluster:
        pool = network(startIP="192.0.2.1", endIP="192.0.2.3")
        cluster.apply([crds.PATH, pool, host("a", networks=["net"]), host("b")])
        yield cluster
