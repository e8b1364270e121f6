"""Every rule's verdict on every node, for one pod."""

from collections.abc import Iterable, Mapping

import msgspec

from schedcore.model import pods
from schedcore.model.objects import Key, Obj, key_of, name_of
from schedcore.model.resources import PODS
from schedcore.predicates import registry
from schedcore.predicates.verdict import FITS, Predicate, Verdict, chain
from schedcore.snapshot import Snapshot


class Finding(msgspec.Struct, frozen=True):
    outcome: str
    """fits, unfit, unresolvable or broken."""
    reasons: tuple[str, ...]


class Row(msgspec.Struct, frozen=True):
    name: str
    fits: bool
    rules: dict[str, Finding]


class Explanation(msgspec.Struct, rename="camel", frozen=True, kw_only=True):
    version: int = 1
    pod: str
    placed_on: str
    """A pod that has a node is judged as if it had none."""
    nodes: list[Row]
    not_applicable: list[str]
    """The rules that have nothing to say about this pod."""


def explain(snapshot: Snapshot, key: Key, predicates: Mapping[str, Predicate]) -> Explanation:
    """Unlike a scheduler, it goes on after a node's first refusal. Raises InputError if there is no such pod."""
    pod, state = snapshot.pod(key), snapshot.state()
    state.observe(PODS, pod, None)
    steps = {name: predicate(pods.unplaced(pod), state) for name, predicate in predicates.items()}
    rows = []
    for node in map(state.node, sorted(state.nodes)):
        verdicts = {
            name: step if isinstance(step, Verdict) else step(node) for name, step in steps.items() if step is not FITS
        }
        findings = {name: Finding(verdict.outcome.name.lower(), verdict.reasons) for name, verdict in verdicts.items()}
        rows.append(Row(node.name, all(verdict.fits for verdict in verdicts.values()), findings))
    idle = [name for name, step in steps.items() if step is FITS]
    return Explanation(pod=str(key), placed_on=pods.node_of(pod), nodes=rows, not_applicable=idle)


def judge(
    pod: Obj, objects: Iterable[Obj], predicates: Iterable[str] = registry.EXTENDER_DEFAULT
) -> dict[str, Verdict]:
    """For each Node among `objects`, the first refusal of the named rules, or FITS. Objects are plain manifests."""
    snapshot = Snapshot([*objects, PODS.typed({"metadata": {}} | pod)])
    state, pod = snapshot.state(), snapshot.pod(Key(key_of(pod).namespace or "default", name_of(pod)))
    state.observe(PODS, pod, None)
    check = chain(registry.named(predicates, with_scheduler=True).values(), pods.unplaced(pod), state)
    return {name: check(state.node(name)) for name in state.nodes}
