import pytest

from schedcore.model import pods
from tests.support.objects import container, pod


def cpu(amount, **fields):
    return container(requests={"cpu": amount}, **fields)


def sidecar(amount):
    return cpu(amount, restartPolicy="Always")


@pytest.mark.parametrize(
    ("spec", "millicores"),
    [
        pytest.param({"containers": [cpu(1), cpu("500m")]}, 1500, id="containers add up"),
        pytest.param({"initContainers": [cpu(3), cpu(2)]}, 3000, id="the largest init container"),
        pytest.param({"initContainers": [cpu("500m")]}, 1000, id="a small init container"),
        pytest.param({"initContainers": [sidecar(2)]}, 3000, id="a sidecar keeps running"),
        pytest.param({"initContainers": [sidecar(2), cpu(4)]}, 6000, id="init beside an earlier sidecar"),
        pytest.param({"initContainers": [cpu(4), sidecar(2)]}, 4000, id="init before a sidecar"),
        pytest.param({"resources": {"requests": {"cpu": 5}}, "overhead": {"cpu": "100m"}}, 5100, id="pod level"),
        pytest.param({"containers": [container(resources={"limits": {"cpu": 9}})]}, 0, id="limits are not read"),
    ],
)
def test_pod_requests(spec, millicores):
    assert pods.requests(pod(**{"containers": [cpu(1)]} | spec))["cpu"] == millicores


@pytest.mark.parametrize(
    ("asked", "reason", "millicores"), [(1, None, 2000), (3, "Deferred", 3000), (3, "Infeasible", 2000)]
)
def test_a_pod_that_is_being_resized(asked, reason, millicores):
    status = {"containerStatuses": [cpu(2)], "conditions": [{"type": "PodResizePending", "reason": reason}]}
    assert pods.requests(pod(containers=[cpu(asked)]) | {"status": status})["cpu"] == millicores
