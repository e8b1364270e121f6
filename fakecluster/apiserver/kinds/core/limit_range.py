"""The LimitRange kind. As `pkg/registry/core/limitrange`."""

from decimal import Decimal
from fractions import Fraction

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.strategy import Strategy, new_uid
from fakecluster.validation import names, resource_lists
from fakecluster.validation.field import Field
from schedcore.admission.defaults import default_limit_range_item
from schedcore.model import quantity
from schedcore.model.objects import Obj

_LISTS = ("max", "min", "default", "defaultRequest", "maxLimitRequestRatio")
_DEFAULTS = ("default", "defaultRequest")
# The smaller and its title, the larger and its title, the one that is blamed, and the one that is quoted.
_ORDER = (
    ("min", "min", "max", "max", "min", "min"),
    ("min", "min", "defaultRequest", "default request", "defaultRequest", "defaultRequest"),
    ("defaultRequest", "default request", "max", "max", "defaultRequest", "defaultRequest"),
    ("defaultRequest", "default request", "default", "default limit", "defaultRequest", "defaultRequest"),
    ("min", "min", "default", "default", "default", "min"),
    ("default", "default", "max", "max", "default", "max"),
)


class LimitRange(Strategy):
    allows_create_on_update = True

    def default(self, obj: Obj) -> None:
        for item in obj["spec"]["limits"] or ():
            resource_lists.round_up(*(item.get(name) for name in _LISTS))
            default_limit_range_item(item)

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        obj["metadata"].setdefault("name", new_uid(attributes.rng))

    def validate(self, obj: Field) -> None:
        seen: set[str] = set()
        for item in obj["spec"]["limits"]:
            _validate_type(item["type"])
            item["type"].unique_in(seen)
            _validate_item(item)


def _validate_type(kind: Field) -> None:
    is_standard = kind.value in ("Pod", "Container", "PersistentVolumeClaim")
    if kind.matches(names.qualified_name) and "/" not in kind.value and not is_standard:
        kind.invalid("must be a standard limit type or fully qualified")


def _validate_item(item: Field) -> None:
    kind = item.value["type"]
    rule = resource_lists.container_resource_name if kind in ("Pod", "Container") else resource_lists.resource_name
    by_resource: dict[str, dict[str, str]] = {}
    for listed in _LISTS:
        if kind == "Pod" and listed in _DEFAULTS and item[listed]:
            item[listed].forbidden("may not be specified when `type` is 'Pod'")
            continue
        for name, amount in item[listed].entries():
            amount.with_value(name).matches(rule)
            by_resource.setdefault(name, {})[listed] = amount.value
    if kind == "PersistentVolumeClaim" and not by_resource.get("storage", {}).keys() & {"min", "max"}:
        item["limits"].missing("either minimum or maximum storage value is required, but neither was provided")
    for name, amounts in by_resource.items():
        _validate_order(item, name, amounts)
        if "maxLimitRequestRatio" in amounts:
            _validate_ratio(item["maxLimitRequestRatio"].key(name), amounts)


def _validate_order(item: Field, name: str, amounts: dict[str, str]) -> None:
    values = {listed: quantity.parse(text) for listed, text in amounts.items()}
    for small, small_title, large, large_title, blamed, quoted in _ORDER:
        if small in values and large in values and values[small] > values[large]:
            problem = f"{small_title} value {amounts[small]} is greater than {large_title} value {amounts[large]}"
            item[blamed].key(name).invalid(problem, amounts[quoted])
    if not resource_lists.may_overcommit(name) and len({values[each] for each in _DEFAULTS if each in values}) > 1:
        problem = f"default value {amounts['default']} must equal to defaultRequest value {amounts['defaultRequest']}"
        item["defaultRequest"].key(name).invalid(f"{problem} in {name}")


def _validate_ratio(ratio: Field, amounts: dict[str, str]) -> None:
    value = quantity.parse(ratio.value)
    if value < 1:
        ratio.invalid(f"ratio {ratio.value} is less than 1")
    if "max" in amounts and (least := quantity.parse(amounts.get("min", "0"))):
        widest = quantity.parse(amounts["max"]) / least
        if value > widest:
            ratio.invalid(f"ratio {ratio.value} is greater than max/min = {six_places(widest)}")


def six_places(ratio: Fraction) -> str:
    return f"{Decimal(ratio.numerator) / ratio.denominator:.6f}"
