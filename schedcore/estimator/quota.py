"""How many more replicas the ResourceQuotas of a namespace would admit. As `plugin/pkg/admission/resourcequota`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from schedcore.admission import totals
from schedcore.estimator.replica import Replica
from schedcore.model import pods, quantity, quotas, volumes
from schedcore.model.objects import Obj, dig

_BARE = ("cpu", "memory", "ephemeral-storage")
"""A quota may name these without `requests.`, and only these with `limits.`."""


def bounds(
    in_namespace: Iterable[Obj], wanted: Sequence[tuple[Replica, int]], assumed: Sequence[tuple[Replica, int]]
) -> Iterator[int]:
    """For each limit that bears on the wanted replicas, how many times they all fit beside the assumed ones."""
    for quota in in_namespace:
        hard = (dig(quota, "spec", "hard") or {}) | (dig(quota, "status", "hard") or {})
        used = dig(quota, "status", "used") or {}
        if any(count and quotas.covers_pod(quota, each.pod) and _is_vague(each.pod, hard) for each, count in wanted):
            yield 0
        needed, coming = _charge(quota, wanted), _charge(quota, assumed)
        for name in hard.keys() & needed.keys():
            left = _amount(name, hard[name]) - _amount(name, used.get(name, 0)) - coming[name]
            yield max(left // needed[name], 0)


def _amount(name: str, value: quantity.Quantity) -> int:
    return quantity.millis(value) if name in ("cpu", "requests.cpu", "limits.cpu") else quantity.units(value)


def _is_vague(pod: Obj, hard: Obj) -> bool:
    """A quota on CPU or memory refuses a pod unless each container, or the pod as a whole, states its amount."""
    limited = [(side or "requests", name) for side, _, name in (each.rpartition(".") for each in hard)]
    return not dig(pod, "spec", "resources") and any(
        dig(container, "resources", side, name) is None
        for side, name in limited
        if side in ("requests", "limits") and name in totals.COMPUTE
        for container in pods.all_containers(pod)
    )


def _charge(quota: Obj, replicas: Iterable[tuple[Replica, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    scopes = quotas.scopes_of(quota)
    for replica, count in replicas:
        usages = [_of_claim(each) for each in replica.claims if all(quotas.claim_is_in(s, each) for s in scopes)]
        for usage in (*usages, _of_pod(replica) if quotas.covers_pod(quota, replica.pod) else {}):
            total.update({name: amount * count for name, amount in usage.items()})
    return +total


def _of_pod(replica: Replica) -> dict[str, int]:
    spec, requests = replica.pod["spec"], replica.requests
    limits = pods.amounts(totals.of_containers(spec, "limits") | (dig(spec, "resources", "limits") or {}))
    return {
        **dict.fromkeys(("pods", "count/pods"), 1),
        **{f"requests.{name}": amount for name, amount in requests.items()},
        **{name: requests[name] for name in requests if name in _BARE or name.startswith(totals.HUGE_PAGES)},
        **{f"limits.{name}": max(limits[name], requests[name]) for name in _BARE if name in limits},
    }


def _of_claim(claim: Obj) -> dict[str, int]:
    usage = {"persistentvolumeclaims": 1, "requests.storage": volumes.requested_bytes(claim)}
    of_class = {f"{volumes.class_of(claim)}.storageclass.storage.k8s.io/{name}": usage[name] for name in usage}
    return usage | {"count/persistentvolumeclaims": 1} | (of_class if volumes.class_of(claim) else {})
