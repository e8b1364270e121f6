"""How large each ReplicaSet of a Deployment should be next. The ReplicaSets come oldest first."""

from typing import TypeAlias

from schedcore.model import workloads
from schedcore.model.objects import Obj, annotations_of, name_of

DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas"
MAX_REPLICAS = "deployment.kubernetes.io/max-replicas"

Sizes: TypeAlias = dict[str, int]
"""By the name of the ReplicaSet, in the order of scaling."""


def size(workload: Obj) -> int:
    return int(workload["spec"]["replicas"])


def count(workload: Obj, field: str) -> int:
    return int(workload["status"].get(field, 0))


def int_annotation(replica_set: Obj, annotation: str) -> int | None:
    text = annotations_of(replica_set).get(annotation, "")
    return int(text) if text.isdecimal() and len(text) < 20 else None


def is_rolling(deployment: Obj) -> bool:
    return bool(deployment["spec"]["strategy"]["type"] == "RollingUpdate")


def max_pods(deployment: Obj) -> int:
    return size(deployment) + _surge_and_unavailable(deployment)[0]


def min_available(deployment: Obj) -> int:
    return max(size(deployment) - _surge_and_unavailable(deployment)[1], 0)


def _surge_and_unavailable(deployment: Obj) -> tuple[int, int]:
    """How many pods a rollout may have above, and available below, the wanted number."""
    if not is_rolling(deployment):
        return 0, 0
    limits = deployment["spec"]["strategy"]["rollingUpdate"]
    surge = workloads.portion(limits["maxSurge"], size(deployment), round_up=True)
    unavailable = workloads.portion(limits["maxUnavailable"], size(deployment), round_up=False)
    return surge, unavailable if surge or unavailable else 1


def is_scaling_event(deployment: Obj, owned: list[Obj]) -> bool:
    """Whether the wanted number has changed since the ReplicaSets were sized."""
    return any(size(each) and int_annotation(each, DESIRED_REPLICAS) not in (None, size(deployment)) for each in owned)


def grown(deployment: Obj, present: int, old: list[Obj]) -> int:
    """The next size of the current ReplicaSet."""
    room = max_pods(deployment) - sum(map(size, old))
    return min(size(deployment), max(present, room))


def shrunk(deployment: Obj, current: Obj, old: list[Obj]) -> Sizes:
    """The next sizes of the old ReplicaSets. Unavailable pods go first, and the minimum availability is kept."""
    sizes = {name_of(each): size(each) for each in old}
    spare = sum(sizes.values()) + min(count(current, "availableReplicas"), size(current)) - min_available(deployment)
    for keep_available in (True, False):
        for each in old:
            floor = count(each, "availableReplicas") if keep_available else 0
            cut = max(min(spare, sizes[name_of(each)] - floor), 0)
            sizes[name_of(each)] -= cut
            spare -= cut
    return {name_of(each): sizes[name_of(each)] for each in old if sizes[name_of(each)] != size(each)}


def scaled(deployment: Obj, current: Obj | None, owned: list[Obj]) -> Sizes:
    """The sizes after a change of `replicas`, which does not advance the rollout. As `scale` in `sync.go`."""
    wanted = size(deployment)
    active = [each for each in owned if size(each)] or ([current] if current else owned[-1:])
    if len(active) <= 1:
        return {name_of(each): wanted for each in active}
    if (
        current
        and size(current) == int_annotation(current, DESIRED_REPLICAS) == count(current, "availableReplicas") == wanted
    ):
        return {name_of(each): 0 for each in active if each is not current}
    if not is_rolling(deployment):
        return {name_of(each): size(each) for each in active}
    return _in_proportion(deployment, active)


def _in_proportion(deployment: Obj, active: list[Obj]) -> Sizes:
    allowed = max_pods(deployment) if size(deployment) else 0
    left = allowed - sum(map(size, active))
    largest_first = sorted(active[::-1] if left > 0 else active, key=size, reverse=True)
    bound = min if left > 0 else max
    sizes = {}
    for each in largest_first:
        before = int_annotation(each, MAX_REPLICAS) or count(deployment, "replicas") or allowed or 1
        change = bound(int(size(each) * allowed / before + 0.5) - size(each), left) if left else 0
        sizes[name_of(each)] = size(each) + change
        left -= change
    largest = name_of(largest_first[0])
    return sizes | {largest: max(sizes[largest] + left, 0)}
