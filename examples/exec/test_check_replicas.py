import pytest
from check_replicas import roles

pytestmark = pytest.mark.fake_cluster(nodes=1, manifests="db.yaml")


def role(call):
    assert call.command == ["role"]
    return "primary\n" if call.pod["metadata"]["name"] == "db-0" else "replica\n"


def test_each_ready_pod_is_asked(fake_cluster):
    fake_cluster.kubelet.pods("app=db").on_exec(role)
    fake_cluster.kubelet.pod("db-1").unready()
    fake_cluster.settle()
    assert roles("db") == {"db-0": "primary", "db-2": "replica"}


def test_a_command_that_fails(fake_cluster):
    fake_cluster.kubelet.pods("app=db").on_exec(role)
    fake_cluster.kubelet.pod("db-0").on_exec(lambda call: ("no connection\n", 2))
    assert roles("db")["db-0"] == "unreachable"
