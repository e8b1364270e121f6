from schedcore.extender.touch import ANNOTATION
from tests.schedcore.extender.harness import WANTS, extender, until
from tests.support.objects import NETWORK, host, pod


def retried(cluster):
    return [each["metadata"]["name"] for each in cluster.list("pods") if ANNOTATION in each["metadata"]["annotations"]]


async def refuse(running, cluster, name):
    reply = await running.post("predicates", {"Pod": cluster.get("pod", name), "NodeNames": ["b"]})
    assert reply["NodeNames"] == []


async def test_only_the_pods_that_now_fit_are_retried(cluster):
    cluster.apply([pod("hopeless", annotations={NETWORK: "other"}), pod("web", annotations=WANTS)])
    async with extender(cluster) as running:
        for name in ("hopeless", "web"):
            await refuse(running, cluster, name)
        cluster.apply(host("b", networks=["net"]))
        await until(lambda: retried(cluster))
    assert retried(cluster) == ["web"]


async def test_a_retry_that_fails_is_made_again(cluster):
    cluster.apply(pod(annotations=WANTS))
    async with extender(cluster) as running:
        await refuse(running, cluster, "web")
        fault = cluster.faults.fail(500, verb="patch", resource="pods")
        cluster.apply(host("b", networks=["net"]))
        await until(lambda: retried(cluster))
    assert fault.hits == 1
