"""Addresses for nodes and pods. They are private ones, and nothing listens on them."""

import ipaddress

from schedcore.kube.lister import Lister
from schedcore.model.indexes import Index
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import NODES, PODS


def address_of_node(node: Obj) -> str | None:
    listed = dig(node, "status", "addresses") or ()
    return next((each["address"] for each in listed if each["type"] == "InternalIP"), None)


class Pool:
    """Gives addresses out in order. It skips, in growing strides, those that an earlier kubelet has given."""

    def __init__(self, view: Lister, network: str, holders: Index) -> None:
        self._view = view
        self._network = ipaddress.IPv4Network(network)
        self._holders = holders
        self._last = 0

    def take(self) -> str:
        stride = 1
        while True:
            self._last, stride = self._last + stride, stride + 2
            address = str(self._network[self._last % self._network.num_addresses])
            if not self._view.find(self._holders, address):
                return address


_NODES_BY_ADDRESS = Index(NODES, lambda node: filter(None, [address_of_node(node)]))
_PODS_BY_ADDRESS = Index(PODS, lambda pod: filter(None, [dig(pod, "status", "podIP")]))


def for_nodes(view: Lister) -> Pool:
    return Pool(view, "10.0.0.0/9", _NODES_BY_ADDRESS)


def for_pods(view: Lister) -> Pool:
    return Pool(view, "10.128.0.0/9", _PODS_BY_ADDRESS)
