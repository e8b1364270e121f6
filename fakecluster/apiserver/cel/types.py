"""Static types, and when one is assignable to another."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fakecluster.apiserver.cel.values import DURATION, OPTIONAL, TIMESTAMP

RESERVED = frozenset(
    "as break const continue else for function if import let loop package namespace return var void while".split()  # noqa: SIM905
)
KEYWORDS = RESERVED | {"true", "false", "null", "in"}
_NEVER_NULL = ("bool", "int", "uint", "double", "string", "bytes", "list", "map", "type")
_SHOWN_AS = {"null_type": "null", DURATION: "duration", TIMESTAMP: "timestamp"}


class Type(NamedTuple):
    name: str
    """One capital letter in a signature stands for any type."""
    params: tuple["Type", ...] = ()
    size: int = 0
    """How long a value can get. 0 if that is not known."""
    field: Callable[[str], "Type | None"] | None = None
    """Only an object has this. It gives the type of each field that is declared."""

    def __str__(self) -> str:
        name = _SHOWN_AS.get(self.name, self.name).replace("?", "dyn")
        return f"{name}({', '.join(map(str, self.params))})" if self.params else name

    @property
    def is_dynamic(self) -> bool:
        return self.name in ("dyn", "?")


BOOL, INT, STRING, DYN = Type("bool"), Type("int"), Type("string"), Type("dyn")
OPEN = Type("?")
"""What an empty list holds. Unlike dyn, it gives way to the type that it meets."""


def optional(inner: Type) -> Type:
    return Type(OPTIONAL, (inner,))


def list_of(item: Type) -> Type:
    return Type("list", (item,))


def map_of(entry: Type) -> Type:
    return Type("map", (STRING, entry))


def object_of(type_name: str, /, **fields: Type) -> Type:
    return Type(type_name, field=fields.get)


def parse_types(text: str) -> tuple[Type, ...]:
    """From a text such as `map(A, list(int)), string`."""
    levels: list[list[Type]] = [[]]
    for word in re.findall(r"[\w.]+|[()]", text):
        if word == "(":
            levels.append([])
        elif word == ")":
            params = tuple(levels.pop())
            levels[-1][-1] = levels[-1][-1]._replace(params=params)
        else:
            levels[-1].append(Type(OPTIONAL if word == "optional" else word))
    return tuple(levels[0])


def common(left: Type, right: Type) -> Type | None:
    """The type that can hold both, if there is one."""
    for one, other in ((left, right), (right, left)):
        if other.name == "?" or one.name == "dyn" or (other.name == "null_type" and one.name not in _NEVER_NULL):
            return one if one.name != "?" else other
    if left.name != right.name:
        return None
    params = [each for each in map(common, left.params, right.params) if each]
    return left._replace(params=tuple(params)) if len(params) == len(left.params) else None


def is_equivalent(left: Type, right: Type) -> bool:
    """Unlike for `common`, dyn is equivalent only to itself."""
    if OPEN.name in (left.name, right.name):
        return True
    return left.name == right.name and all(map(is_equivalent, left.params, right.params))


def bind(wanted: Sequence[Type], given: Sequence[Type], letters: dict[str, Type]) -> bool:
    """Whether arguments fit a signature. Notes what its letters stand for."""
    return len(wanted) == len(given) and all(_bind(*pair, letters) for pair in zip(wanted, given, strict=True))


def _bind(wanted: Type, given: Type, letters: dict[str, Type]) -> bool:
    if len(wanted.name) == 1:
        both = common(letters.get(wanted.name, OPEN), given)
        letters[wanted.name] = both or DYN
        return both is not None
    if given.is_dynamic:
        return bind(wanted.params, [given] * len(wanted.params), letters)
    if wanted.name == given.name:
        return bind(wanted.params, given.params, letters)
    return common(wanted, given) is not None


def substitute(wanted: Type, letters: dict[str, Type]) -> Type:
    if len(wanted.name) == 1:
        return letters.get(wanted.name, OPEN)
    return wanted._replace(params=tuple(substitute(each, letters) for each in wanted.params))
