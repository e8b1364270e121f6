import socketserver
import threading

import pytest

from tests.support.objects import container, pod


@pytest.fixture
def db(fake_cluster):
    """The choice of a running pod `db`, in the default cluster. Clients reach it through the stable address."""
    fake_cluster.add_nodes(1)
    containers = [container("app", stdin=True), container("helper")]
    fake_cluster.apply(pod("db", metadata={"labels": {"app": "db"}}, containers=containers))
    fake_cluster.settle()
    return fake_cluster.kubelet.pods("app=db")


@pytest.fixture(scope="module")
def shouting_port():
    """A local server that answers each line in capitals."""

    class Shout(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                self.wfile.write(line.upper())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Shout) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server.server_address[1]
        server.shutdown()
