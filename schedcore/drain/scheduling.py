"""Where kube-scheduler would put a pod, with its default profile. A tie goes to the first node by name."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from schedcore import preemption
from schedcore.cache.node_info import NodeInfo
from schedcore.model import pods, volumes
from schedcore.model.objects import Key, Obj, annotations_of, dig, key_of
from schedcore.model.resources import CLAIMS, PODS, VOLUMES
from schedcore.predicates import cordon, registry, volume_binding
from schedcore.predicates.verdict import FITS, Outcome, Predicate, Verdict, chain, sift
from schedcore.priorities.registry import SCORES, WEIGHTS
from schedcore.state import ClusterState


class Choice(NamedTuple):
    node: str = ""
    """Empty if none has room."""
    victims: Sequence[Key] = ()
    reasons: Sequence[str] = ()
    """If none has, those of each node's first refusal."""

    def counted_reasons(self) -> dict[str, int]:
        return dict(sorted(Counter(self.reasons).items()))


class Scheduler:
    def __init__(self, state: ClusterState, predicates: Sequence[Predicate], drained: str) -> None:
        self._state = state
        self._predicates = predicates
        self._names = sorted(state.nodes)
        self._other_names = [name for name in self._names if name != drained]

    def _nodes(self, pod: Obj, may_return: bool) -> list[NodeInfo]:
        """The cordon holds whichever rules the user has chosen."""
        may_return = may_return and cordon.prepare(pod, self._state) is FITS
        return self._state.named_nodes(self._names if may_return else self._other_names)

    def choose(self, pod: Obj, *, may_return: bool = True) -> Choice:
        """The best of the nodes that have room."""
        nodes = self._nodes(pod, may_return)
        refusals: dict[str, Verdict] = {}
        feasible = sift(chain(self._predicates, pod, self._state), nodes, refusals, lambda verdict: verdict)
        if not feasible:
            return Choice(reasons=[reason for verdict in refusals.values() for reason in verdict.reasons])
        totals = [0] * len(feasible)
        for name, rank in SCORES.items():
            if scores := rank(pod, self._state, feasible):
                totals = [total + WEIGHTS[name] * score for total, score in zip(totals, scores, strict=True)]
        return Choice(feasible[totals.index(max(totals))].name)

    def choose_or_preempt(self, pod: Obj) -> Choice:
        choice, priority = self.choose(pod), pods.priority_of(pod)
        if choice.node or dig(pod, "spec", "preemptionPolicy") == "Never":
            return choice
        if all(level >= priority for level in self._state.pod_counts.priorities):
            return choice
        # kube-scheduler chooses victims by its own filters. An extender can only turn a node down.
        own = chain([each for each in self._predicates if each in registry.SCHEDULER.values()], pod, self._state)
        whole = chain(self._predicates, pod, self._state)

        def refusal(node: NodeInfo) -> Verdict | None:
            return None if (verdict := own(node)).fits else verdict

        candidates = []
        for node in self._nodes(pod, may_return=True):
            if (lower_priority := node.usage.below(priority)) and own(node).outcome is Outcome.UNFIT:
                found = preemption.make_room(node, lower_priority, refusal, self._state)
                if isinstance(found, preemption.Candidate) and whole(node.with_pods(removed=found.victims)).fits:
                    candidates.append(found)
        if not candidates:
            return choice
        best = preemption.cheapest(candidates)[0]
        return Choice(best.node, [victim.key for victim in best.victims])

    def bind(self, pod: Obj, node: str) -> Obj:
        """Count the pod on the node, with the volumes that its unbound claims take there. Gives the placed pod."""
        state = self._state
        claims = [state.storage.claims.get(key) for key, _ in volumes.claims_of(pod)]
        unbound = {key_of(claim): claim for claim in claims if claim and not volumes.is_bound(claim)}
        for key, volume in (volume_binding.plan(unbound.values(), state.node(node), state) or {}).items():
            if volume:
                state.observe(VOLUMES, volume, volume | {"spec": volume["spec"] | {"claimRef": key._asdict()}})
            else:
                claim = unbound[key]
                marks = annotations_of(claim) | {volumes.SELECTED_NODE: node}
                state.observe(CLAIMS, claim, claim | {"metadata": claim["metadata"] | {"annotations": marks}})
        placed: Obj = pod | {"spec": pod["spec"] | {"nodeName": node}, "status": {}}
        state.observe(PODS, pod, placed)
        return placed
