"""How much of a node its pods request."""

from collections.abc import Sequence

import msgspec

from schedcore.cache.node_info import NodeInfo
from schedcore.drain.rules import PREFIX, Case, Options
from schedcore.model import pods
from schedcore.model.objects import annotations_of


class Utilization(msgspec.Struct, rename="camel", frozen=True):
    value: float | None = None
    """That of `resource`. It may exceed 1, and is None after an error."""
    resource: str = ""
    """What the node is judged on: its GPUs if it has any, and otherwise the fuller of CPU and memory."""
    by_resource: dict[str, float] = {}
    underused: bool = False
    """Whether it is at or below the threshold, and so a candidate for removal. Never if scale-down is disabled."""
    error: str = ""
    scale_down_disabled: bool = False


def measure(node: NodeInfo, cases: Sequence[Case], options: Options) -> Utilization:
    is_kept = annotations_of(node.node or {}).get(f"{PREFIX}scale-down-disabled") == "true"
    used: pods.Amounts = pods.amounts({})
    set_aside = used.copy()
    for case in cases:
        if not (pods.is_finished(case.pod) or case.is_overdue):
            is_ignored = (case.is_daemon and options.ignore_daemonsets_utilization) or (
                case.is_mirror and options.ignore_mirror_pods_utilization
            )
            (set_aside if is_ignored else used).update(pods.requests(case.pod))
    gpus = sorted(name for name, count in node.allocatable.items() if name.endswith("/gpu") and count)
    shares = {}
    for name in gpus or ("memory", "cpu"):  # In this order, so that a tie goes to memory.
        if name not in node.allocatable:
            return Utilization(error=f"failed to get {name} from {node.name}", scale_down_disabled=is_kept)
        if (room := node.allocatable[name] - set_aside[name]) <= 0:
            return Utilization(error=f"{name} is 0 at {node.name}", scale_down_disabled=is_kept)
        shares[name] = used[name] / room
    fullest = max(shares, key=shares.__getitem__)
    underused = shares[fullest] <= options.utilization_threshold and not is_kept
    return Utilization(shares[fullest], fullest, dict(sorted(shares.items())), underused, scale_down_disabled=is_kept)
