"""Nodes. As `pkg/registry/core/node`."""

from collections.abc import Iterable, Mapping

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field, show
from fakecluster.validation.resource_lists import round_up, validate_amount
from schedcore.model.objects import Obj

_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


class Node(Strategy):
    selectable: Mapping[str, str] = {"spec.unschedulable": "false"}
    keeps_status_on_create = True

    def default(self, obj: Obj) -> None:
        spec, status = obj["spec"], obj["status"]
        if capacity := status.get("capacity"):
            status.setdefault("allocatable", dict(capacity))
        round_up(capacity, status.get("allocatable"))
        # The two fields are one list inside the server. Where they disagree, the older field wins.
        if "podCIDR" in spec and spec.get("podCIDRs", [])[:1] != [spec["podCIDR"]]:
            spec["podCIDRs"] = [spec["podCIDR"]]
        elif "podCIDRs" in spec and spec["podCIDRs"][0]:
            spec["podCIDR"] = spec["podCIDRs"][0]

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        _drop_dynamic_config(obj)

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        _drop_dynamic_config(obj)

    def validate(self, obj: Field) -> None:
        # Kubernetes reports these errors under `metadata`, where taints once were.
        _validate_taints(obj["metadata"]["taints"].with_value(obj["spec"]["taints"].value))
        _validate_pod_cidrs(obj["spec"]["podCIDRs"])
        status = obj["status"]
        for amounts in (status["capacity"], status["allocatable"]):
            for name in amounts.value or ():
                validate_amount(name, amounts[name])
        swap = status["nodeInfo"]["swap"]["capacity"]
        if swap.is_set and swap.value <= 0:
            obj["status"]["nodeSwapStatus"]["capacity"].invalid("must be greater than 0", swap.value)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        spec, before = obj["spec"], old["spec"]
        for name, title in (("podCIDRs", "podCIDR"), ("providerID", "providerID")):
            if name in before and spec[name].value != before[name]:
                spec[name].forbidden(f'node updates may not change {title} except from "" to valid')
        if spec["externalID"].value != before.get("externalID"):
            spec["externalID"].forbidden("may not be updated")
        listed = obj["status"]["addresses"]
        for i, address in enumerate(listed):
            if listed.value.index(address.value) < i:
                address.duplicate()

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if "externalID" in obj["spec"]:
            yield "spec.externalID: this field is deprecated, and is unused by Kubernetes"
        for cidr in Field(obj)["spec"]["podCIDRs"]:
            yield from addresses.cidr_warnings(cidr)


def _drop_dynamic_config(obj: Obj) -> None:
    obj["spec"].pop("configSource", None)
    obj["status"].pop("config", None)


def _validate_taints(taints: Field) -> None:
    seen = set()
    for taint in taints:
        taint["key"].matches(names.qualified_name)
        if problems := ";".join(names.label_value(taint["value"].value or "")):
            taint["value"].invalid(problems)
        if taint["effect"].require():
            taint["effect"].one_of(_EFFECTS)
        identity = taint["key"].value, taint["effect"].value
        if identity in seen:
            rule = "taints must be unique by key and effect pair"
            taint.report("FieldValueDuplicate", "Duplicate value", show(taint.value), rule)
        seen.add(identity)


def _validate_pod_cidrs(ranges: Field) -> None:
    for cidr in ranges:
        cidr.matches(addresses.loose_cidr)
    if len(ranges.value or ()) > 1:
        for i, text in enumerate(ranges.value):
            if addresses.parse_cidr(text) is None:
                problem = f"invalid CIDR[{i}]: <nil> (invalid CIDR address: {text})"
                ranges.internal(f"invalid PodCIDRs. failed to check with dual stack with error:{problem}")
                break
        if not addresses.is_dual_stack(ranges.value):
            ranges.invalid("may specify no more than one CIDR for each IP family")
