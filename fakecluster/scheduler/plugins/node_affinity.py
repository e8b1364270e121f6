"""Follows a pod's node selector and node affinity. As `plugins/nodeaffinity`."""

from typing import Any, Literal

import msgspec

from fakecluster.scheduler.framework import FILTERING, SCORING, Args, Percent, Plugin, Strict
from schedcore.model import affinity, selectors
from schedcore.model.objects import Obj
from schedcore.predicates.node_affinity import prepare
from schedcore.predicates.verdict import Verdict, unresolvable
from schedcore.priorities.node_affinity import rank


class _Requirement(Strict, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    values: tuple[str, ...] = ()


class _NodeTerm(Strict, frozen=True):
    match_expressions: tuple[_Requirement, ...] = ()
    match_fields: tuple[_Requirement, ...] = ()


class _NodeSelector(Strict, frozen=True):
    node_selector_terms: tuple[_NodeTerm, ...]


class _Preference(Strict, frozen=True):
    weight: Percent
    preference: _NodeTerm


class _AddedAffinity(Strict, frozen=True):
    required_during_scheduling_ignored_during_execution: _NodeSelector | None = None
    preferred_during_scheduling_ignored_during_execution: tuple[_Preference, ...] = ()


class NodeAffinityArgs(Args, frozen=True):
    added_affinity: _AddedAffinity = _AddedAffinity()

    def for_filter(self) -> dict[str, Any]:
        required = self.added_affinity.required_during_scheduling_ignored_during_execution
        return {"enforced": selectors.node_test(msgspec.to_builtins(required.node_selector_terms))} if required else {}

    def for_score(self) -> dict[str, Any]:
        return {"added": msgspec.to_builtins(self.added_affinity.preferred_during_scheduling_ignored_during_execution)}


def _named_nodes(pod: Obj) -> set[str] | Verdict | None:
    names = affinity.named_nodes(pod)
    return unresolvable("pod affinity terms conflict") if names == set() else names


PLUGIN = Plugin(
    "NodeAffinity",
    (*FILTERING, *SCORING),
    weight=2,
    args=NodeAffinityArgs,
    self_contained=("filter",),
    pre_filter=_named_nodes,
    filter=prepare,
    score=rank,
)
