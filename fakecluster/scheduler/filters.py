"""A profile's filters, prepared for one pod."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from fakecluster.scheduler.profile import Profile
from schedcore.cache import equivalence
from schedcore.cache.equivalence import PerClass, by_taints
from schedcore.cache.node_info import NodeInfo
from schedcore.model import affinity, pods
from schedcore.model.objects import Obj, key_of
from schedcore.predicates.verdict import FITS, Check, Verdict, sift, unresolvable
from schedcore.state import ClusterState

_BY_NAME = "NodeAffinity"


@dataclass(frozen=True, eq=False, slots=True)
class Refusal:
    """Nodes that are refused alike share one, so that they can be counted quickly."""

    by: str
    """A plugin's name, or an extender's URL."""
    verdict: Verdict


_NOT_NAMED = Refusal(_BY_NAME, unresolvable(f"node(s) didn't satisfy plugin(s) [{_BY_NAME}]"))


class Filters:
    def __init__(self, pod: Obj, state: ClusterState, profile: Profile) -> None:
        self._key, self._priority = key_of(pod), pods.priority_of(pod)
        self._nominees = state.nominees
        self._named = affinity.named_nodes(pod) if profile.runs(_BY_NAME, "preFilter") else None
        self.for_all: Refusal | None = None
        """The refusal of the pod itself, before any node is looked at."""
        checks: dict[str, Check] = {}
        for name, predicate in profile.predicates.items():
            step = predicate(pod, state)
            if name == _BY_NAME and self._named == set():
                step = unresolvable("pod affinity terms conflict")
            if isinstance(step, PerClass) and step.sorter is by_taints:
                step = FITS if all(step(node).fits for node in state.tainted_alike()) else step
            if not isinstance(step, Verdict):
                checks[name] = step
            elif not step.fits:
                self.for_all = Refusal(name, step)
                break
        self._checks = [(name, checks[name]) for name in profile.lineups["filter"] if name in checks]

    def passing(self, nodes: Sequence[NodeInfo], refusals: dict[str, Refusal]) -> Sequence[NodeInfo]:
        """Those that `judge` would pass. The others go into `refusals`."""
        if self.for_all:
            refusals.update(dict.fromkeys(map(str, equivalence.names(nodes)), self.for_all))
            return []
        if self._named is not None or (
            self._nominees and not self._nominees.keys().isdisjoint(equivalence.names(nodes))
        ):
            found = {node.name: refusal for node in nodes if (refusal := self.judge(node))}
            refusals.update(found)
            return [node for node in nodes if node.name not in found]
        for name, check in self._checks:
            nodes = sift(check, nodes, refusals, partial(Refusal, name))
        return nodes

    def judge(self, node: NodeInfo) -> Refusal | None:
        """The first refusal. The pod must fit with and without the node's nominees, except those it outranks."""
        if self.for_all:
            return self.for_all
        if self._named is not None and node.name not in self._named:
            return _NOT_NAMED
        if nominees := self._nominees.get(node.name):
            ahead = [each for each in nominees.values() if each.priority >= self._priority and each.key != self._key]
            if ahead and (refusal := self._first_refusal(node.supposing(added=ahead))):
                return refusal
        return self._first_refusal(node)

    def _first_refusal(self, node: NodeInfo) -> Refusal | None:
        for name, check in self._checks:
            if (verdict := check(node)) is not FITS:
                return Refusal(name, verdict)
        return None
