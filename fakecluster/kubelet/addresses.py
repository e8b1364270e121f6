"""Addresses for simulated nodes and pods.

They are from 240.0.0.0/4, which is reserved and which the Internet does not route, so that code which dials one
reaches no machine of the user's private network. The documentation ranges are too small, and inventories use them.
"""

import ipaddress

from schedcore.kube.lister import Lister
from schedcore.model.indexes import Index
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import NODES, PODS

NODE_RANGE = ipaddress.IPv4Network("240.0.0.0/9")
POD_RANGE = ipaddress.IPv4Network("240.128.0.0/9")


def address_of_node(node: Obj) -> str | None:
    listed = dig(node, "status", "addresses") or ()
    return next((each["address"] for each in listed if each["type"] == "InternalIP"), None)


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
_PODS_BY_ADDRESS = Index(PODS, lambda pod: filter(None, [dig(pod, "status", "podIP")]))


def for_nodes(lister: Lister) -> Pool:
    return Pool(lister, NODE_RANGE, _NODES_BY_ADDRESS)


def for_pods(lister: Lister) -> Pool:
    return Pool(lister, POD_RANGE, _PODS_BY_ADDRESS)
