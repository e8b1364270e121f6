"""ServiceCIDRs: the ranges that cluster IPs come from. As `pkg/registry/networking/servicecidr`."""

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import addresses
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj


class ServiceCIDR(Strategy):
    def validate(self, obj: Field) -> None:
        cidrs = obj["spec"]["cidrs"]
        if not cidrs.require("at least one CIDR required"):
            return
        if len(cidrs.value) > 2:
            cidrs.invalid("may only hold up to 2 values")
            return
        for cidr in cidrs:
            cidr.matches(addresses.strict_cidr)
        if len(cidrs.value) == 2 and not addresses.is_dual_stack(cidrs.value):
            cidrs.invalid("may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64")

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        """A range of the other family may be added, and nothing else."""
        cidrs, before = obj["spec"]["cidrs"], old["spec"]["cidrs"]
        if not len(before) <= len(cidrs.value or ()) <= 2:
            cidrs.invalid("field is immutable")
        elif all([cidr.immutable(was) for cidr, was in zip(cidrs, before, strict=False)]):  # noqa: C419 (report each)
            self.validate(obj)
