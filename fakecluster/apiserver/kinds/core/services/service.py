"""The strategy of a Service. As `pkg/registry/core/service`.

The server allocates before it validates, so an allocation error is reported alone.
"""

from collections.abc import Iterable, Mapping

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes, FollowUp
from fakecluster.apiserver.kinds.core.services import cluster_ips, families, traits, updates, validation
from fakecluster.apiserver.kinds.core.services.node_ports import allocate_node_ports
from fakecluster.apiserver.kinds.strategy import Strategy, fill, not_modelled
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, annotations_of, key_of, name_of
from schedcore.model.resources import SERVICES

_AFFINITY_SECONDS = 3 * 3600


class Service(Strategy):
    name_rule = staticmethod(names.letter_label)
    selectable: Mapping[str, str] = {"spec.clusterIP": "", "spec.type": ""}
    returns_deleted_object = True
    allows_create_on_update = True

    def default(self, obj: Obj) -> None:
        spec = fill(obj["spec"], type="ClusterIP", sessionAffinity="None")
        if spec["sessionAffinity"] == "None":
            spec.pop("sessionAffinityConfig", None)
        elif spec["sessionAffinity"] == "ClientIP":
            config = spec.setdefault("sessionAffinityConfig", {}).setdefault("clientIP", {})
            config.setdefault("timeoutSeconds", _AFFINITY_SECONDS)
        for port in spec.get("ports", ()):
            port["targetPort"] = port["targetPort"] or port["port"]
        if traits.is_externally_accessible(spec):
            fill(spec, externalTrafficPolicy="Cluster")
        if traits.has_cluster_ip(spec):
            spec.setdefault("internalTrafficPolicy", "Cluster")
        if traits.is_load_balancer(spec):
            spec.setdefault("allocateLoadBalancerNodePorts", True)
            for ingress in obj["status"]["loadBalancer"].get("ingress", ()):
                if "ip" in ingress:
                    ingress.setdefault("ipMode", "VIP")

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        if "clusterIP" in obj["spec"]:
            obj["spec"].setdefault("clusterIPs", [obj["spec"]["clusterIP"]])
        _allocate(obj, None, attributes)

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        if attributes.subresource:
            return
        updates.keep_allocations(obj["spec"], old["spec"])
        _allocate(obj, old["spec"], attributes)
        updates.drop_type_dependent_fields(obj["spec"], old["spec"])
        if not traits.is_load_balancer(obj["spec"]):
            obj["status"] = obj["status"] | {"loadBalancer": {}}

    def validate(self, obj: Field) -> None:
        validation.validate_service(obj)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource:
            validation.validate_status(obj)
        else:
            updates.validate_change(obj["spec"], old["spec"])
            self.validate(obj)

    def default_on_read(self, obj: Obj, old: Obj | None) -> None:
        if not traits.has_cluster_ip(obj["spec"]):  # A real server checks and stores the field, but never shows it.
            obj["spec"].pop("internalTrafficPolicy", None)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if validation.OLD_TOPOLOGY in annotations_of(obj):
            yield f"annotation {validation.OLD_TOPOLOGY} is deprecated, please use {validation.TOPOLOGY} instead"
        spec = Field(obj)["spec"]
        for address in (*spec["clusterIPs"], *spec["externalIPs"], spec["loadBalancerIP"]):
            yield from addresses.ip_warnings(address)
        for cidr in spec["loadBalancerSourceRanges"]:
            yield from addresses.cidr_warnings(cidr)
        yield from _ignored_fields(spec.value)
        if {annotations_of(obj).get(name) for name in (validation.TOPOLOGY, validation.OLD_TOPOLOGY)} & {
            "Auto",
            "auto",
        }:
            yield not_modelled("topology aware routing", "the Service's endpoints get no hints")
        if traits.is_load_balancer(spec.value):
            yield not_modelled("load balancers", "the Service gets no address in its status")

    def follow_ups(self, obj: Obj | None, old: Obj | None, attributes: Attributes) -> Iterable[FollowUp]:
        return cluster_ips.release(obj, old, attributes)


def _allocate(obj: Obj, before: Obj | None, attributes: Attributes) -> None:
    spec = Field(obj)["spec"]
    if traits.has_cluster_ip(spec.value):
        families.init_ip_families(spec, before or {})
        if not spec.causes and not (before and traits.has_cluster_ip(before)):
            cluster_ips.allocate(key_of(obj), spec, attributes)
    if not spec.causes and traits.may_have_node_ports(spec.value):
        allocate_node_ports(spec, before, attributes)
    if spec.causes:
        raise errors.invalid(SERVICES, name_of(obj), spec.causes)


def _ignored_fields(spec: Obj) -> Iterable[str]:
    if spec["type"] == "ClusterIP" and traits.is_headless(spec):
        ignored = [name for name in ("loadBalancerIP", "externalIPs") if name in spec]
        for name in ignored + ["SessionAffinity"] * (spec["sessionAffinity"] != "None"):
            yield f"spec.{name} is ignored for headless services"
    if not traits.has_cluster_ip(spec) and "externalIPs" in spec:
        yield 'spec.externalIPs is ignored when spec.type is "ExternalName"'
    if traits.has_cluster_ip(spec) and "externalName" in spec:
        yield 'spec.externalName is ignored when spec.type is not "ExternalName"'
