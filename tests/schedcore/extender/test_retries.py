import pytest

from schedcore.extender import retries
from schedcore.extender.touch import ANNOTATION
from schedcore.model.resources import PODS
from tests.schedcore.extender.harness import WANTS, extender, retried, until
from tests.support.objects import IP, NETWORK, host, node, pod

NODES = [f"node-{i}" for i in range(120)]


async def refuse(running, name, nodes=("b",)):
    assert (await running.offer(name, nodes))["NodeNames"] == []


async def test_only_the_pods_that_now_fit_are_retried(cluster):
    cluster.apply([pod("hopeless", annotations={NETWORK: "other"}), pod("web", annotations=WANTS)])
    async with extender(cluster) as running:
        for name in ("hopeless", "web"):
            await refuse(running, name)
        cluster.apply(host("b", networks=["net"]))
        await until(lambda: retried(cluster))
    assert retried(cluster) == ["web"]


@pytest.mark.slow
async def test_a_retry_that_fails_is_made_again(cluster):
    cluster.apply(pod(annotations=WANTS))
    async with extender(cluster) as running:
        await refuse(running, "web")
        fault = cluster.faults.fail(500, verb="patch", resource="pods")
        cluster.apply(host("b", networks=["net"]))
        await until(lambda: retried(cluster))
    assert fault.hits == 1


async def is_retried(running, cluster, name, nodes):
    """Refuse the pod. Retries are judged in turn, so that of a later pod tells that this one has had its chance."""

    def stamp(name):
        return cluster.get("pod", name)["metadata"]["annotations"].get(ANNOTATION)

    before = stamp(name)
    await refuse(running, name, nodes)
    for _ in range(2):
        earlier = stamp("witness")
        running._retries.note_unanswered(cluster.get("pod", "witness"))
        await until(lambda earlier=earlier: stamp("witness") != earlier)
    return stamp(name) != before


def make_large(cluster, monkeypatch, **spec_of_the_last):
    """Only the last node has the network. There are two rounds of two attempts, without pauses."""
    monkeypatch.setattr(retries, "_ROUNDS", 2)
    monkeypatch.setattr(retries, "_LONGEST_PAUSE_SECONDS", 0)
    monkeypatch.setattr(retries, "_PAUSE_SECONDS", 0)
    cluster.apply([*map(node, NODES[:-1]), node(NODES[-1]) | {"spec": spec_of_the_last}])
    tolerant = {"annotations": WANTS, "tolerations": [{"key": "node.kubernetes.io/not-ready", "operator": "Exists"}]}
    cluster.apply([host(NODES[-1], networks=["net"]), pod(**tolerant), pod("witness", annotations=WANTS)])


async def test_a_pod_is_retried_for_a_node_outside_the_sample_but_not_for_ever(cluster, monkeypatch):
    make_large(cluster, monkeypatch)
    async with extender(cluster) as running:
        outcomes = [await is_retried(running, cluster, "web", NODES[:100]) for _ in range(6)]
        assert outcomes == [True] * 4 + [False] * 2
        cluster.apply(host(NODES[-2], networks=["net"]))
        before = cluster.get("pod", "web")
        await until(lambda: cluster.get("pod", "web") != before)
        assert await is_retried(running, cluster, "web", NODES[:100])


async def test_a_small_offer_counts_as_a_sample_only_while_it_changes(cluster, monkeypatch):
    make_large(cluster, monkeypatch)
    async with extender(cluster) as running:
        offers = NODES[:3], NODES[3:6], NODES[3:6]
        assert [await is_retried(running, cluster, "web", offer) for offer in offers] == [True, True, False]


@pytest.mark.parametrize("spec", [{"unschedulable": True}, {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}])
async def test_a_node_that_the_scheduler_would_never_offer_causes_no_retry(cluster, monkeypatch, spec):
    make_large(cluster, monkeypatch, **spec)
    async with extender(cluster) as running:
        assert not await is_retried(running, cluster, "web", NODES[:100])


async def test_a_pod_that_fits_nowhere_is_left_alone(cluster, monkeypatch):
    make_large(cluster, monkeypatch)
    cluster.apply(pod("hopeless", annotations={NETWORK: "other"}))
    async with extender(cluster) as running:
        assert not await is_retried(running, cluster, "hopeless", NODES[:100])


async def test_a_failed_preemption_does_not_hide_the_nodes_that_the_filter_refused(cluster):
    cluster.apply(pod(annotations=WANTS))
    async with extender(cluster) as running:
        await refuse(running, "web")
        request = {"Pod": cluster.get("pod", "web"), "NodeNameToMetaVictims": {"c": {"Pods": [{"UID": "victim"}]}}}
        assert await running.post("preempt", request) == {"NodeNameToMetaVictims": {}}
        cluster.apply(host("b", networks=["net"]))
        await until(lambda: retried(cluster) == ["web"])


async def test_a_pod_is_retried_when_a_waiting_pod_gives_up_the_last_address(cluster):
    waiting = [pod(f"names-{i}", annotations=WANTS | {IP: f"192.0.2.{i}"}) for i in (1, 2, 3)]
    cluster.apply([*waiting, pod(annotations=WANTS)])
    async with extender(cluster) as running:
        await refuse(running, "web", ["a"])
        await running.api.delete(PODS, cluster.get("pod", "names-2"))
        await until(lambda: retried(cluster) == ["web"])
