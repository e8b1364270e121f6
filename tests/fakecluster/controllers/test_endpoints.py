import random

import pytest

from fakecluster import FakeCluster
from fakecluster.apiserver.storage.records import Record
from tests.support.objects import container, manifest, node, pod
from tests.support.rest import eventually
from tests.support.workloads import gone, name, owners, tell, told, workload

SLICE = manifest("discovery.k8s.io/v1", "EndpointSlice", "")
SERVICE_NAME, HEADLESS = "kubernetes.io/service-name", "service.kubernetes.io/headless"
ZONE = "topology.kubernetes.io/zone"


def service(name="web", metadata=None, **spec):
    return manifest("v1", "Service", name, metadata, spec={"selector": {"app": "web"}, "ports": [{"port": 80}], **spec})


def endpoints(name="web", metadata=None, **fields):
    return manifest("v1", "Endpoints", name, metadata, **fields)


def backend(name, annotations=None, **spec):
    return pod(name, annotations=annotations, metadata={"labels": {"app": "web"}}, **spec)


def slices(kube, name="web"):
    return kube.list(SLICE, labelSelector=f"{SERVICE_NAME}={name}")


def publishes(kube, service="web", *, sliced, ready, unready=""):
    """`sliced` has the true conditions of each pod. The others are the pods in the Endpoints."""

    def check():
        found = [endpoint for each in slices(kube, service) for endpoint in each["endpoints"] or ()]
        states = {
            name({"metadata": e["targetRef"]}): {c for c, holds in e["conditions"].items() if holds} for e in found
        }
        assert (len(found), states) == (len(sliced), {pod: set(text.split()) for pod, text in sliced.items()})
        subsets = kube.get(endpoints(service)).get("subsets", ())
        for field, expected in (("addresses", ready), ("notReadyAddresses", unready)):
            assert {each["targetRef"]["name"] for s in subsets for each in s.get(field, ())} == set(expected.split())
        return slices(kube, service)

    return eventually(check)


def test_a_service_follows_its_pods_through_their_lives(cluster):
    cluster.create(service(), service("all", publishNotReadyAddresses=True))
    (empty,) = publishes(cluster, sliced={}, ready="")
    assert (empty["endpoints"], empty["ports"], owners(empty)) == (None, None, [("Service", "web")])

    done = backend("done", restartPolicy="Never")
    cluster.create(backend("a", told(stop_after="never")), backend("b", told(ready_after="never")), done, pod("other"))
    publishes(cluster, sliced={"a": "ready serving", "b": "", "done": "ready serving"}, ready="a done", unready="b")
    tell(cluster, done, exit_after="0s")
    publishes(cluster, sliced={"a": "ready serving", "b": ""}, ready="a", unready="b")

    cluster.delete(backend("a"))
    (filled,) = publishes(cluster, sliced={"a": "serving terminating", "b": ""}, ready="", unready="b")
    assert name(filled) == name(empty)
    publishes(cluster, "all", sliced={"a": "ready serving terminating", "b": "ready"}, ready="a b")

    cluster.delete(backend("a"), gracePeriodSeconds=0)
    tell(cluster, backend("b"), ready_after="0s")
    publishes(cluster, sliced={"b": "ready serving"}, ready="b")
    cluster.patch(backend("b"), {"metadata": {"labels": {"app": "quarantined"}}})
    publishes(cluster, sliced={}, ready="")
    cluster.patch(service(), {"spec": {"selector": {"app": "quarantined"}}})
    publishes(cluster, sliced={"b": "ready serving"}, ready="b")

    cluster.delete(service())
    gone(cluster, endpoints(), filled)


def test_what_is_published_about_a_pod(kube):
    kube.add_nodes(node("a", labels={ZONE: "east"}))
    ports = [{"name": "http", "port": 80, "targetPort": 8080, "appProtocol": "http"}, {"name": "dns", "port": 53}]
    kube.create(service(metadata={"labels": {"team": "shop"}}, clusterIP="None", ports=ports))
    kube.create(backend("a", hostname="first", subdomain="web"))
    (found,) = publishes(kube, sliced={"a": "ready serving"}, ready="a")

    stored = kube.get(backend("a"))
    target = {"kind": "Pod", "namespace": "default", "name": "a", "uid": stored["metadata"]["uid"]}
    shared, ip = {"hostname": "first", "nodeName": "a", "targetRef": target}, stored["status"]["podIP"]
    conditions = {"ready": True, "serving": True, "terminating": False}
    assert found["endpoints"] == [{"addresses": [ip], "conditions": conditions, "zone": "east", **shared}]
    assert sorted(found["ports"], key=lambda port: port["port"]) == [
        {"name": "dns", "port": 53, "protocol": "TCP"},
        {"name": "http", "port": 8080, "protocol": "TCP", "appProtocol": "http"},
    ]
    labels = {"team": "shop", HEADLESS: ""}
    managed = {"endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io", SERVICE_NAME: "web"}
    assert found["metadata"]["labels"] == labels | managed
    old = kube.get(endpoints())
    assert old["metadata"]["labels"] == labels | {"endpoints.kubernetes.io/managed-by": "endpoint-controller"}
    assert old["subsets"][0]["addresses"] == [{"ip": ip, **shared}]
    for each in (found, old):
        assert list(each["metadata"]["annotations"]) == ["endpoints.kubernetes.io/last-change-trigger-time"]

    kube.create(backend("b", told(ready_after="never")), service("near", trafficDistribution="PreferSameNode"))
    (found,) = publishes(kube, "near", sliced={"a": "ready serving", "b": ""}, ready="a", unready="b")
    hints = {"forZones": [{"name": "east"}], "forNodes": [{"name": "a"}]}
    described = {each["targetRef"]["name"]: (each.get("hints"), each.get("hostname")) for each in found["endpoints"]}
    assert described == {"a": (hints, None), "b": (None, None)}


def test_named_ports_split_the_pods(cluster):
    def offering(number, protocol="TCP"):
        return [container(ports=[{"name": "http", "containerPort": number, "protocol": protocol}])]

    named = {"name": "http", "port": 80, "targetPort": "http"}
    cluster.create(service(ports=[named, {"name": "metrics", "port": 90}]), service("strict", ports=[named]))
    cluster.create(service("bare", clusterIP="None", ports=None))
    sidecar = offering(8081)[0] | {"name": "proxy", "restartPolicy": "Always"}
    cluster.create(backend("a", containers=offering(8080)), backend("b", initContainers=[sidecar]))
    cluster.create(backend("c", containers=offering(8080, "UDP")))
    everyone = dict.fromkeys("abc", "ready serving")

    def groups(holders, members):
        return {
            " ".join(sorted(each["targetRef"]["name"] for each in holder[members])): sorted(
                port["port"] for port in holder.get("ports") or ()
            )
            for holder in holders
        }

    assert groups(publishes(cluster, sliced=everyone, ready="a b c"), "endpoints") == {
        "a": [90, 8080],
        "b": [90, 8081],
        "c": [90],
    }
    eventually(
        lambda: groups(cluster.get(endpoints())["subsets"], "addresses") == {"a": [8080], "b": [8081], "a b c": [90]}
    )
    assert groups(publishes(cluster, "strict", sliced=everyone, ready="a b"), "endpoints")["c"] == []
    assert groups(publishes(cluster, "bare", sliced=everyone, ready="a b c"), "endpoints") == {"a b c": []}
    assert groups(cluster.get(endpoints("bare"))["subsets"], "addresses") == {"a b c": []}


def test_what_others_remove_or_change_comes_back(cluster):
    cluster.create(service(), backend("a"))
    (found,) = publishes(cluster, sliced={"a": "ready serving"}, ready="a")
    cluster.patch(found, {"endpoints": []})
    publishes(cluster, sliced={"a": "ready serving"}, ready="a")
    cluster.delete(found)
    cluster.delete(endpoints())
    publishes(cluster, sliced={"a": "ready serving"}, ready="a")


def test_a_pod_on_a_missing_node_is_in_no_slice(kube):
    kube.create(backend("a", nodeName="late"))
    status = {"phase": "Running", "podIPs": [{"ip": "192.0.2.1"}], "conditions": [{"type": "Ready", "status": "True"}]}
    kube.patch(backend("a"), {"status": status}, "status")
    kube.create(service())
    publishes(kube, sliced={}, ready="a")
    kube.create(node("late"))
    publishes(kube, sliced={"a": "ready serving"}, ready="a")


def test_endpoints_made_by_hand_are_mirrored(kube):
    def mirrored():
        return {
            each["addressType"]: sorted((*e["addresses"], e["conditions"]["ready"]) for e in each["endpoints"])
            for each in slices(kube)
        }

    subset = {"addresses": [{"ip": "192.0.2.1"}, {"ip": "2001:db8::1"}], "notReadyAddresses": [{"ip": "192.0.2.2"}]}
    metadata = {"labels": {"team": "shop"}, "annotations": {"note": "kept"}}
    kube.create(service("alias", type="ExternalName", externalName="example.com"), service(selector=None))
    kube.create(endpoints(metadata=metadata, subsets=[subset | {"ports": [{"port": 80}]}]))
    eventually(
        lambda: mirrored() == {"IPv4": [("192.0.2.1", True), ("192.0.2.2", False)], "IPv6": [("2001:db8::1", True)]}
    )
    first = slices(kube)[0]
    assert (owners(first), first["metadata"]["annotations"]) == ([("Endpoints", "web")], {"note": "kept"})
    assert (first["ports"], first["metadata"]["labels"]["team"]) == (
        [{"name": "", "port": 80, "protocol": "TCP"}],
        "shop",
    )

    kube.patch(endpoints(), {"subsets": [{"addresses": [{"ip": "192.0.2.3"}], "ports": [{"port": 81}]}]})
    eventually(lambda: mirrored() == {"IPv4": [("192.0.2.3", True)]})
    kube.patch(endpoints(), {"metadata": {"labels": {"endpointslice.kubernetes.io/skip-mirror": "true"}}})
    eventually(lambda: not slices(kube))
    assert not slices(kube, "alias")
    assert not kube.exists(endpoints("alias"))


def test_the_kubernetes_service_has_endpoints(frozen):
    """The real control plane of our tests has none, because it must advertise loopback."""
    frozen.delete("endpointslice", "kubernetes")
    frozen.patch("endpoints", "kubernetes", {"subsets": None})
    (subset,) = frozen.get("endpoints", "kubernetes")["subsets"]
    (found,) = frozen.list("endpointslices", labels=f"{SERVICE_NAME}=kubernetes")
    assert found["endpoints"][0]["addresses"] == [subset["addresses"][0]["ip"]]
    target = frozen.get("service", "kubernetes")["spec"]["ports"][0]["targetPort"]
    assert found["ports"] == subset["ports"] == [{"name": "https", "port": target, "protocol": "TCP"}]


def published(cluster):
    listed = cluster.list("endpointslices", labels=f"{SERVICE_NAME}=web")
    found = [(each["ports"], endpoint) for each in listed for endpoint in each["endpoints"] or ()]
    return sorted(found, key=lambda pair: pair[1]["addresses"]), cluster.get("endpoints", "web").get("subsets")


@pytest.mark.slow
def test_following_changes_gives_what_starting_afresh_does(frozen, tmp_path):
    rng = random.Random(0)
    frozen.apply([service(), workload("Deployment", replicas=120)])
    for _ in range(10):
        victim = name(rng.choice(frozen.list("pods")))
        match rng.randrange(5):
            case 0:
                frozen.patch("deployment", "web", {"spec": {"replicas": rng.randrange(90, 130)}})
            case 1:
                frozen.kubelet.pod(victim).unready()
            case 2:
                frozen.delete("pod", victim)
            case 3:
                frozen.patch("pod", victim, {"metadata": {"labels": {"app": "other"}}})
            case 4:
                frozen.patch("service", "web", {"spec": {"ports": [{"port": 80, "targetPort": rng.randrange(1, 3)}]}})
        with frozen.fork() as fork:
            fork.patch("service", "web", {"metadata": {"annotations": {"step": "again"}}})
            assert fork.list("endpointslices") == frozen.list("endpointslices")
            assert published(fork) == published(frozen)
    frozen.save(tmp_path / "snapshot")
    with FakeCluster(frozen_clock=True) as loaded:
        loaded.load(tmp_path / "snapshot")
        assert published(loaded) == published(frozen)


@pytest.mark.slow
def test_a_large_service(monkeypatch):
    def running(number):
        status = {"phase": "Running", "podIP": f"240.1.{number >> 8}.{number & 255}"}
        status["conditions"] = [{"type": "Ready", "status": str(number >= 50)}]
        obj = backend(f"p{number}", nodeName="node-1") | {"status": status}
        obj["metadata"]["uid"] = f"uid-{number}"
        return obj

    with FakeCluster(controllers="endpoints,endpoint-slice", frozen_clock=True) as cluster:
        cluster.add_nodes()
        cluster.load([*map(running, range(1030)), service()])
        before = cluster.list("endpointslices")
        assert sorted(len(each["endpoints"]) for each in before) == [1, 30] + [100] * 10  # The first is `kubernetes`.
        old = cluster.get("endpoints", "web")
        assert old["metadata"]["annotations"]["endpoints.kubernetes.io/over-capacity"] == "truncated"
        assert [len(old["subsets"][0][field]) for field in ("addresses", "notReadyAddresses")] == [980, 20]

        decoded, load = [], Record.load
        monkeypatch.setattr(Record, "load", lambda record: decoded.append(record) or load(record))
        cluster.delete("pod", "p500", grace_period=0)
        cluster.settle()
        assert len(decoded) < 40
        assert sum(each not in before for each in cluster.list("endpointslices")) == 1


def test_topology_aware_routing_gets_a_warning(fake):
    automatic = service(metadata={"annotations": {"service.kubernetes.io/topology-mode": "Auto"}})
    assert "get no hints" in fake.post(automatic).warnings[0]
