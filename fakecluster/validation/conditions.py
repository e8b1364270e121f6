"""The standard Condition, which the newer kinds share."""

from fakecluster.validation import names
from fakecluster.validation.field import Field

_MAX_REASON, _MAX_MESSAGE = 2**10, 2**15
_reason = names.grammar(
    "[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?",
    None,
    "a condition reason must start with alphabetic character, optionally followed by a string of alphanumeric "
    "characters or '_,:', and must end with an alphanumeric character or '_'",
    "my_name",
    "MY_NAME",
    "MyName",
    "ReasonA,ReasonB",
    "ReasonA:ReasonB",
)


def validate_conditions(conditions: Field) -> None:
    types: set[str] = set()
    for condition in conditions:
        condition["type"].unique_in(types)
        condition["type"].matches(names.qualified_name)
        condition["status"].one_of(("False", "True", "Unknown"))
        condition["observedGeneration"].at_least(0, "must be greater than or equal to zero")
        condition["lastTransitionTime"].require()
        if condition["reason"].require():
            condition["reason"].matches(_reason)
        for name, limit in (("reason", _MAX_REASON), ("message", _MAX_MESSAGE)):
            if len(condition[name].value.encode()) > limit:
                condition[name].too_long(limit)
