"""Helpers that build columns and format their cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from fakecluster.apiserver.printers.column import Column
from schedcore.model import selectors
from schedcore.model.objects import Obj, dig

NONE, UNSET, UNKNOWN = "<none>", "<unset>", "<unknown>"


def at(obj: Any, path: str) -> Any:
    return dig(obj, *path.split("."))


def items(obj: Any, path: str) -> list[Any]:
    return at(obj, path) or []


def field(name: str, path: str, absent: Any = "", type: str = "string") -> Column:
    """Shows a field as it is, or `absent` if it is empty."""
    return formatted(name, path, lambda value: value or absent, type)


def formatted(name: str, path: str, spell: Callable[[Any], Any], type: str = "string") -> Column:
    """`spell` is given the field, or None."""
    return computed(name, lambda obj: spell(at(obj, path)), type)


def computed(name: str, cell: Callable[[Obj], Any], type: str = "string") -> Column:
    """For a cell that does not depend on the time."""
    return Column(name, lambda obj, now: cell(obj), type)


def counted(name: str, *paths: str, type: str = "string") -> Column:
    return computed(name, lambda obj: sum(len(items(obj, path)) for path in paths), type)


def wide(*columns: Column) -> tuple[Column, ...]:
    return tuple(column._replace(priority=1) for column in columns)


def joined(texts: Iterable[Any] | None, absent: str = NONE) -> str:
    return ",".join(map(str, texts or ())) or absent


def abridged(texts: Sequence[Any], absent: str, most: int = 3, separator: str = ",") -> str:
    rest = f" + {len(texts) - most} more..." if len(texts) > most else ""
    return separator.join(map(str, texts[:most])) + rest or absent


def labels(pairs: Mapping[str, str] | None) -> str:
    return joined(sorted(f"{key}={value}" for key, value in (pairs or {}).items()))


def selector(label_selector: Obj | None) -> str:
    if any(each["operator"] not in selectors.QUERY_FORMS for each in items(label_selector, "matchExpressions")):
        return "<error>"
    return selectors.as_query(label_selector or {}) or NONE


def containers(pod_spec: str) -> tuple[Column, Column]:
    """The names and the images of the containers in the pod spec at a path."""

    def listing(title: str, name: str) -> Column:
        path = f"{pod_spec}.containers"
        return computed(title, lambda obj: ",".join(each.get(name, "") for each in items(obj, path)))

    return listing("Containers", "name"), listing("Images", "image")
