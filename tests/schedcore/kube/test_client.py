from schedcore.model.resources import PODS
from tests.support.services import connect


async def test_a_list_is_retried_when_the_server_says_when(fake_cluster):
    fake_cluster.faults.fail(429, retry_after=1, verb="list")
    async with connect(fake_cluster) as api:
        assert await api.list(PODS) == []
