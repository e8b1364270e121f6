"""The extender's command beside the real kube-scheduler, as the printed manifests run them."""

import os
import re
import signal
from collections import Counter
from contextlib import AsyncExitStack, ExitStack

import pytest

from fakecluster.real.plane import control_plane
from fakecluster.real.stand_ins import RemoteManager
from fakecluster.runtime import loop
from schedcore.inventory import crds
from schedcore.kube.discovery import install_definitions
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import name_of
from schedcore.model.volumes import SELECTED_NODE
from tests.schedcore.extender.deployed import Installation
from tests.schedcore.extender.harness import WANTS
from tests.support.objects import IP, claim, host, manifest, network, node, pod, storage_class
from tests.support.rest import Rest, collection, eventually

pytestmark = pytest.mark.real

NODES = [f"node-{i}" for i in range(5)]
SHORT_LEASE = (
    "--leader-elect-lease-duration=3s",
    "--leader-elect-renew-deadline=2s",
    "--leader-elect-retry-period=200ms",
)
ACCEPT_EVERYTHING = """
from schedcore.predicates import registry, verdict
registry.PREDICATES["local-volume"] = lambda pod, state: verdict.FITS
"""


@pytest.fixture
def installation(real, tmp_path):
    with ExitStack() as stack:
        yield Installation(real, tmp_path, stack)


def ours(name, **fields):
    return pod(name, schedulerName="schedcore", **fields)


def placed(kube):
    return [each for each in kube.list(pod()) if "nodeName" in each["spec"]]


def waits_for(each, reason):
    return any(reason in condition.get("message", "") for condition in each["status"].get("conditions", ()))


@pytest.fixture
def crowd(real):
    """200 pods wait for 50 addresses. Calling the result waits until the first is bound."""
    real.add_nodes(*map(node, NODES))
    real.create(network(startIP="192.0.2.1", endIP="192.0.2.50"), *(host(name, networks=["net"]) for name in NODES))
    last = real.create(*(ours(f"web-{i}", annotations=WANTS) for i in range(200)))
    since = last["metadata"]["resourceVersion"]
    with real.watch(collection(last), resourceVersion=since, fieldSelector="spec.nodeName!=") as events:
        yield lambda: next(events)


def assert_each_address_is_used_once(kube):
    eventually(lambda: all("nodeName" in each["spec"] or waits_for(each, "no free IPs") for each in kube.list(pod())))
    eventually(lambda: len(placed(kube)) >= 50)
    used = Counter(each["metadata"]["annotations"][IP] for each in placed(kube))
    assert used == Counter(f"192.0.2.{i}" for i in range(1, 51))


@pytest.mark.usefixtures("crowd")
def test_a_burst_for_addresses(real, installation):
    installation.scheduler("scheduler", installation.extender("extender"))
    assert_each_address_is_used_once(real)


def test_a_burst_while_the_extender_is_killed(real, installation, crowd):
    first = installation.extender("first", *SHORT_LEASE)
    installation.scheduler("scheduler", first)
    crowd()
    first.kill()
    first.wait()
    installation.extender("second", *SHORT_LEASE, address=first.address)
    assert_each_address_is_used_once(real)


def test_a_burst_while_a_replica_is_paused_past_its_lease(real, installation, crowd):
    """The schedulers hold no Lease here, so the one that wakes up goes on with its binds."""
    first = installation.extender("first", *SHORT_LEASE)
    eventually(lambda: "leading" in installation.log("first"))
    second = installation.extender("second", *SHORT_LEASE)
    replica = first, installation.scheduler("first-scheduler", first, elected=False)
    crowd()
    for process in replica:
        process.send_signal(signal.SIGSTOP)
    before = len(placed(real))
    installation.scheduler("second-scheduler", second, elected=False)
    eventually(lambda: "leading" in installation.log("second") and len(placed(real)) >= min(before + 5, 50))
    for process in replica:
        process.send_signal(signal.SIGCONT)
    assert_each_address_is_used_once(real)


@pytest.mark.parametrize("by_name", [True, False], ids=["names", "objects"])
def test_all_four_verbs_and_a_retry_under_the_printed_rights(real, installation, by_name):
    real.add_nodes(node("a", cpu=1), node("b", cpu=1))
    real.create(network(cidr="192.0.2.1/32"), host("a", networks=["net"]), host("b", networks=["net"]))
    real.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=1000))
    extender = installation.extender("extender")
    installation.scheduler("scheduler", extender, by_name)
    holder = real.create(ours("holder", annotations=WANTS, requests={"cpu": "1"}))
    home = eventually(lambda: real.get(holder)["spec"]["nodeName"])
    bystander = real.create(ours("bystander", requests={"cpu": "1"}))
    eventually(lambda: real.get(bystander)["spec"]["nodeName"])

    urgent = real.create(ours("urgent", annotations=WANTS, requests={"cpu": "1"}, priorityClassName="urgent"))
    assert eventually(lambda: real.get(urgent)["spec"]["nodeName"]) == home
    assert "deletionTimestamp" not in real.get(bystander)["metadata"]

    late = real.create(ours("late", annotations=WANTS))
    eventually(lambda: waits_for(real.get(late), "no free IPs"))
    real.patch(network(), {"spec": {"cidr": "192.0.2.0/31"}})
    assert eventually(lambda: real.get(late)["metadata"]["annotations"][IP]) == "192.0.2.0"

    metrics = installation.get(extender, "/metrics").data.decode()
    for verb in ("filter", "prioritize", "preempt", "bind"):
        assert f'requests_total{{outcome="ok",verb="{verb}"}}' in metrics
    assert "malformed" not in metrics
    assert "forbidden" not in installation.log("extender") + installation.log("scheduler")


def test_the_one_node_that_fits_is_found_among_many(real, installation):
    """A sample has 100 of the 130 nodes and starts where the last one ended, so one in five at least lacks a node."""
    real.create(*(node(f"node-{i}") for i in range(130)), network(), host("node-115", networks=["net"]))
    extender = installation.extender("extender")
    for config, without in {"printed": [], "sampling": ["percentageOfNodesToScore"]}.items():
        scheduler = installation.scheduler(config, extender, elected=False, without=without)
        for i in range(6):
            web = real.create(ours(f"{config}-{i}", annotations=WANTS, tolerations=[{"operator": "Exists"}]))
            assert eventually(lambda web=web: real.get(web)["spec"]["nodeName"]) == "node-115"
        assert any("Not found candidate host" in failures(real, f"{config}-{i}") for i in range(6)) == bool(without)
        scheduler.kill()


def failures(kube, name):
    events = kube.ok("GET", "/api/v1/namespaces/default/events", fieldSelector=f"involvedObject.name={name}")["items"]
    return "\n".join(event["message"] for event in events if event["reason"] == "FailedScheduling")


def test_the_events_of_a_pod_say_why_the_extender_does_not_act(real, installation):
    real.add_nodes(node("a", cpu=1))
    real.create(host("a"), manifest("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=1000))
    victim = real.create(pod("victim", requests={"cpu": "1"}, nodeName="a"))
    denied = installation.extender("denied", "--leader-elect-resource-name=not-ours", ready=False)
    installation.scheduler("scheduler", denied)
    urgent = real.create(ours("preempting", requests={"cpu": "1"}, priorityClassName="urgent"))
    real.create(ours("filtered"))
    for name in ("preempting", "filtered"):
        eventually(lambda name=name: re.search('not ready: .*"not-ours" is forbidden', failures(real, name)))
    assert "deletionTimestamp" not in real.get(victim)["metadata"]
    real.delete(urgent)

    denied.kill()
    denied.wait()
    installation.extender("leader", "--leader-elect-lease-duration=1h", "--leader-elect-retry-period=9s")
    installation.extender("follower", address=denied.address)
    real.create(ours("bound"))
    eventually(lambda: re.search("not the leader: .* holds the Lease", failures(real, "bound")))


def stateful(i):
    return claim(f"data-{i}", size="3Gi"), ours(f"db-{i}", claims=[f"data-{i}"])


def refusals_of_the_provisioner(kube):
    events = kube.ok("GET", "/api/v1/namespaces/default/events")["items"]
    return [event for event in events if event["reason"] == "ProvisioningFailed"]


def burst(kube, group, sizes):
    """Four hosts have room for one pod each, and four pods all prefer the first. Waits for the outcome."""
    names, labels = [f"{group}-{i}" for i in range(4)], {"group": group}
    kube.create(*(host(name, storage="100Gi") for name in names))
    kube.add_nodes(*(node(name, labels=labels) for name in names))
    claims = {name: [claim(f"{name}-{i}", size) for i, size in enumerate(sizes)] for name in names}
    kube.create(*(each for own in claims.values() for each in own))
    first = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": names[:1]}]}
    preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": first}]}
    spec = {"affinity": {"nodeAffinity": preferred}, "nodeSelector": labels}
    kube.create(*(ours(name, claims=map(name_of, own), **spec) for name, own in claims.items()))
    eventually(lambda: set(map(name_of, placed(kube))).issuperset(names) or refusals_of_the_provisioner(kube))


class TestABurstForStorage:
    @pytest.fixture
    def real(self):
        """A plane of its own: kube-controller-manager would go on writing events about these claims for minutes."""
        stack = AsyncExitStack()

        async def start():
            plane = await stack.enter_async_context(control_plane())
            await install_definitions(plane.api, crds.PATH)
            await (await stack.enter_async_context(RemoteManager())).stand_in(plane.api)
            return plane.kubeconfig

        try:
            with Rest(loop.run(start())) as rest:
                yield rest
        finally:
            loop.run(stack.aclose())

    def test_each_host_gets_the_three_claims_that_fit(self, real, installation):
        real.add_nodes(*map(node, NODES))
        real.create(storage_class(), *(host(name, storage="10Gi") for name in NODES))
        real.create(*(obj for i in range(200) for obj in stateful(i)))
        installation.scheduler("scheduler", installation.extender("extender"))
        full = "Out of local storage"
        eventually(lambda: all("nodeName" in each["spec"] or waits_for(each, full) for each in real.list(pod())), 120)
        eventually(lambda: len(placed(real)) >= 15)
        bound = [each for each in real.list(claim()) if "volumeName" in each["spec"]]
        assert Counter(each["metadata"]["annotations"][SELECTED_NODE] for each in bound) == dict.fromkeys(NODES, 3)
        assert Counter(each["spec"]["nodeName"] for each in placed(real)) == dict.fromkeys(NODES, 3)
        assert refusals_of_the_provisioner(real) == []

    def test_no_pod_with_several_claims_is_stranded(self, real, installation):
        real.create(storage_class())
        extender, bursts = installation.extender("extender"), int(os.environ.get("FAKECLUSTER_BURSTS", "2"))
        for config, without in {"printed": [], "filter": ["prioritizeVerb", "preemptVerb", "bindVerb"]}.items():
            scheduler = installation.scheduler(config, extender, elected=False, without=without)
            for number in range(bursts):
                sizes = ("5Gi", "60Gi") if number % 2 else ("5Gi", "10Gi", "50Gi")
                burst(real, f"{config}-{number}", sizes)
                assert refusals_of_the_provisioner(real) == []
            scheduler.kill()
        assert len(placed(real)) == 2 * bursts * 4


@pytest.mark.parametrize("accepts_everything", [False, True])
def test_one_pod_at_a_time_never_makes_the_provisioner_refuse(real, installation, accepts_everything):
    real.add_nodes(node("a"), node("b"))
    real.create(storage_class(), host("a", storage="4Gi"), host("b", storage="7Gi"))
    extender = installation.extender("extender", prelude=ACCEPT_EVERYTHING if accepts_everything else "")
    installation.scheduler("scheduler", extender)
    for i in range(4):
        sent = real.create(*stateful(i))
        eventually(
            lambda sent=sent: (
                "nodeName" in real.get(sent)["spec"]
                or waits_for(real.get(sent), "Out of local storage")
                or refusals_of_the_provisioner(real)
            )
        )
    assert bool(refusals_of_the_provisioner(real)) == accepts_everything
    assert accepts_everything or len(placed(real)) == 3
