"""Rules for a ResourceList: the names of resources, and their quantities."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.admission.totals import HUGE_PAGES
from schedcore.model import quantity
from schedcore.model.objects import Obj

OF_CONTAINERS = ("cpu", "memory", "ephemeral-storage")
COUNTED = frozenset(
    {"pods", "resourcequotas", "services", "replicationcontrollers", "secrets", "configmaps", "persistentvolumeclaims"}
    | {"services.nodeports", "services.loadbalancers"}
)
_STANDARD = frozenset(
    {f"{prefix}{name}" for prefix in ("", "requests.", "limits.") for name in OF_CONTAINERS}
    | {"storage", "requests.storage"}
    | COUNTED
)


def is_native(name: str) -> bool:
    return "/" not in name or "kubernetes.io/" in name


def is_extended(name: str) -> bool:
    """Such as `example.com/gpu`. A quota must be able to name it, with a prefix."""
    if is_native(name) or name.startswith("requests."):
        return False
    return names.allows(names.qualified_name, f"requests.{name}")


def may_overcommit(name: str) -> bool:
    """Whether a request may be below the limit."""
    return is_native(name) and not name.startswith(HUGE_PAGES)


def resource_name(text: str) -> Iterator[str]:
    if text in _STANDARD:
        return
    problems = list(names.qualified_name(text))
    yield from problems
    if not problems and "/" not in text and not text.startswith((HUGE_PAGES, f"requests.{HUGE_PAGES}")):
        yield "must be a standard resource type or fully qualified"


def container_resource_name(text: str) -> Iterator[str]:
    yield from resource_name(text)
    if "/" not in text and text not in OF_CONTAINERS and not text.startswith(HUGE_PAGES):
        yield "must be a standard resource for containers"
    elif not is_native(text) and not is_extended(text):
        yield "doesn't follow extended resource name standard"


def validate_not_negative(amount: Field) -> None:
    """An absent quantity passes."""
    if amount and amount.value.startswith("-"):
        amount.invalid("must be greater than or equal to 0")


def validate_amount(name: str, amount: Field) -> None:
    """The quantity of the resource `name`."""
    validate_not_negative(amount)
    if (name in COUNTED or is_extended(name)) and quantity.millis(amount.value) % 1000:
        amount.invalid("must be an integer")


def round_up(*resource_lists: Obj | None) -> None:
    """The decoder's default for every ResourceList: nothing finer than a thousandth, rounded away from zero."""
    for amounts in filter(None, resource_lists):
        for name, text in amounts.items():
            amounts[name] = _rounded_up(text)


@lru_cache(maxsize=4096)
def _rounded_up(text: str) -> str:
    if quantity.parse(text).denominator == 1:
        return text
    sign = -1 if text.startswith("-") else 1
    return quantity.spell(Fraction(sign * quantity.millis(text.lstrip("-")), 1000), like=text)
