"""Which pods would have to leave a node for another to fit, and which node loses least by that.

As `pkg/scheduler/framework/plugins/defaultpreemption`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from schedcore.cache.node_info import NodeInfo
from schedcore.cache.pod_info import PodInfo
from schedcore.model import selectors
from schedcore.model.objects import Obj, dig, name_of
from schedcore.model.resources import BUDGETS
from schedcore.state import ClusterState

_Refusal = TypeVar("_Refusal")
_NOT_STARTED = "~"
"""Sorts after every timestamp."""
_LOWEST_PRIORITY = -(2**31)


class Candidate(NamedTuple):
    node: str
    victims: Sequence[PodInfo]
    """The most important first."""
    violations: int
    """How many of them a disruption budget protects."""


def make_room(
    node: NodeInfo, lower_priority: Sequence[PodInfo], judge: Callable[[NodeInfo], _Refusal | None], state: ClusterState
) -> Candidate | _Refusal:
    """Suppose all the lesser pods gone, and spare as many as can be: first the protected, then the important."""
    trial = node.with_pods(removed=lower_priority)
    if refusal := judge(trial):
        return refusal
    ranked = sorted(lower_priority, key=_importance)
    protected = _protected(ranked, state)
    victims = []
    for pod_info in sorted(ranked, key=lambda each: each not in protected):
        spared = trial.with_pods(added=[pod_info])
        if judge(spared):
            victims.append(pod_info)
        else:
            trial = spared
    return Candidate(node.name, sorted(victims, key=_importance), len(protected.intersection(victims)))


def _importance(pod_info: PodInfo) -> tuple[int, str]:
    return -pod_info.priority, pod_info.started or _NOT_STARTED


def _protected(residents: Iterable[PodInfo], state: ClusterState) -> set[PodInfo]:
    """Those whose loss would overdraw a budget, were they to go in this order."""
    spent: Counter[tuple[str, str]] = Counter()
    protected = set()
    for pod_info in residents:
        namespace = pod_info.key.namespace
        for budget in state.named(BUDGETS, namespace).values():
            if _is_charged(pod_info, budget):
                spent[namespace, name_of(budget)] += 1
                if spent[namespace, name_of(budget)] > (dig(budget, "status", "disruptionsAllowed") or 0):
                    protected.add(pod_info)
    return protected


def _is_charged(pod_info: PodInfo, budget: Obj) -> bool:
    """For preemption, unlike eviction, an empty selector covers no pod, and nothing covers a pod without labels."""
    selector = selectors.label_selector(dig(budget, "spec", "selector"))
    return (
        bool(selector and pod_info.labels)
        and selectors.matches_all(selector, pod_info.labels)
        and pod_info.key.name not in (dig(budget, "status", "disruptedPods") or ())
    )


_CRITERIA: Sequence[tuple[Callable[[Iterable[Any]], Any], Callable[[Candidate], Any]]] = (
    (min, lambda candidate: candidate.violations),
    (min, lambda candidate: candidate.victims[0].priority),
    (min, lambda candidate: sum(victim.priority - _LOWEST_PRIORITY for victim in candidate.victims)),
    (min, lambda candidate: len(candidate.victims)),
    (max, lambda candidate: min(map(_importance, candidate.victims))[1]),  # The youngest has least work to lose.
)


def cheapest(candidates: Sequence[Candidate]) -> Sequence[Candidate]:
    """Those that tie for the least harm."""
    for choose, measure in _CRITERIA:
        best = choose(map(measure, candidates))
        candidates = [candidate for candidate in candidates if measure(candidate) == best]
    return candidates
