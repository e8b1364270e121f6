"""Addresses for simulated nodes and pods.

They are from 240.0.0.0/4, which is reserved and which the Internet does not route, so that code which dials one
reaches no machine of the user's private network. The documentation ranges are too small, and inventories use them.
The pods of a node that has a `podCIDR` get theirs from that range.
"""

import ipaddress

from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.indexes import Index
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import NODES, PODS

NODE_RANGE = ipaddress.IPv4Network("240.0.0.0/9")
POD_RANGE = ipaddress.IPv4Network("240.128.0.0/9")


def address_of_node(node: Obj) -> str | None:
    listed = dig(node, "status", "addresses") or ()
    return next((each["address"] for each in listed if each["type"] == "InternalIP"), None)


def addresses_of_pod(pod: Obj) -> list[str]:
    status = pod.get("status") or {}
    return [each["ip"] for each in status.get("podIPs", ()) if "ip" in each] or list(
        filter(None, [status.get("podIP")])
    )


class RangeExhausted(Exception):
    """Its text is that of the `host-local` plugin."""


class Pool:
    """Gives addresses out in order. It skips, in growing strides, those that an earlier kubelet has given."""

    def __init__(self, lister: Lister, network: ipaddress.IPv4Network, holders: Index) -> None:
        self._lister = lister
        self._network = network
        self._holders = holders
        self._last = 0

    def take(self) -> str:
        stride = 1
        while True:
            self._last, stride = self._last + stride, stride + 2
            address = str(self._network[self._last % self._network.num_addresses])
            if not self._lister.find(self._holders, address):
                return address


_NODES_BY_ADDRESS = Index(NODES, lambda node: filter(None, [address_of_node(node)]))
_PODS_BY_ADDRESS = Index(PODS, addresses_of_pod)


def for_nodes(lister: Lister) -> Pool:
    return Pool(lister, NODE_RANGE, _NODES_BY_ADDRESS)


class PodAddresses:
    """As the `host-local` plugin of CNI: round-robin, with the first address of a range kept for the gateway."""

    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._default = Pool(lister, POD_RANGE, _PODS_BY_ADDRESS)
        self._next: dict[str, int] = {}

    def take(self, node: Obj) -> list[str]:
        """One address from each range of the node. Raises RangeExhausted."""
        ranges = dig(node, "spec", "podCIDRs") or filter(None, [dig(node, "spec", "podCIDR")])
        return [self._take_from(cidr, number) for number, cidr in enumerate(ranges)] or [self._default.take()]

    def _take_from(self, cidr: str, number: int) -> str:
        try:
            network = ipaddress.ip_network(cidr, strict=False)
        except ValueError:  # The API server still accepts leading zeros.
            raise RangeExhausted(f"invalid CIDR address: {cidr}") from None
        size = network.num_addresses - (3 if network.version == 4 else 2)  # IPv4 has a broadcast address too.
        if size < 1:
            raise RangeExhausted(f"network {cidr} too small to allocate from")
        start = self._next.get(cidr, 0)
        for offset in range(start, start + size):
            address = str(network[2 + offset % size])
            if all(map(pods.is_finished, self._lister.find(_PODS_BY_ADDRESS, address))):
                self._next[cidr] = offset + 1
                return address
        extent = f"{network[1]}-{network[size + 1]}"
        raise RangeExhausted(f"failed to allocate for range {number}: no IP addresses available in range set: {extent}")
