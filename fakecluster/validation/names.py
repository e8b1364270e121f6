"""The grammars of names and labels. Each gives what is wrong with a text.

As `k8s.io/apimachinery/pkg/util/validation`.
"""

import re
from collections.abc import Iterator

from fakecluster.validation.field import Grammar

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_WORD = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"
_ENDS = "and must start and end with an alphanumeric character"


def grammar(pattern: str, longest: int | None, rule: str, *examples: str, unit: str = "characters") -> Grammar:
    """Texts that match `pattern` as a whole. The complaint quotes the pattern, so spell it as Kubernetes does."""
    compiled = re.compile(pattern)
    shown = " or ".join(f"'{example}', " for example in examples)
    complaint = f"{rule} (e.g. {shown}regex used for validation is '{pattern}')"

    def problems(text: str) -> Iterator[str]:
        if longest is not None and len(text.encode(errors="replace")) > longest:
            yield f"must be no more than {longest} {unit}"
        if not compiled.fullmatch(text):
            yield complaint

    return problems


_plain_label = grammar(
    _LABEL,
    63,
    f"a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', {_ENDS}",
    "my-name",
    "123-abc",
)
subdomain = grammar(
    rf"{_LABEL}(\.{_LABEL})*",
    253,
    f"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', {_ENDS}",
    "example.com",
)
letter_label = grammar(
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    63,
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, "
    "and end with an alphanumeric character",
    "my-name",
    "abc-123",
)
label_value = grammar(
    f"({_WORD})?",
    63,
    f"a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', {_ENDS}",
    "MyValue",
    "my_value",
    "12345",
)
_word = grammar(
    _WORD, 63, f"must consist of alphanumeric characters, '-', '_' or '.', {_ENDS}", "MyName", "my.name", "123-abc"
)
_config_key = grammar(
    "[-._a-zA-Z0-9]+",
    253,
    "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
    "key.name",
    "KEY_NAME",
    "key-name",
)


def label(text: str) -> Iterator[str]:
    """A DNS label, as in RFC 1123."""
    for problem in _plain_label(text):
        has_only_dots_wrong = "RFC" in problem and not any("RFC" in each for each in subdomain(text))
        yield "must not contain dots" if has_only_dots_wrong else problem


def qualified_name(text: str) -> Iterator[str]:
    """A label key, a finalizer, a resource name and the like: `example.com/MyName`."""
    *prefixes, name = text.split("/")
    if len(prefixes) > 1:
        suffix = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')"
        yield from (f"a qualified name {problem} {suffix}" for problem in _word("/"))
        return
    for prefix in prefixes:
        yield from (f"prefix part {problem}" for problem in (subdomain(prefix) if prefix else ["must be non-empty"]))
    if not name:
        yield "name part must be non-empty"
    yield from (f"name part {problem}" for problem in _word(name))


def path_segment(text: str) -> Iterator[str]:
    if text in (".", ".."):
        yield f"may not be '{text}'"
    yield from (f"may not contain '{character}'" for character in "/%" if character in text)


def config_key(text: str) -> Iterator[str]:
    """A key of a ConfigMap or a Secret."""
    yield from _config_key(text)
    if text in (".", ".."):
        yield f"must not be '{text}'"
    elif text.startswith(".."):
        yield "must not start with '..'"


def port_name(text: str) -> Iterator[str]:
    if len(text) > 15:
        yield "must be no more than 15 characters"
    if not re.fullmatch("[-a-z0-9]+", text):
        yield "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)"
    if not re.search("[a-z]", text):
        yield "must contain at least one letter (a-z)"
    if "--" in text:
        yield "must not contain consecutive hyphens"
    if text.startswith("-") or text.endswith("-"):
        yield "must not begin or end with a hyphen"


def allows(rule: Grammar, text: str) -> bool:
    return not any(rule(text))
