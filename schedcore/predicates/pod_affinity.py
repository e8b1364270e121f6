"""Required affinity and anti-affinity: the pod's own, and the anti-affinity of the pods that are placed.

As the InterPodAffinity filter.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from schedcore.cache.equivalence import Classifier, PerClass, by_all, by_label
from schedcore.cache.node_info import NodeInfo
from schedcore.cache.pod_info import PodInfo
from schedcore.model import affinity
from schedcore.model.affinity import Term
from schedcore.model.objects import Obj, key_of, labels_of
from schedcore.predicates.verdict import FITS, Check, Verdict, all_of, unfit, unresolvable
from schedcore.state import ClusterState

_AFFINITY = unresolvable("node(s) didn't match pod affinity rules")
_ANTI_AFFINITY = unfit("node(s) didn't match pod anti-affinity rules")
_EXISTING_ANTI_AFFINITY = unfit("node(s) didn't satisfy existing pods anti-affinity rules")


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    terms = affinity.terms_of(pod)
    if not (terms.required or terms.required_anti or state.pod_counts.required_anti):
        return FITS
    existing = _existing_anti_affinity_counts(pod, state)
    if not (terms.required or terms.required_anti or existing.by_key):
        return FITS
    return all_of(
        [
            _affinity_check(terms.required, pod, state) if terms.required else FITS,
            _anti_affinity_check(_anti_affinity_counts(terms.required_anti, state), _ANTI_AFFINITY)
            if terms.required_anti
            else FITS,
            _anti_affinity_check(existing, _EXISTING_ANTI_AFFINITY),
        ]
    )


class _DomainCounts(NamedTuple):
    """Counts of some placed pods, by topology key and value. As `topologyToMatchedTermCount`."""

    by_key: Mapping[str, Counter[str]]
    counted_under: Callable[[PodInfo], Iterable[str]]
    """The labels under which a pod would be counted here."""

    @property
    def classifier(self) -> Classifier:
        return by_all(by_label(label, by_value) for label, by_value in self.by_key.items())

    def around(self, node: NodeInfo) -> dict[str, int]:
        """For each label, the count in the node's domain."""
        labels = node.labels
        found = {label: by_value.get(labels[label], 0) for label, by_value in self.by_key.items() if label in labels}
        for other, shift in node.pod_changes.items():
            for label in filter(labels.__contains__, self.counted_under(other)):
                found[label] = found.get(label, 0) + shift
        return found


def _affinity_check(terms: tuple[Term, ...], pod: Obj, state: ClusterState) -> Check:
    """As upstream, a placed pod counts only if all of the terms select it."""
    labels = {term.topology_key for term in terms}

    def matches_all_terms(namespace: str, its_labels: Mapping[str, str]) -> bool:
        return all(state.selects(term, namespace, its_labels) for term in terms)

    matching = state.selected_by(*terms)
    counts = _DomainCounts(
        state.by_domain((label, matching, 1) for label in labels),
        lambda other: labels if matches_all_terms(other.key.namespace, other.labels) else (),
    )
    total = sum(by_value.total() for by_value in counts.by_key.values())
    may_be_first = matches_all_terms(key_of(pod).namespace, labels_of(pod))

    def check(node: NodeInfo) -> Verdict:
        if not labels <= node.labels.keys():
            return _AFFINITY
        in_domain = counts.around(node)
        if all(in_domain.get(label, 0) > 0 for label in labels):
            return FITS
        # If no pod matches anywhere, a pod that matches its own terms may go first.
        shift = sum(n for other, n in node.pod_changes.items() for _ in counts.counted_under(other))
        return FITS if may_be_first and total + shift == 0 else _AFFINITY

    return PerClass(check, by_all([counts.classifier, *(by_label(label, {None: "missing"}) for label in labels)]))


def _anti_affinity_check(counts: _DomainCounts, refusal: Verdict) -> Check:
    return PerClass(lambda node: refusal if any(counts.around(node).values()) else FITS, counts.classifier)


def _anti_affinity_counts(terms: tuple[Term, ...], state: ClusterState) -> _DomainCounts:
    """The pods that these terms of the new pod select."""
    return _DomainCounts(
        state.by_domain((term.topology_key, state.selected_by(term), 1) for term in terms),
        lambda other: [term.topology_key for term in terms if state.selects(term, other.key.namespace, other.labels)],
    )


def _existing_anti_affinity_counts(pod: Obj, state: ClusterState) -> _DomainCounts:
    """The pods whose anti-affinity selects the new pod."""
    namespace, labels = key_of(pod).namespace, labels_of(pod)
    required_anti = state.pod_counts.required_anti
    return _DomainCounts(
        state.by_domain(
            (term.topology_key, required_anti[term], 1)
            for term in required_anti
            if state.selects(term, namespace, labels)
        ),
        lambda other: [
            term.topology_key for term in other.terms.required_anti if state.selects(term, namespace, labels)
        ],
    )
