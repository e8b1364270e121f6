"""The IP families of a Service, on a cluster that has only IPv4."""

from fakecluster.apiserver.kinds.core.services import traits
from fakecluster.validation import addresses
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_FAMILIES = _OURS, _OTHER = "IPv4", "IPv6"
_POLICIES = _PREFER_BOTH, _BOTH, _SINGLE = "PreferDualStack", "RequireDualStack", "SingleStack"


def init_ip_families(spec: Field, before: Obj) -> None:
    """Fill in the policy and the families, or report why they cannot be had."""
    # With no address and no selector, a Service is only a name in DNS, and that can have any family.
    is_only_a_name = spec["clusterIP"].value == "None" and not spec["selector"]
    spec.value.setdefault("ipFamilyPolicy", before.get("ipFamilyPolicy", _BOTH if is_only_a_name else _SINGLE))
    _validate_fields(spec)
    if spec.causes:
        return
    _validate_policy(spec, before)
    families = _infer_families(spec)
    if spec.causes:
        return
    policy = spec["ipFamilyPolicy"]
    if not is_only_a_name:
        if policy.value == _BOTH:
            policy.invalid("this cluster is not configured for dual-stack services")
        for family in spec["ipFamilies"]:
            if family.value != _OURS:
                family.invalid("not configured on this cluster")
    elif policy.value != _SINGLE:
        families += [family for family in _FAMILIES if family not in families]
    spec.value["ipFamilies"] = families or [_OURS]


def _validate_fields(spec: Field) -> None:
    single, listed = spec["clusterIP"], spec["clusterIPs"]
    if listed and not single:
        listed.invalid("must be empty when `clusterIP` is not specified")
    elif single and listed.require() and listed.value[0] != single.value:
        listed.invalid("first value must match `clusterIP`")
    seen: set[str] = set()
    for family in spec["ipFamilies"]:
        family.one_of(_FAMILIES)
        family.unique_in(seen)
    spec["ipFamilyPolicy"].one_of(_POLICIES)
    if listed and not traits.is_headless(spec.value):
        _validate_addresses(listed, spec["ipFamilies"].value or [])


def _validate_addresses(listed: Field, families: list[str]) -> None:
    starts_headless = listed.value[0] == "None"
    if starts_headless:
        listed.invalid("'None' must be the first and only value")
    parsed = [address.matches(addresses.loose_ip) for address in listed if address.value != "None"]
    if len(listed.value) > 2:
        listed.invalid("may only hold up to 2 values")
    if starts_headless or not all(parsed):
        return
    if len(listed.value) > 1 and len(set(map(addresses.family_of, listed.value))) == 1:
        listed.invalid("may specify no more than one IP for each IP family")
    for i, (address, family) in enumerate(zip(listed, families, strict=False)):
        if family in _FAMILIES and addresses.family_of(address.value) != family:
            address.invalid(f"expected an {family} value as indicated by `ipFamilies[{i}]`")


def _validate_policy(spec: Field, before: Obj) -> None:
    policy = spec["ipFamilyPolicy"]
    for name, one, several in (("clusterIPs", "cluster IP", "cluster IPs"), ("ipFamilies", "IP family", "IP families")):
        values, old = spec[name].value or [], before.get(name, [])
        if policy.value != _SINGLE:
            if 0 < len(values) < len(old):
                policy.invalid(f"must be '{_SINGLE}' to release the secondary {one}")
        elif values and values == old:
            spec.value[name] = values[:1]
        elif len(values) == 2:
            policy.invalid(f"must be '{_BOTH}' or '{_PREFER_BOTH}' when multiple {several} are specified")


def _infer_families(spec: Field) -> list[str]:
    families = list(spec["ipFamilies"].value or ())
    for address in list(spec["clusterIPs"])[len(families) :]:
        if addresses.family_of(address.value) == _OTHER:
            address.invalid(f"{_OTHER} is not configured on this cluster", spec["clusterIPs"].value)
        elif address.value != "None":
            families.append(_OURS)
    return families
