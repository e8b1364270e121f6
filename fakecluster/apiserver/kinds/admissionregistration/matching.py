"""How webhooks and admission policies say which requests they are for."""

from fakecluster.apiserver.cel.admission import Environment, Expression
from fakecluster.apiserver.kinds.shared import require_matching
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from schedcore.model.objects import Obj

FAILURE_POLICIES = ("Fail", "Ignore")
_MOST_CONDITIONS = 64
_RULE_LISTS = ("rules", "resourceRules", "excludeResourceRules")
_SELECTORS = ("namespaceSelector", "objectSelector")


def default_matching(matching: Obj) -> None:
    matching.setdefault("matchPolicy", "Equivalent")
    for name in _SELECTORS:
        matching.setdefault(name, {})
    for name in _RULE_LISTS:
        for rule in matching.get(name, ()):
            rule.setdefault("scope", "*")


def validate_matching(matching: Field) -> None:
    matching["matchPolicy"].one_of(("Equivalent", "Exact"))
    for name in _SELECTORS:
        validate_selector(matching[name])
    for name in _RULE_LISTS:
        for rule in matching[name]:
            _validate_rule(rule)


def validate_match_conditions(conditions: Field, environment: Environment | None = None) -> None:
    """A webhook's conditions need no environment."""
    seen: set[str] = set()
    if len(conditions.value or ()) > _MOST_CONDITIONS:
        conditions.too_many(_MOST_CONDITIONS)
    for condition in conditions:
        if require_text(condition["expression"]):
            source = condition["expression"].value.strip()
            validate_compiled(condition["expression"], (environment or Environment()).compile(source, "bool"))
        require_matching(condition["name"], names.qualified_name)
        if condition["name"]:
            condition["name"].unique_in(seen)


def require_text(text: Field, detail: str = "") -> bool:
    return text.with_value(text.value.strip()).require(detail)


def validate_compiled(field: Field, expression: Expression) -> None:
    if expression.problem:
        field.invalid(expression.problem, expression.source)


def _validate_rule(rule: Field) -> None:
    seen: set[str] = set()
    for named in rule["resourceNames"]:
        named.matches(names.path_segment)
        named.unique_in(seen)
    for name, title in (("operations", "operations"), ("apiGroups", "API groups"), ("apiVersions", "API versions")):
        if rule[name].require() and len(rule[name].value) > 1 and "*" in rule[name].value:
            rule[name].invalid(f"if '*' is present, must not specify other {title}")
    for operation in rule["operations"]:
        operation.one_of(("*", "CONNECT", "CREATE", "DELETE", "UPDATE"))
    for name in (*rule["apiVersions"], *rule["resources"]):
        name.require()
    rule["scope"].one_of(("*", "Cluster", "Namespaced"))
    resources = rule["resources"]
    if resources.require():
        if "*/*" in resources.value and len(resources.value) > 1:
            resources.invalid("if '*/*' is present, must not specify other resources")
        if "*" in resources.value and [name for name in resources.value if name and "/" not in name][-1] != "*":
            resources.invalid("if '*' is present, must not specify other resources without subresources")
