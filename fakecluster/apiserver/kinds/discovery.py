"""The API group discovery.k8s.io: EndpointSlice. As `pkg/registry/discovery/endpointslice`."""

from collections.abc import Iterable
from typing import Any

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.core.endpoints import validate_host
from fakecluster.apiserver.kinds.shared import validate_domain
from fakecluster.apiserver.kinds.strategy import Strategy, fill
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, labels_of

_MAX_ENDPOINTS, _MAX_ADDRESSES = 1000, 100


class EndpointSlice(Strategy):
    def default(self, obj: Obj) -> None:
        for port in obj["ports"] or ():
            fill(port, name="").setdefault("protocol", "TCP")

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        for endpoint in obj["endpoints"] or ():
            endpoint.pop("deprecatedTopology", None)

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        self.prepare_for_create(obj, attributes)

    def generation_basis(self, obj: Obj) -> Any:
        return obj["endpoints"], obj["ports"], labels_of(obj)

    def validate(self, obj: Field) -> None:
        if obj["addressType"].require():
            obj["addressType"].one_of(("FQDN", "IPv4", "IPv6"))
        if len(obj["endpoints"].value or ()) > _MAX_ENDPOINTS:
            obj["endpoints"].too_many(_MAX_ENDPOINTS)
        for endpoint in obj["endpoints"]:
            _validate_endpoint(endpoint, obj["addressType"].value)
        seen: set[str] = set()
        for port in obj["ports"]:
            if port["name"]:
                port["name"].matches(names.label)
            port["name"].unique_in(seen)
            port["protocol"].one_of(addresses.PROTOCOLS)
            if port["appProtocol"].is_set:
                port["appProtocol"].matches(names.qualified_name)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        obj["addressType"].immutable(old["addressType"])

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if obj["addressType"] == "FQDN" and not old:
            yield "spec.addressType: FQDN endpoints are deprecated"
        for endpoint in Field(obj)["endpoints"]:
            for address in endpoint["addresses"]:
                yield from addresses.ip_warnings(address)


def _validate_endpoint(endpoint: Field, family: str) -> None:
    listed = endpoint["addresses"]
    if listed.require("must contain at least 1 address") and len(listed.value) > _MAX_ADDRESSES:
        listed.too_many(_MAX_ADDRESSES)
    for address in listed:
        if family == "FQDN":
            validate_domain(address.with_value(address.value.removesuffix(".")), segments=2)
        elif family in ("IPv4", "IPv6") and address.matches(addresses.loose_ip):
            if addresses.family_of(address.value) != family:
                listed.invalid(f"must be an {family} address", address.value)
            address.matches(addresses.reachable_ip)
    validate_host(endpoint)
    for hints, grammar in (("forZones", names.label_value), ("forNodes", names.subdomain)):
        seen: set[str] = set()
        for hint in endpoint["hints"][hints]:
            hint["name"].unique_in(seen)
            hint["name"].matches(grammar)
