"""Required affinity and anti-affinity: the pod's own, and the anti-affinity of the pods that are placed."""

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

_LONELY = unresolvable("node(s) didn't match pod affinity rules")
_CROWDED = unfit("node(s) didn't match pod anti-affinity rules")
_UNWELCOME = unfit("node(s) didn't satisfy existing pods anti-affinity rules")


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    terms = affinity.terms_of(pod)
    unwelcoming = _unwelcoming(pod, state)
    if not (terms.near or terms.away or unwelcoming.counts):
        return FITS
    return all_of(
        [
            _stay_near(terms.near, pod, state) if terms.near else FITS,
            _stay_away(_avoided(terms.away, state), _CROWDED) if terms.away else FITS,
            _stay_away(unwelcoming, _UNWELCOME),
        ]
    )


class _Tally(NamedTuple):
    """Some of the placed pods, by the label and the value that make their domain."""

    counts: Mapping[str, Counter[str]]
    counted_under: Callable[[PodInfo], Iterable[str]]
    """The labels under which a pod would be counted here."""

    @property
    def sorter(self) -> Classifier:
        return by_all(by_label(label, by_value) for label, by_value in self.counts.items())

    def around(self, node: NodeInfo) -> dict[str, int]:
        """For each label, the count in the node's domain."""
        labels = node.labels
        found = {label: by_value.get(labels[label], 0) for label, by_value in self.counts.items() if label in labels}
        for other, shift in node.shifts.items():
            for label in filter(labels.__contains__, self.counted_under(other)):
                found[label] = found.get(label, 0) + shift
        return found


def _stay_near(terms: tuple[Term, ...], pod: Obj, state: ClusterState) -> Check:
    """Only a pod that all of the terms select is company."""
    labels = {term.topology_key for term in terms}

    def is_company(namespace: str, its_labels: Mapping[str, str]) -> bool:
        return all(state.selects(term, namespace, its_labels) for term in terms)

    company = state.selected_by(*terms)
    tally = _Tally(
        state.by_domain((label, company, 1) for label in labels),
        lambda other: labels if is_company(other.key.namespace, other.labels) else (),
    )
    total = sum(by_value.total() for by_value in tally.counts.values())
    may_be_first = is_company(key_of(pod).namespace, labels_of(pod))

    def check(node: NodeInfo) -> Verdict:
        if not labels <= node.labels.keys():
            return _LONELY
        near = tally.around(node)
        if all(near.get(label, 0) > 0 for label in labels):
            return FITS
        # The first of a group that wants to be together has to start somewhere.
        shift = sum(n for other, n in node.shifts.items() for _ in tally.counted_under(other))
        return FITS if may_be_first and total + shift == 0 else _LONELY

    return PerClass(check, by_all([tally.sorter, *(by_label(label, {None: "missing"}) for label in labels)]))


def _stay_away(tally: _Tally, refusal: Verdict) -> Check:
    return PerClass(lambda node: refusal if any(tally.around(node).values()) else FITS, tally.sorter)


def _avoided(terms: tuple[Term, ...], state: ClusterState) -> _Tally:
    """The pods that these terms of the new pod select."""
    return _Tally(
        state.by_domain((term.topology_key, state.selected_by(term), 1) for term in terms),
        lambda other: [term.topology_key for term in terms if state.selects(term, other.key.namespace, other.labels)],
    )


def _unwelcoming(pod: Obj, state: ClusterState) -> _Tally:
    """The pods whose anti-affinity selects the new pod."""
    namespace, labels = key_of(pod).namespace, labels_of(pod)
    away = state.census.away
    return _Tally(
        state.by_domain((term.topology_key, away[term], 1) for term in away if state.selects(term, namespace, labels)),
        lambda other: [term.topology_key for term in other.terms.away if state.selects(term, namespace, labels)],
    )
