"""A user's test as mypy sees it. It is checked and never run. An `ignore` that hides no error fails the check."""

from typing import Any, assert_type

import fakecluster
import schedcore
from fakecluster import Cluster, Explanation, FakeCluster, FakeFleet, Fault, LoggedRequest, builders
from fakecluster.testing import ClusterFactory


def use(fake_cluster_factory: ClusterFactory, fake_fleet: FakeFleet) -> None:
    with fake_cluster_factory(nodes=2, seed=1) as cluster:
        assert_type(cluster, FakeCluster)
        assert_type(cluster.list("pods"), list[dict[str, Any]])
        assert_type(cluster.explain(builders.pod()), Explanation)
        assert_type(cluster.faults.fail(409), Fault)
        assert_type(cluster.requests[0], LoggedRequest)
    hub: Cluster = fake_fleet.hub
    hub.settle()
    try:
        assert_type(schedcore.judge({}, []), dict[str, schedcore.Verdict])
    except (fakecluster.InputError, schedcore.ApiError) as error:
        assert_type(error, schedcore.InputError | fakecluster.ApiError)

    fakecluster.FakeClutser()  # type: ignore[attr-defined]
    fakecluster.testing.Factory()  # type: ignore[attr-defined]
    schedcore.jugde()  # type: ignore[attr-defined]
    cluster.setle()  # type: ignore[attr-defined]
    fake_cluster_factory(node=1)  # type: ignore[call-arg]
    fake_cluster_factory(seed="1")  # type: ignore[arg-type]
