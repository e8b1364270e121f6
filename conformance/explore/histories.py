"""The families that can be explored, and the history that a number stands for."""

from conformance.explore.draws import Draws, Scope
from conformance.explore.estimator_histories import estimator_history
from conformance.explore.extender_histories import extender_history
from conformance.explore.fleet_histories import fleet_history
from schedcore.model.objects import Obj

FAMILIES = {
    "network-ip": "extender",
    "pvc-sizing": "extender",
    "replica-eviction": "descheduler",
    "estimator": "estimator",
}
"""Each with the kind of subject that it tests."""
_COMBINED = "network-ip and pvc-sizing"


def history(scope: Scope, number: int) -> tuple[str, Obj]:
    """Its family, and the scenario. The families take turns."""
    turns = [family for family in FAMILIES if family in scope.families]
    turns += [_COMBINED] if {"network-ip", "pvc-sizing"} <= set(turns) else []
    draws, turn = Draws(scope, number), turns[number % len(turns)]
    if turn == "replica-eviction":
        return turn, fleet_history(draws)
    if turn == "estimator":
        return turn, estimator_history(draws)
    return turn.rpartition(" ")[2], extender_history(draws, "network-ip" in turn, "pvc-sizing" in turn)
