"""Endpoints. As `pkg/registry/core/endpoint`."""

from collections.abc import Iterable, Iterator

from fakecluster.apiserver.kinds.core.services.validation import validate_port_entry
from fakecluster.apiserver.kinds.strategy import Strategy, fill
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj


class Endpoints(Strategy):
    allows_create_on_update = True
    request_warnings = ("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice",)

    def default(self, obj: Obj) -> None:
        for subset in obj.get("subsets", ()):
            for port in subset.get("ports", ()):
                fill(port, protocol="TCP")

    def validate(self, obj: Field) -> None:
        for subset in obj["subsets"]:
            if not (subset["addresses"] or subset["notReadyAddresses"]):
                subset.missing("must specify `addresses` or `notReadyAddresses`")
            for port in subset["ports"]:
                validate_port_entry(port, needs_name=len(subset["ports"].value) > 1)
        for address in _addresses(obj):
            address["ip"].matches(addresses.loose_ip)
            address["ip"].matches(addresses.reachable_ip)
            validate_host(address)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        for address in _addresses(Field(obj)):
            yield from addresses.ip_warnings(address["ip"])


def _addresses(endpoints: Field) -> Iterator[Field]:
    for subset in endpoints["subsets"]:
        yield from subset["addresses"]
        yield from subset["notReadyAddresses"]


def validate_host(endpoint: Field) -> None:
    for name, grammar in (("hostname", names.label), ("nodeName", names.subdomain)):
        if endpoint[name].is_set:
            endpoint[name].matches(grammar)
