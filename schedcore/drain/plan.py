"""A node's pods, sorted by what a drain would do with them, and where those that move would go."""

from collections.abc import Sequence

import msgspec

from schedcore.drain import rules, utilization
from schedcore.drain.rules import Block, Case, Disposition, Options
from schedcore.drain.simulation import Simulation
from schedcore.drain.utilization import Utilization
from schedcore.model import pods
from schedcore.model.objects import Key, is_deleting
from schedcore.model.resources import DAEMON_SETS, PODS
from schedcore.predicates.verdict import Predicate
from schedcore.snapshot import Snapshot


class Move(msgspec.Struct, rename="camel", frozen=True, omit_defaults=True):
    """The fields that have a default are left out of the JSON while they hold it."""

    pod: str
    fits: bool
    """Whether another node has room, beside the other pods that move. One that needs no replacement needs none."""
    to: str
    reasons: dict[str, int]
    """If none has, how many of the other nodes refuse for each reason."""
    preempts: list[str] = []
    """The pods of lower priority that have to leave that node."""
    returns: bool = False
    """Whether the replacement comes back, because it tolerates the cordon or its template names the node."""
    replaced: bool = True
    """False if the pod has no controller."""
    waits_for: str = ""
    """The earlier member of its StatefulSet that is not ready, so that the pod is not created again."""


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
    drained, state, all_pods = snapshot.node(node), snapshot.state(), snapshot.all(PODS)
    cases = [Case(pod, state, options, now) for pod in all_pods if pods.node_of(pod) == node]
    outcomes = {case.key: rules.decide(case) for case in cases}
    used = utilization.measure(state.node(node), cases, options)

    def having(disposition: Disposition) -> list[Key]:
        return [key for key, outcome in outcomes.items() if outcome is disposition]

    ending = (Case(pod, state, options, now) for pod in filter(is_deleting, all_pods) if pods.node_of(pod) != node)
    simulation = Simulation(state, drained, all_pods, predicates)
    refusals = simulation.drain(
        evicted=[case.pod for case in cases if _is_evicted(case, outcomes[case.key])],
        terminating=[case.pod for case in ending if not case.is_overdue],
    )
    outcomes |= {key: Block("NotEnoughPdb", why) for key, why in refusals.items()}
    blockers = [Blocker(str(key), *outcome) for key, outcome in outcomes.items() if isinstance(outcome, Block)]
    return Plan(
        node=node,
        drainable=not blockers,
        blocked_by=blockers,
        move=[] if blockers else _moves(having(Disposition.MOVED), simulation, node),
        daemon_set_pods=list(map(str, having(Disposition.DAEMON))),
        wait_for=list(map(str, having(Disposition.AWAITED))),
        left_out=list(map(str, having(Disposition.LEFT_OUT))),
        utilization=used,
    )


def _is_evicted(case: Case, outcome: Disposition | Block) -> bool:
    """kubectl spares the pods of Kubernetes' own DaemonSets, but not the others that are listed with them."""
    return outcome is Disposition.MOVED or (outcome is Disposition.DAEMON and case.owner_resource != DAEMON_SETS)


def _moves(keys: Sequence[Key], simulation: Simulation, drained: str) -> list[Move]:
    """A pod that comes back or is not replaced takes no room from the others, so it is given what they leave."""
    moves = {str(key): Move(str(key), fits=True, to="", reasons={}) for key in keys}
    successors = {str(key): simulation.successors[key] for key in keys if key in simulation.successors}
    awaited = {name: simulation.awaited_by(successor) for name, successor in successors.items()}

    def is_in_queue(name: str) -> bool:
        return successors[name].is_created and successors[name].node != drained and not awaited[name]

    for name in sorted(successors, key=is_in_queue, reverse=True):
        successor = successors[name]
        if successor.node not in ("", drained):
            moves[name] = Move(name, True, successor.node, {}, preempts=list(map(str, successor.victims)))
            continue
        choice = simulation.room_elsewhere(successor)
        moves[name] = Move(
            name,
            fits=bool(choice.node),
            to=choice.node,
            reasons=choice.counted_reasons(),
            returns=successor.node == drained,
            replaced=successor.is_created,
            waits_for=str(awaited[name] or ""),
        )
    return list(moves.values())
