"""A pod's node affinity, and its affinity and anti-affinity to other pods. As `component-helpers/scheduling`."""

from collections.abc import Mapping
from typing import NamedTuple

from schedcore.model import selectors
from schedcore.model.objects import Obj, dig, key_of, labels_of
from schedcore.model.selectors import NodeTest, Selector

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


class Term(NamedTuple):
    """A PodAffinityTerm that has been parsed: the pods that it selects, and its topology key."""

    selector: Selector
    namespaces: tuple[str, ...]
    namespace_selector: Selector
    topology_key: str

    def covers(self, namespace: str, namespace_labels: Mapping[str, str]) -> bool:
        return namespace in self.namespaces or selectors.matches_all(self.namespace_selector, namespace_labels)


class AffinityTerms(NamedTuple):
    required: tuple[Term, ...] = ()
    """The required terms of affinity, and next those of anti-affinity."""
    required_anti: tuple[Term, ...] = ()
    preferred: tuple[tuple[Term, int], ...] = ()
    """The preferred terms of both kinds, each with its weight, which is negative for anti-affinity."""


_NO_TERMS = AffinityTerms()


def terms_of(pod: Obj) -> AffinityTerms:
    """The pod's affinity and anti-affinity."""
    stated = dig(pod, "spec", "affinity")
    together, apart = dig(stated, "podAffinity") or {}, dig(stated, "podAntiAffinity") or {}
    if not together and not apart:
        return _NO_TERMS
    return AffinityTerms(
        required=tuple(_term(entry, pod) for entry in together.get(REQUIRED) or ()),
        required_anti=tuple(_term(entry, pod) for entry in apart.get(REQUIRED) or ()),
        preferred=tuple(
            (_term(entry.get("podAffinityTerm") or {}, pod), sign * entry.get("weight", 0))
            for section, sign in ((together, 1), (apart, -1))
            for entry in section.get(PREFERRED) or ()
        ),
    )


def _term(entry: Obj, pod: Obj) -> Term:
    listed, by_label = entry.get("namespaces"), entry.get("namespaceSelector")
    return Term(
        selectors.keyed_selector(entry, labels_of(pod)),
        tuple(listed or ([key_of(pod).namespace] if by_label is None else [])),
        selectors.label_selector(by_label),
        entry.get("topologyKey", ""),
    )


def node_affinity_of(pod: Obj) -> Obj:
    return dig(pod, "spec", "affinity", "nodeAffinity") or {}


def node_requirement(pod: Obj) -> NodeTest | None:
    """The pod's node selector and required node affinity as one test. None if it has neither."""
    wanted = (dig(pod, "spec", "nodeSelector") or {}).items()
    required = node_affinity_of(pod).get(REQUIRED)
    if required is None:
        return (lambda name, labels: wanted <= labels.items()) if wanted else None
    affine = selectors.node_test(required.get("nodeSelectorTerms"))
    return lambda name, labels: wanted <= labels.items() and affine(name, labels)


def named_nodes(pod: Obj) -> set[str] | None:
    """The only nodes that the required node affinity can match, if each of its terms lists some by name."""
    terms = dig(node_affinity_of(pod), REQUIRED, "nodeSelectorTerms")
    if not terms:
        return None
    names: set[str] = set()
    for term in terms:
        lists = [set(each.values) for each in selectors.expressions(term.get("matchFields")) if each.operator == "In"]
        if not lists:
            return None
        names |= set.intersection(*lists)
    return names


def required_labels(pod: Obj) -> list[str] | None:
    """The labels that `node_requirement` reads. None if it reads a node's name too."""
    terms = dig(node_affinity_of(pod), REQUIRED, "nodeSelectorTerms") or ()
    if any(term.get("matchFields") for term in terms):
        return None
    keys = (each.get("key", "") for term in terms for each in term.get("matchExpressions") or ())
    return list(dict.fromkeys([*(dig(pod, "spec", "nodeSelector") or ()), *keys]))
