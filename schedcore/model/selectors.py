"""Label selectors and node selectors, as objects carry them. As apimachinery's `pkg/labels`."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from schedcore.model.objects import Obj

QUERY_FORMS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}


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


Selector: TypeAlias = tuple[Requirement, ...]
"""A label selector that has been read once. It can be a key, and the empty one matches everything."""

NOTHING: Selector = (Requirement("", "In"),)

NodeTest: TypeAlias = Callable[[str, Mapping[str, str]], bool]
"""Takes a node's name and labels."""


def matches_all(requirements: Iterable[Requirement], labels: Mapping[str, str]) -> bool:
    return all(requirement.matches(labels) for requirement in requirements)


def equalities(labels: Mapping[str, str] | None) -> Selector:
    return tuple(Requirement(key, "In", (value,)) for key, value in (labels or {}).items())


def expressions(entries: Iterable[Obj] | None) -> list[Requirement]:
    """Read a `matchExpressions` or `matchFields` list."""
    return [
        Requirement(entry.get("key", ""), entry.get("operator", ""), tuple(entry.get("values") or ()))
        for entry in entries or ()
    ]


def label_selector(selector: Obj | None) -> Selector:
    """Read a LabelSelector. An empty one matches everything, and an absent one nothing."""
    if selector is None:
        return NOTHING
    return (*equalities(selector.get("matchLabels")), *expressions(selector.get("matchExpressions")))


def as_query(selector: Obj) -> str:
    """A LabelSelector in the syntax of `kubectl -l`."""
    terms = [(key, f"{key}={value}") for key, value in (selector.get("matchLabels") or {}).items()]
    for key, operator, values in expressions(selector.get("matchExpressions")):
        terms.append((key, QUERY_FORMS.get(operator, "{}").format(key, ",".join(sorted(values)))))
    return ",".join(text for _, text in sorted(terms, key=lambda term: term[0]))


def keyed_selector(entry: Obj, own: Mapping[str, str]) -> Selector:
    """The `labelSelector` of an affinity term or a spread constraint, narrowed by its label keys and the pod's labels.

    An API server writes the keys into the selector when the pod is created. They are not added again.
    """
    selector = label_selector(entry.get("labelSelector"))
    written = {requirement.key for requirement in selector}
    return selector + tuple(
        Requirement(key, operator, (own[key],))
        for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
        for key in entry.get(field) or ()
        if key in own and key not in written
    )


def matches_labels(selector: Obj | None, labels: Mapping[str, str]) -> bool:
    return matches_all(label_selector(selector), labels)


def node_test(terms: Iterable[Obj] | None) -> NodeTest:
    """Read the terms of a NodeSelector. One term is enough, and an empty or malformed term matches nothing."""
    read = [(expressions(term.get("matchExpressions")), expressions(term.get("matchFields"))) for term in terms or ()]
    usable = [term for term in read if any(term) and all(map(_has_fitting_values, (*term[0], *term[1])))]
    return lambda name, labels: any(
        matches_all(on_labels, labels) and matches_all(on_fields, {"metadata.name": name})
        for on_labels, on_fields in usable
    )


def _has_fitting_values(requirement: Requirement) -> bool:
    if requirement.operator in ("Gt", "Lt"):
        return len(requirement.values) == 1
    return bool(requirement.values) == (requirement.operator in ("In", "NotIn"))


def matches_node(selector: Obj, name: str, labels: Mapping[str, str]) -> bool:
    return node_test(selector.get("nodeSelectorTerms"))(name, labels)
