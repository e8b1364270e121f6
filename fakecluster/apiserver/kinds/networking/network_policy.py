"""Network policies. As in a cluster whose network plugin knows none, nothing enforces them.

As `pkg/registry/networking/networkpolicy`.
"""

from collections.abc import Iterable, Iterator

from fakecluster.apiserver.kinds.shared import SpecGeneration
from fakecluster.validation import addresses
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from schedcore.model.objects import Obj

_DIRECTIONS = ("Ingress", "Egress")


class NetworkPolicy(SpecGeneration):
    def default(self, obj: Obj) -> None:
        spec = obj["spec"]
        spec.setdefault("policyTypes", list(_DIRECTIONS) if "egress" in spec else ["Ingress"])
        for port in _ports(Field(spec)):
            port.value.setdefault("protocol", "TCP")

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        validate_selector(spec["podSelector"])
        for port in _ports(spec):
            _validate_port(port)
        for peer in _peers(spec):
            _validate_peer(peer)
        if len(spec["policyTypes"].value) > len(_DIRECTIONS):
            spec["policyTypes"].invalid("may not specify more than two policyTypes")
            return
        for direction in spec["policyTypes"]:
            direction.one_of(_DIRECTIONS)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        for peer in _peers(Field(obj)["spec"]):
            for cidr in (peer["ipBlock"]["cidr"], *peer["ipBlock"]["except"]):
                yield from addresses.cidr_warnings(cidr)


def _ports(spec: Field) -> Iterator[Field]:
    return (port for rule in (*spec["ingress"], *spec["egress"]) for port in rule["ports"])


def _peers(spec: Field) -> Iterator[Field]:
    return (peer for rule in (*spec["ingress"], *spec["egress"]) for peer in (*rule["from"], *rule["to"]))


def _validate_port(entry: Field) -> None:
    entry["protocol"].one_of(("TCP", "UDP", "SCTP"))
    first, last = entry["port"], entry["endPort"]
    if first.is_set:
        addresses.validate_port_or_name(first)
    if not last.is_set:
        return
    if not first.is_set:
        last.invalid("may not be specified when `port` is not specified")
    elif isinstance(first.value, str):
        last.invalid("may not be specified when `port` is non-numeric")
    else:
        if last.value < first.value:
            last.invalid("must be greater than or equal to `port`", first.value)
        addresses.validate_port(last)


def _validate_peer(peer: Field) -> None:
    peer.require("must specify a peer")
    validate_selector(peer["podSelector"])
    validate_selector(peer["namespaceSelector"])
    if peer["ipBlock"]:
        _validate_block(peer["ipBlock"])
        if len(peer.value) > 1:
            peer.forbidden("may not specify both ipBlock and another peer")


def _validate_block(block: Field) -> None:
    whole = addresses.parse_cidr(block["cidr"].value)
    if block["cidr"].require():
        block["cidr"].matches(addresses.loose_cidr)
    if whole is None:
        return
    for exception in block["except"]:
        exception.matches(addresses.loose_cidr)
        part = addresses.parse_cidr(exception.value)
        if part and (part.ip not in whole.network or part.network.prefixlen <= whole.network.prefixlen):
            exception.invalid("must be a strict subset of `cidr`")
