import pytest

from tests.support.objects import container, pod
from tests.support.rules import (
    fitting,
    member,
)


def listening(**port):
    return container(ports=[{"containerPort": 1, "hostPort": 80, **port}])


@pytest.mark.parametrize(
    ("held", "wanted", "clash"),
    [
        ({"containers": [listening()]}, {}, True),
        ({"containers": [listening()]}, {"hostPort": 81}, False),
        ({"containers": [listening()]}, {"protocol": "UDP"}, False),
        ({"containers": [listening()]}, {"hostIP": "192.0.2.1"}, True),
        ({"containers": [listening(hostIP="192.0.2.2")]}, {"hostIP": "192.0.2.1"}, False),
        ({"containers": [listening(hostIP="::")]}, {"hostIP": "2001:db8::1"}, False),
        ({"initContainers": [listening()]}, {}, False),
        ({"initContainers": [listening() | {"restartPolicy": "Always"}]}, {}, True),
    ],
)
def test_host_ports(held, wanted, clash):
    nodes = fitting("NodePorts", pod(containers=[listening(**wanted)]), member("db", "a", **held))
    assert nodes == ("bcd" if clash else "abcd")
