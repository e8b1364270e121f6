"""Simulated nodes and pods have addresses that lead to nobody's machine."""

from ipaddress import ip_address, ip_network

from fakecluster.kubelet.addresses import NODE_RANGE, POD_RANGE
from tests.support.objects import node, pod
from tests.support.rest import eventually


def test_the_ranges_are_reserved_apart_and_large_enough():
    documentation = map(ip_network, ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"))
    assert NODE_RANGE.is_reserved
    assert POD_RANGE.is_reserved
    assert not NODE_RANGE.overlaps(POD_RANGE)
    assert not any(each.overlaps(ours) for each in documentation for ours in (NODE_RANGE, POD_RANGE))
    assert NODE_RANGE.num_addresses > 5_000
    assert POD_RANGE.num_addresses > 150_000


def test_the_api_server_takes_them_for_nodes_pods_and_endpoints(kube):
    kube.add_nodes(node("a"))
    web = kube.create(pod())
    address = eventually(lambda: kube.get(web)["status"]["podIP"])
    host = kube.get(web)["status"]["hostIP"]
    assert ip_address(address) in POD_RANGE
    assert ip_address(host) in NODE_RANGE
    assert {"type": "InternalIP", "address": host} in kube.get(node("a"))["status"]["addresses"]
    named = {"metadata": {"name": "web"}}
    kube.create(named | {"apiVersion": "v1", "kind": "Endpoints", "subsets": [{"addresses": [{"ip": address}]}]})
    endpoints = {"addressType": "IPv4", "endpoints": [{"addresses": [address]}, {"addresses": [host]}]}
    answer = kube.post(named | {"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice"} | endpoints)
    assert (answer.code, answer.warnings) == (201, [])


def test_a_snapshot_keeps_addresses_from_another_range(fake_cluster_factory, tmp_path):
    saved, loaded, path = fake_cluster_factory(), fake_cluster_factory(), tmp_path / "snapshot.json"
    saved.apply([node("a"), pod("old")])
    saved.settle()
    saved.save(path)
    path.write_text(path.read_text().replace('"240.', '"10.'))
    loaded.load(path)
    loaded.apply(pod("new"))
    loaded.settle()
    statuses = {each["metadata"]["name"]: each["status"] for each in loaded.list("pods")}
    assert {name: (each["phase"], each["hostIP"], each["podIP"]) for name, each in statuses.items()} == {
        "old": ("Running", "10.0.0.1", "10.128.0.1"),
        "new": ("Running", "10.0.0.1", "240.128.0.1"),
    }


def test_a_pod_gets_an_address_from_each_range_of_its_node(kube):
    kube.add_nodes(node("a") | {"spec": {"podCIDRs": ["203.0.113.0/24", "2001:db8::/64"], "podCIDR": "203.0.113.0/24"}})
    web = kube.create(pod())
    assert eventually(lambda: kube.get(web)["status"]["podIPs"]) == [{"ip": "203.0.113.2"}, {"ip": "2001:db8::2"}]


def test_a_pod_waits_while_the_range_is_used_up(frozen):
    frozen.apply(node("small") | {"spec": {"podCIDR": "203.0.113.0/30"}})
    frozen.apply([pod(name, nodeName="small") for name in ("first", "second")])
    assert [each["status"].get("podIP") for each in frozen.list("pods")] == ["203.0.113.2", None]
    (event,) = (each for each in frozen.list("events") if each["reason"] == "FailedCreatePodSandBox")
    assert event["message"].endswith("no IP addresses available in range set: 203.0.113.1-203.0.113.2")
    frozen.kubelet.pod("first").complete()
    assert frozen.get("pod", "second")["status"]["podIP"] == "203.0.113.2"
