"""A profile's filters, prepared for one pod. As `RunPreFilterPlugins` and `RunFilterPluginsWithNominatedPods`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from fakecluster.scheduler.profile import Profile
from schedcore.cache import columns, equivalence
from schedcore.cache.equivalence import PerClass, by_taints
from schedcore.cache.node_info import NodeInfo
from schedcore.model import pods
from schedcore.model.objects import Obj, key_of
from schedcore.predicates.verdict import FITS, Check, Verdict, sift, unresolvable
from schedcore.state import ClusterState


@dataclass(frozen=True, eq=False, slots=True)
class Refusal:
    """Nodes that get the same verdict from one plugin share one instance, so that they can be counted quickly."""

    by: str
    """A plugin's name, or an extender's URL."""
    verdict: Verdict


class Filters:
    def __init__(self, pod: Obj, state: ClusterState, profile: Profile) -> None:
        self._key, self._priority = key_of(pod), pods.priority_of(pod)
        self._nominees = state.nominees
        self._allowed: list[tuple[set[str], Refusal]] = []
        """The names to which each preFilter narrows the nodes, with its refusal of the others."""
        self.for_all: Refusal | None = None
        """The refusal of the pod itself, before any node is looked at."""
        checks: dict[str, Check] = {}
        for name, predicate in profile.filters.items():
            step = predicate(pod, state)
            narrowed = profile.pre_filters[name](pod) if name in profile.pre_filters else None
            if isinstance(narrowed, Verdict):
                step = narrowed
            elif narrowed is not None:
                verdict = unresolvable(f"node(s) didn't satisfy plugin(s) [{name}]")
                self._allowed.append((narrowed, Refusal(name, verdict)))
            if isinstance(step, PerClass) and step.classifier is by_taints:
                step = FITS if all(step(node).fits for node in state.one_node_per_taint_set()) else step
            if not isinstance(step, Verdict):
                checks[name] = step
            elif not step.fits:
                self.for_all = Refusal(name, step)
                break
        self._checks = [(name, checks[name]) for name in profile.enabled["filter"] if name in checks]

    def passing(self, nodes: Sequence[NodeInfo], refusals: dict[str, Refusal]) -> Sequence[NodeInfo]:
        """The nodes that `judge` would pass. The others go into `refusals`."""
        if self.for_all:
            refusals.update(dict.fromkeys(map(str, equivalence.names(nodes)), self.for_all))
            return []
        if self._allowed or (self._nominees and not self._nominees.keys().isdisjoint(equivalence.names(nodes))):
            found = {node.name: refusal for node in nodes if (refusal := self.judge(node))}
            refusals.update(found)
            return columns.only(nodes, (node.name not in found for node in nodes))
        for name, check in self._checks:
            nodes = sift(check, nodes, refusals, partial(Refusal, name))
        return nodes

    def judge(self, node: NodeInfo) -> Refusal | None:
        """The first refusal. The pod must fit both with and without the nominated pods of equal or higher priority."""
        if self.for_all:
            return self.for_all
        for names, outside in self._allowed:
            if node.name not in names:
                return outside
        if nominees := self._nominees.get(node.name):
            ahead = [each for each in nominees.values() if each.priority >= self._priority and each.key != self._key]
            if ahead and (refusal := self._first_refusal(node.with_pods(added=ahead))):
                return refusal
        return self._first_refusal(node)

    def _first_refusal(self, node: NodeInfo) -> Refusal | None:
        for name, check in self._checks:
            if (verdict := check(node)) is not FITS:
                return Refusal(name, verdict)
        return None
