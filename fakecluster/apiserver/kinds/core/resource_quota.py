"""Resource quotas. As `pkg/registry/core/resourcequota`."""

from collections.abc import Iterable, Iterator

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import resource_lists
from fakecluster.validation.field import Field
from schedcore.model import quantity
from schedcore.model.objects import Obj

_OF_PODS = {"pods"} | {f"{prefix}{name}" for prefix in ("", "requests.", "limits.") for name in ("cpu", "memory")}
_OPPOSITES = (("BestEffort", "NotBestEffort"), ("Terminating", "NotTerminating"))
_SCOPES = {
    "BestEffort": {"pods"},
    "NotBestEffort": _OF_PODS,
    "Terminating": _OF_PODS,
    "NotTerminating": _OF_PODS,
    "CrossNamespacePodAffinity": _OF_PODS,
    "PriorityClass": _OF_PODS,
    "VolumeAttributesClass": {"persistentvolumeclaims", "requests.storage"},
}
"""The standard resources that each scope can limit."""


class ResourceQuota(Strategy):
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        resource_lists.round_up(obj["spec"].get("hard"), *obj["status"].values())

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        _validate_amounts(spec["hard"])
        limited = [name for name in spec["hard"].value or () if _is_standard(name)]
        _validate_scopes(spec["scopes"], spec["scopes"].value or [], limited)
        if spec["scopeSelector"]:
            _validate_scope_selector(spec["scopeSelector"]["matchExpressions"], limited)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource:
            _validate_amounts(obj["status"]["hard"])
            _validate_amounts(obj["status"]["used"])
            return
        self.validate(obj)
        scopes = obj["spec"]["scopes"]
        if set(scopes.value or ()) != set(old["spec"].get("scopes", ())):
            scopes.invalid("field is immutable")

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        hard = {} if old else obj["spec"].get("hard", {})
        for name in ("cpu", "memory", "storage", "ephemeral-storage"):
            asked = f"requests.{name}" if f"requests.{name}" in hard or name not in ("cpu", "memory") else name
            request, limit = hard.get(asked), hard.get(f"limits.{name}")
            if request and limit and quantity.parse(request) > quantity.parse(limit):
                yield f"ResourceQuota {asked} ({request}) should be less than limits.{name} ({limit})"


def _is_standard(name: str) -> bool:
    return "/" not in name and name != "storage" and not any(resource_lists.resource_name(name))


def _resource_name(text: str) -> Iterator[str]:
    yield from resource_lists.resource_name(text)
    if "/" not in text and not _is_standard(text):
        yield "must be a standard resource for quota"


def _validate_amounts(amounts: Field) -> None:
    for name, amount in amounts.entries():
        amount.with_value(name).matches(_resource_name)
        resource_lists.validate_amount(name, amount)


def _validate_scopes(blamed: Field, scopes: list[str], limited: list[str]) -> None:
    for scope in scopes:
        if scope not in _SCOPES:
            blamed.invalid("unsupported scope")
        elif not _SCOPES[scope].issuperset(limited):
            blamed.invalid("unsupported scope applied to resource")
    if any(set(pair) <= set(scopes) for pair in _OPPOSITES):
        blamed.invalid("conflicting scopes")


def _validate_scope_selector(expressions: Field, limited: list[str]) -> None:
    _validate_scopes(
        expressions, [each["scopeName"] for each in expressions.value if each["scopeName"] in _SCOPES], limited
    )
    for each in expressions.value:
        expression = expressions.with_value(each)
        if each["scopeName"] not in _SCOPES:
            expression["scopeName"].invalid("unsupported scope")
        scope, operator, values = each["scopeName"], expression["operator"], expression["values"]
        if scope in _SCOPES and not scope.endswith("Class") and operator.value != "Exists":
            operator.invalid(
                "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, "
                "ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or "
                "ResourceQuotaScopeCrossNamespacePodAffinity"
            )
        if operator.value in ("In", "NotIn"):
            values.require("must be at least one value when `operator` is 'In' or 'NotIn' for scope selector")
        elif operator.value not in ("Exists", "DoesNotExist"):
            operator.invalid("not a valid selector operator")
        elif values:
            values.invalid("must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector")
