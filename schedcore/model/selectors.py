"""Label selectors and node selectors, as objects carry them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from schedcore.model.objects import Obj


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
            case "Gt" | "Lt":
                try:
                    difference = int(value or "") - int(self.values[0])
                except (ValueError, IndexError):
                    return False
                return difference > 0 if self.operator == "Gt" else difference < 0
        return False


def matches_all(requirements: Iterable[Requirement], labels: Mapping[str, str]) -> bool:
    return all(requirement.matches(labels) for requirement in requirements)


def expressions(entries: Iterable[Obj] | None) -> list[Requirement]:
    """Read a `matchExpressions` or `matchFields` list."""
    return [
        Requirement(entry.get("key", ""), entry.get("operator", ""), tuple(entry.get("values") or ()))
        for entry in entries or ()
    ]


def matches_labels(selector: Obj | None, labels: Mapping[str, str]) -> bool:
    """Evaluate a LabelSelector. An empty one matches everything, and an absent one nothing."""
    if selector is None:
        return False
    exact = selector.get("matchLabels") or {}
    return exact.items() <= labels.items() and matches_all(expressions(selector.get("matchExpressions")), labels)


def matches_node(selector: Obj, name: str, labels: Mapping[str, str]) -> bool:
    """Evaluate a NodeSelector. One term is enough, and an empty term matches nothing."""
    for term in selector.get("nodeSelectorTerms") or ():
        on_labels = expressions(term.get("matchExpressions"))
        on_fields = expressions(term.get("matchFields"))
        if (
            (on_labels or on_fields)
            and matches_all(on_labels, labels)
            and matches_all(on_fields, {"metadata.name": name})
        ):
            return True
    return False
