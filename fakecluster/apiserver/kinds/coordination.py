"""Leases."""

from fakecluster.apiserver.kinds.strategy import Attributes, Strategy
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj


class Lease(Strategy):
    creates_on_update = True
    updates_need_revision = True

    def admit(self, obj: Obj, call: Attributes) -> None:
        for name in ("strategy", "preferredHolder"):  # The gate CoordinatedLeaderElection is off.
            obj["spec"].pop(name, None)

    def admit_update(self, obj: Obj, old: Obj, call: Attributes) -> None:
        self.admit(obj, call)

    def validate(self, obj: Field) -> None:
        obj["spec"]["leaseDurationSeconds"].at_least(1, "must be greater than 0")
        obj["spec"]["leaseTransitions"].at_least(0)
