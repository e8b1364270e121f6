from pathlib import Path

POLICY = """
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: web}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: web}]
  placement:
    replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Aggregated}
"""


def test_replicas_leave_a_cluster_that_cannot_place_them(fake_fleet):
    east = fake_fleet.add_member("east")
    east.add_nodes(5, cpu="1")
    fake_fleet.add_member("west").add_nodes(1, cpu="4")
    fake_fleet.hub.apply([Path(__file__).parent / "deploy/web.yaml", POLICY])  # Five replicas of one CPU each.
    fake_fleet.settle()
    assert fake_fleet.replicas("web") == {"east": 5}

    east.kubelet.node_down("node-1")
    fake_fleet.clock.advance("15m")  # Its pod is evicted, and the new one finds no room.
    fake_fleet.deschedule()
    assert fake_fleet.replicas("web") == {"east": 4, "west": 1}
