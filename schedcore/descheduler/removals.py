"""What has been taken from each cluster, and may still be there.

A cluster removes its stuck pods some time after its share was lowered. Until then its estimator counts them, and
taking them again would cost running replicas. So the write that lowers a share also records the removal on the binding,
where every descheduler finds it.

An estimator gives no names of pods, but its threshold tells them apart by age: with the time since a removal as the
threshold, it counts just the pods that were unschedulable then and still are.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated

import msgspec

from schedcore.descheduler.shares import Share
from schedcore.model.objects import Obj, annotations_of

REMOVALS = "schedcore.dev/descheduled"


class Removal(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    previous_replicas: int
    """How many pods the cluster has, at most, until it scales down."""
    awaits_report: bool = False
    """Whether the cluster reported more pods than it was left, so that a lower report proves the scale-down."""
    unschedulable: int | None = None
    """How many pods were unschedulable, for however short a time. It is counted if some were neither stuck nor ready.

    No share falls below its ready pods, so only those others could be lost to an estimator that is behind its cluster.
    """

    def is_over(self, share: Share) -> bool:
        """Whether the binding alone shows that no pod which was taken is left."""
        is_proven = self.awaits_report and share.has_scaled_down and self.unschedulable is None
        return is_proven or share.assigned >= self.previous_replicas

    def lingering(self, share: Share, still_unschedulable: int) -> int:
        """How many stuck pods have been taken already, given how many of that time are still unschedulable."""
        # A scale-down removes the newest pods first, so it can leave old stuck ones, which the share then includes.
        # An estimator that has seen none of them go, however, is behind its cluster.
        if self.awaits_report and share.has_scaled_down and still_unschedulable != self.unschedulable:
            return 0
        return min(self.previous_replicas - share.assigned, still_unschedulable)


def open_removals(binding: Obj, shares: Iterable[Share]) -> dict[str, Removal]:
    """By cluster, those that are not over. Raises ValueError."""
    try:
        recorded = msgspec.json.decode(annotations_of(binding).get(REMOVALS) or "{}", type=dict[str, Removal])
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"the annotation {REMOVALS} is malformed, so mend or delete it: {error}") from None
    return {s.cluster: removal for s in shares if (removal := recorded.get(s.cluster)) and not removal.is_over(s)}


def with_removals(binding: Obj, removals: Mapping[str, Removal]) -> Obj:
    annotations = {key: value for key, value in annotations_of(binding).items() if key != REMOVALS}
    if removals:
        annotations[REMOVALS] = msgspec.json.encode(removals).decode()
    return binding | {"metadata": binding["metadata"] | {"annotations": annotations}}
