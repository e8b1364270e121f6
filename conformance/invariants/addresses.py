"""Whether a host can give a pod the network and the address that it asks for."""

import ipaddress
from collections.abc import Iterable
from typing import NamedTuple

from conformance.invariants.objects import (
    OPEN,
    YES,
    Answer,
    Obj,
    View,
    annotation,
    get,
    is_deleting,
    key,
    name,
    node_of,
)

NETWORK, ADDRESS = "cni.yunion.io/network", "cni.yunion.io/ip"
_IPV4 = 0xFFFF << 32


class Network(NamedTuple):
    name: str
    id: str
    first: int
    last: int
    reserved: frozenset[int]

    def has(self, number: int) -> bool:
        return self.first <= number <= self.last

    def answers_to(self, wanted: str) -> bool:
        return wanted in ("", self.name, self.id)

    def left(self, taken: Iterable[int]) -> int:
        return self.last - self.first + 1 - sum(map(self.has, set(taken)))


def _number(text: object) -> int:
    address = ipaddress.ip_address(str(text))
    return int(address) + (_IPV4 if address.version == 4 else 0)


def _network(obj: Obj) -> Network:
    spec = obj.get("spec") or {}
    if "cidr" in spec:
        block = ipaddress.ip_network(spec["cidr"], strict=False)
        first, last = _number(block[0]), _number(block[-1])
        if block.num_addresses > 2:
            first, last = first + 1, last - (block.version == 4)
    else:
        first, last = sorted((_number(spec.get("startIP")), _number(spec.get("endIP"))))
    reserved = frozenset(map(_number, spec.get("reservedIPs") or ()))
    return Network(name(obj), spec.get("id") or name(obj), first, last, reserved)


class _Uses(NamedTuple):
    """What other pods take of one address space: certainly, and at most."""

    held: dict[int, str]
    awaited: set[int]
    unnamed: int
    """How many pods hold an address of the very network in question, without saying which."""
    perhaps_held: set[int]
    perhaps_awaited: set[int]
    perhaps_unnamed: int


class Addresses:
    """Raises ValueError if a network, or the address of another pod, is malformed."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._networks = {name(each): _network(each) for each in view.networks}

    def answer(self, pod: Obj, node: str) -> Answer:
        wanted, text = annotation(pod, NETWORK), annotation(pod, ADDRESS)
        if not (wanted or text):
            return YES
        try:
            number = _number(text) if text else None
        except ValueError:
            return Answer(False, f"{text} is no address")
        networks = [each for each in self._of_host(node) if each.answers_to(wanted)]
        networks = [each for each in networks if number is None or each.has(number)]
        if not networks:
            return Answer(False, f"the host has no network {wanted}".strip() + (f" with {text}" if text else ""))
        if get(pod, "spec", "hostNetwork"):
            return YES
        answers = [self._grant(pod, network, number) for network in networks]
        return YES if YES in answers else OPEN if OPEN in answers else answers[0]

    def answer_of_inventory(self, pod: Obj, node: str) -> Answer:
        """As the original extender judged: no pod holds anything, and two networks may each grant half a wish."""
        wanted, text, networks = annotation(pod, NETWORK), annotation(pod, ADDRESS), self._of_host(node)
        if wanted and not any(each.answers_to(wanted) and each.left(each.reserved) for each in networks):
            return Answer(False, f"the host has no network {wanted} with a free address")
        if text and not any(each.has(_number(text)) for each in networks):
            return Answer(False, f"the host has no network with {text}")
        return YES

    def _grant(self, pod: Obj, network: Network, number: int | None) -> Answer:
        space, text = self._space(network), annotation(pod, ADDRESS)
        uses, reserved = self._uses(pod, network, space), {each for member in space for each in member.reserved}
        if number in reserved:
            return Answer(False, f"{text} is reserved in {network.name}")
        if number in uses.held:
            return Answer(False, f"pod {uses.held[number]} holds {text} in {network.name}", is_held=True)
        taken, perhaps_taken = reserved | uses.held.keys(), reserved | uses.perhaps_held
        if number is None:
            taken, perhaps_taken = taken | uses.awaited, perhaps_taken | uses.perhaps_awaited
        if network.left(taken) <= uses.unnamed:
            return Answer(False, f"{network.name} has no address left")
        tight = space if uses.perhaps_unnamed else [network]
        is_ample = all(each.left(perhaps_taken) > uses.perhaps_unnamed for each in tight)
        return YES if is_ample and number not in perhaps_taken else OPEN

    def _of_host(self, node: str) -> list[Network]:
        names = self._view.host_specs.get(node, {}).get("networks") or ()
        return [self._networks[each] for each in names if each in self._networks]

    def _space(self, network: Network) -> list[Network]:
        """The network, those that overlap it and share a host with it, and so on from there."""
        wirings = [self._of_host(host) for host in self._view.host_specs]
        space = [network]
        for member in space:
            neighbours = {other for wiring in wirings if member in wiring for other in wiring if other not in space}
            space += [other for other in neighbours if other.first <= member.last and member.first <= other.last]
        return space

    def _uses(self, pod: Obj, network: Network, space: list[Network]) -> _Uses:
        held: dict[int, str] = {}
        awaited, perhaps_held, perhaps_awaited, unnamed, perhaps_unnamed = set(), set(), set(), 0, 0
        templates = [each["spec"]["template"] for each in self._view.stateful_sets]
        for other in (*self._view.live_pods, *templates):
            if (name(other) and key(other) == key(pod)) or get(other, "spec", "hostNetwork"):
                continue
            wanted, text, node = annotation(other, NETWORK), annotation(other, ADDRESS), node_of(other)
            named = [each for each in self._networks.values() if wanted and each.answers_to(wanted)]
            if node and (reported := get(other, "status", "podIP")) and reported != text:
                perhaps_held.add(_number(reported))
            if not text:
                unnamed += bool(node) and named == [network]
                perhaps_unnamed += bool(node) and any(each in space for each in named)
                continue
            number = _number(text.partition("/")[0])
            # A pod's address is in the network of its host that grants its wish, or else in the one that it names.
            homes = [each for each in self._of_host(node) if each.answers_to(wanted) and each.has(number)]
            is_certain = bool(homes)
            homes = homes or [each for each in named if len(named) == 1 and each.has(number)]
            is_here = any(each in space for each in homes)
            if is_here and node:
                held[number] = key(other)
            elif is_here and not is_deleting(other):
                awaited.add(number)
            if is_here or not is_certain:
                perhaps_awaited.add(number)
                perhaps_held.update([number] if node else [])
        return _Uses(held, awaited, unnamed, perhaps_held, perhaps_awaited | perhaps_held, perhaps_unnamed)
