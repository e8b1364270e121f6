"""The grammars of names, labels and annotations."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fakecluster.refusals import Cause, invalid_value, required
from schedcore.model.objects import Obj


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    longest: int
    description: str

    def allows(self, text: str) -> bool:
        return len(text) <= self.longest and bool(self.pattern.fullmatch(text))

    def check(self, field: str, text: str) -> Iterator[Cause]:
        if len(text) > self.longest:
            yield invalid_value(field, text, f"must be no more than {self.longest} characters")
        elif not self.allows(text):
            yield invalid_value(field, text, self.description)


_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_WORD = "[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_ENDS = "and must start and end with an alphanumeric character"

LABEL = Rule(
    re.compile(_LABEL),
    63,
    f"a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', {_ENDS}",
)
SUBDOMAIN = Rule(
    re.compile(_SUBDOMAIN),
    253,
    f"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', {_ENDS}",
)
PATH_SEGMENT = Rule(re.compile(r"(?!\.\.?$)[^/%]+"), 2**16, "may not be '.' or '..', or contain '/' or '%'")
LABEL_KEY = Rule(
    re.compile(f"(?:{_SUBDOMAIN}/)?{_WORD}"),
    253 + 1 + 63,
    f"name part must consist of alphanumeric characters, '-', '_' or '.', {_ENDS}",
)
LABEL_VALUE = Rule(
    re.compile(f"(?:{_WORD})?"),
    63,
    f"a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', {_ENDS}",
)


def validate_labels(field: str, labels: dict[str, str]) -> Iterator[Cause]:
    for key, value in labels.items():
        yield from LABEL_KEY.check(field, key)
        yield from LABEL_VALUE.check(field, value)


def validate_metadata(metadata: Obj, name_rule: Rule) -> Iterable[Cause]:
    if name := metadata.get("name"):
        yield from name_rule.check("metadata.name", name)
    else:
        yield required("metadata.name", "name or generateName is required")
    yield from validate_labels("metadata.labels", metadata.get("labels", {}))
    for key in metadata.get("annotations", ()):
        yield from LABEL_KEY.check("metadata.annotations", key.lower())
    for owner in metadata.get("ownerReferences", ()):
        for field in ("apiVersion", "kind", "name", "uid"):
            if not owner[field]:
                yield invalid_value(f"metadata.ownerReferences.{field}", "", "must not be empty")
