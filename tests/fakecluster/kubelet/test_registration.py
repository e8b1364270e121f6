import pytest

from fakecluster import FakeCluster
from fakecluster.kubelet import NodeRegistration, PodRunner
from fakecluster.real.stand_ins import RemoteManager
from schedcore.inventory import crds
from tests.support.objects import node, pod
from tests.support.services import connect


@pytest.mark.parametrize("host_network", [False, True])
async def test_no_pod_starts_before_its_node_is_registered(host_network):
    """It would be ready without its host's address."""
    with FakeCluster(controllers="none") as cluster:
        cluster.apply([crds.PATH, node("a"), pod(nodeName="a", hostNetwork=host_network)])
        async with connect(cluster) as api, RemoteManager() as manager:
            await manager.stand_in(api, [PodRunner])
            await manager.catch_up()
            assert cluster.get("pod", "web")["status"]["phase"] == "Pending"
            await manager.stand_in(api, [NodeRegistration])
            for _ in range(2):  # The node is registered, and then the pod starts.
                await manager.catch_up()
        status, address = cluster.get("pod", "web")["status"], cluster.get("node", "a")["status"]["addresses"][0]
    assert (status["phase"], status["hostIP"]) == ("Running", address["address"])
    assert (status["podIP"] == status["hostIP"]) == host_network
