"""Label and field selectors, as a query string carries them."""

import re
from dataclasses import dataclass

from fakecluster import refusals
from fakecluster.api.request import Request
from fakecluster.api.served import Served
from fakecluster.store.records import Record
from fakecluster.validation import names
from schedcore.model.objects import Key, labels_of
from schedcore.model.selectors import Requirement, matches_all

_WORD = r"[^\s,()!=<>]"
_LABEL_TERM = re.compile(
    rf"""\s*+(?:
        !\s*+(?P<absent>{_WORD}++)
      | (?P<key>{_WORD}++)(?:
            \s*+(?P<operator>==|=|!=|<|>)\s*+(?P<value>{_WORD}*+)
          | \s++(?P<set>in|notin)\s*+\((?P<values>[^()]*+)\)
        )?
    )\s*+(?:,(?!\s*$)|$)""",
    re.VERBOSE,
)
_OPERATORS = {"=": "In", "==": "In", "!=": "NotIn", ">": "Gt", "<": "Lt", "in": "In", "notin": "NotIn"}
_FIELD_TERM = re.compile(r"([^=!,]*+)(==|=|!=)((?:[^\\,=]|\\[\\,=])*+)(?:,++|$)")


def parse_labels(text: str) -> list[Requirement]:
    """Raises ValueError."""
    requirements = []
    text, position = text.strip(), 0
    while position < len(text):
        term = _LABEL_TERM.match(text, position)
        if term is None:
            raise ValueError(f"unable to parse requirement: {text[position:]!r}")
        requirements.append(_requirement(term))
        position = term.end()
    return requirements


def _requirement(term: re.Match[str]) -> Requirement:
    key = term["absent"] or term["key"]
    if term["set"]:
        requirement = Requirement(key, _OPERATORS[term["set"]], tuple(map(str.strip, term["values"].split(","))))
    elif term["operator"]:
        requirement = Requirement(key, _OPERATORS[term["operator"]], (term["value"],))
    else:
        requirement = Requirement(key, "DoesNotExist" if term["absent"] else "Exists")
    numeric = requirement.operator in ("Gt", "Lt")
    if not names.allows(names.qualified_name, key):
        raise ValueError(f"unable to parse requirement: {key!r} is not a label key")
    for value in requirement.values:
        if not names.allows(names.label_value, value) or (numeric and not value.isdigit()):
            raise ValueError(f"unable to parse requirement: {value!r} is not a value for {key!r}")
    return requirement


def parse_fields(text: str) -> list[Requirement]:
    """Raises ValueError."""
    requirements = []
    text, position = text.lstrip(","), 0
    while position < len(text):
        term = _FIELD_TERM.match(text, position)
        if term is None:
            raise ValueError(f"invalid selector: {text!r}; can't understand {text[position:]!r}")
        requirements.append(Requirement(term[1], _OPERATORS[term[2]], (re.sub(r"\\(.)", r"\1", term[3]),)))
        position = term.end()
    return requirements


@dataclass(frozen=True)
class Selection:
    """The objects that a list, a watch or a delete-collection is about."""

    served: Served
    scope: Key
    labels: list[Requirement]
    fields: list[Requirement]
    absent_values: dict[str, str]

    @classmethod
    def of(cls, request: Request) -> "Selection":
        try:
            labels = parse_labels(request.query.get("labelSelector", ""))
            fields = parse_fields(request.query.get("fieldSelector", ""))
        except ValueError as error:
            raise refusals.bad_request(str(error)) from None
        selectable = {"metadata.name": "", "metadata.namespace": "", **request.served.kind.selectable}
        for requirement in fields:
            if requirement.key not in selectable:
                raise refusals.bad_request(f"field label not supported: {requirement.key}")
        return cls(request.served, request.key, labels, fields, {field.key: selectable[field.key] for field in fields})

    @property
    def needs_objects(self) -> bool:
        """False when the key alone decides, so that nothing has to be decoded."""
        return bool(self.labels or self.fields)

    def covers(self, key: Key) -> bool:
        return self.scope.namespace in ("", key.namespace) and self.scope.name in ("", key.name)

    def admits(self, record: Record) -> bool:
        """For a record whose key is covered."""
        if not self.needs_objects:
            return True
        obj, value_of = self.served.load(record), self.served.kind.field_value
        values = {field: _text(value_of(obj, field), absent) for field, absent in self.absent_values.items()}
        return matches_all(self.labels, labels_of(obj)) and matches_all(self.fields, values)


def _text(value: object, absent: str) -> str:
    if value is None:
        return absent
    return str(value).lower() if isinstance(value, bool) else str(value)
