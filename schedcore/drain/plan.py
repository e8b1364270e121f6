"""A node's pods, sorted by what a drain would do with them, and where those that move could go."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from schedcore.drain import rules, utilization
from schedcore.drain.rules import Block, Case, Fate, Options
from schedcore.drain.utilization import Utilization
from schedcore.model import pods
from schedcore.model.objects import Obj, key_of
from schedcore.model.resources import NODES, PODS
from schedcore.predicates.verdict import Predicate, chain
from schedcore.snapshot import Snapshot
from schedcore.state import ClusterState


class Move(msgspec.Struct, rename="camel", frozen=True):
    pod: str
    fits: bool
    """Whether another node has room, after the pods listed before it. A finished pod needs none."""
    to: str = ""
    reasons: dict[str, int] = {}
    """If none has, how many nodes refuse for each reason."""


class Blocker(msgspec.Struct, frozen=True):
    pod: str
    reason: str
    message: str


class Plan(msgspec.Struct, rename="camel", frozen=True, kw_only=True):
    """Pods are `namespace/name`, in the order of the input. If any blocks, none moves."""

    version: int = 1
    node: str
    drainable: bool
    blocked_by: list[Blocker]
    move: list[Move]
    daemon_set_pods: list[str]
    wait_for: list[str]
    left_out: list[str]
    utilization: Utilization


def plan_drain(snapshot: Snapshot, node: str, predicates: Sequence[Predicate], options: Options, now: float) -> Plan:
    """Raises InputError if there is no such node."""
    state, drained = snapshot.state(), snapshot.node(node)
    cases = [Case(pod, state, options, now) for pod in snapshot.all(PODS) if pods.node_of(pod) == node]
    outcomes = [(case, rules.decide(case)) for case in cases]
    blockers = [Blocker(str(case.key), *outcome) for case, outcome in outcomes if isinstance(outcome, Block)]
    used = utilization.measure(state.node(node), cases, options)

    def fated(fate: Fate) -> list[Obj]:
        return [case.pod for case, outcome in outcomes if outcome is fate]

    def named(fate: Fate) -> list[str]:
        return [str(key_of(pod)) for pod in fated(fate)]

    state.observe(NODES, drained, None)
    return Plan(
        node=node,
        drainable=not blockers,
        blocked_by=blockers,
        move=[] if blockers else list(_moves(fated(Fate.MOVED), state, predicates)),
        daemon_set_pods=named(Fate.DAEMON),
        wait_for=named(Fate.AWAITED),
        left_out=named(Fate.LEFT_OUT),
        utilization=used,
    )


def _moves(moving: Sequence[Obj], state: ClusterState, predicates: Sequence[Predicate]) -> Iterator[Move]:
    """Each pod takes the first node that has room, and then counts there."""
    for pod in moving:
        state.observe(PODS, pod, None)
    for pod in moving:
        name = str(key_of(pod))
        if pods.is_finished(pod):
            yield Move(name, fits=True)
            continue
        check, reasons = chain(predicates, pods.unplaced(pod), state), Counter[str]()
        for node in sorted(state.nodes):
            if (verdict := check(state.node(node))).fits:
                state.assume(pod | {"spec": pod["spec"] | {"nodeName": node}})
                yield Move(name, fits=True, to=node)
                break
            reasons.update(verdict.reasons)
        else:
            yield Move(name, fits=False, reasons=dict(sorted(reasons.items())))
