from pathlib import Path

from kubernetes.client import CoreV1Api


def test_web_waits_for_room(fake_cluster):
    fake_cluster.add_nodes(2, cpu="2", memory="4Gi")
    fake_cluster.apply(Path(__file__).parent / "deploy/web.yaml")  # Five replicas of one CPU each.
    fake_cluster.settle()

    pods = CoreV1Api(fake_cluster.api_client()).list_namespaced_pod("default").items
    (waiting,) = [pod for pod in pods if pod.status.phase == "Pending"]
    assert "2 Insufficient cpu" in waiting.status.conditions[0].message

    fake_cluster.add_nodes(1)
    fake_cluster.settle()
    assert fake_cluster.get("Deployment", "web")["status"]["readyReplicas"] == 5
