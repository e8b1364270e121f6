"""How many more replicas the ResourceQuotas of a namespace would admit. As `plugin/pkg/admission/resourcequota`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from schedcore.admission.quota_usage import Usage, covers, unspecified, usage_of
from schedcore.estimator.replica import Replica
from schedcore.model import quantity
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import CLAIMS, DEPLOYMENTS, PODS, REPLICA_SETS, Resource


def bounds(
    in_namespace: Iterable[Obj], wanted: Sequence[tuple[Replica, int]], assumed: Sequence[tuple[Replica, int]]
) -> Iterator[int]:
    """For each limit that bears on the wanted replicas, how many times they all fit beside the assumed ones."""
    for quota in in_namespace:
        left = _left(quota)
        if any(covers(quota, PODS.name, each.pod) and unspecified(each.pod, left) for each, _ in wanted):
            yield 0
        needed, coming = _charge(quota, wanted), _charge(quota, assumed)
        for name in left.keys() & needed.keys():
            yield max((left[name] - coming[name]) // needed[name], 0)


def refuses_another(in_namespace: Iterable[Obj], workload: Resource) -> bool:
    """Whether a quota on the count of objects would keep a new workload of this kind from making any pod."""
    made = (workload, REPLICA_SETS) if workload == DEPLOYMENTS else (workload,)
    return any(
        covers(quota, each.name, {}) and _left(quota).get(f"count/{each.name}", 1) < 1
        for quota in in_namespace
        for each in made
    )


def _left(quota: Obj) -> dict[str, int]:
    hard = (dig(quota, "spec", "hard") or {}) | (dig(quota, "status", "hard") or {})
    used = dig(quota, "status", "used") or {}
    return {name: _amount(name, most) - _amount(name, used.get(name, 0)) for name, most in hard.items()}


def _amount(name: str, value: quantity.Quantity) -> int:
    return quantity.millis(value) if name in ("cpu", "requests.cpu", "limits.cpu") else quantity.units(value)


def _charge(quota: Obj, replicas: Iterable[tuple[Replica, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for replica, count in replicas:
        usages = [usage_of(CLAIMS.name, claim) for claim in replica.claims if covers(quota, CLAIMS.name, claim)]
        for usage in (*usages, _of_pod(replica) if covers(quota, PODS.name, replica.pod) else {}):
            total.update({name: _amount(name, text) * count for name, text in usage.items()})
    return +total


def _of_pod(replica: Replica) -> Usage:
    """What was asked about wins over the requests of the workload's template."""
    requests = {name: f"{amount}m" if name == "cpu" else str(amount) for name, amount in replica.requests.items()}
    asked = {"spec": {"containers": [{"resources": {"requests": requests}}]}}
    return usage_of(PODS.name, replica.pod) | usage_of(PODS.name, asked)
