import os

from testcontainers.core.container import DockerContainer

from fakecluster.testing import FakeClusterContainer

IMAGE = os.environ["IMAGE_UNDER_TEST"]  # Here, any that has Python's Kubernetes client.
PROGRAM = (
    "from kubernetes import client, config; config.load_config(); print(len(client.CoreV1Api().list_node().items))"
)

with (
    FakeClusterContainer(nodes=2) as cluster,
    cluster.connect(DockerContainer(IMAGE).with_command(["python", "-c", PROGRAM])) as app,
):
    assert app.wait() == 0
    assert app.get_logs()[0] == b"2\n"
