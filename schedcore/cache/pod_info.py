"""What the rules need to know of one pod, computed once. As `PodInfo` of `pkg/scheduler/framework`."""

from functools import lru_cache
from sys import intern
from typing import NamedTuple, Self

import msgspec

from schedcore.model import affinity, pods, volumes
from schedcore.model.disks import inline_disks
from schedcore.model.objects import Key, Obj, condition_of, dig, is_deleting, key_of, labels_of, uid_of

ANY_ADDRESS = "0.0.0.0"
PREEMPTED = "PreemptionByScheduler"
"""The reason in the DisruptionTarget condition of a victim."""

_NON_ZERO_DEFAULTS = {"cpu": 100, "memory": 200 * 2**20}
"""When it ranks nodes, kube-scheduler counts this much for a container that asks for nothing."""

_OF_FILES = frozenset({"name", "projected", "configMap", "secret", "downwardAPI", "emptyDir"})
"""The fields of the usual volumes, which are neither disks nor claims."""


class HostPort(NamedTuple):
    protocol: str
    number: int
    address: str


class PodInfo(msgspec.Struct, frozen=True, eq=False, gc=False):
    """It does not keep the pod, which is many times its size."""

    key: Key
    uid: str
    labels: dict[str, str]
    priority: int
    started: str
    """A timestamp, or empty if the pod has not started."""
    terminating: bool
    preempted: bool
    requests: pods.Amounts
    non_zero_requests: pods.Amounts
    """The requests as scores count them, with a default for each container that states none."""
    ports: tuple[HostPort, ...]
    disks: tuple[Obj, ...]
    """The inline volumes that are attached to a node."""
    claims: tuple[Key, ...]
    terms: affinity.AffinityTerms

    @classmethod
    def of(cls, pod: Obj) -> Self:
        requests, terminating = pods.requests(pod), is_deleting(pod)
        has_storage = not all(map(_OF_FILES.issuperset, dig(pod, "spec", "volumes") or ()))
        return cls(
            key=key_of(pod),
            uid=uid_of(pod),
            labels=_shared(tuple(labels_of(pod).items())),
            priority=pods.priority_of(pod),
            started=intern(dig(pod, "status", "startTime") or ""),
            terminating=terminating,
            preempted=terminating and _is_victim(pod),
            requests=requests,
            non_zero_requests=_non_zero_of_placed(pod, requests),
            ports=host_ports(pod),
            disks=inline_disks(pod) if has_storage else (),
            claims=tuple(key for key, _ in volumes.claims_of(pod)) if has_storage else (),
            terms=affinity.terms_of(pod),
        )


def _is_victim(pod: Obj) -> bool:
    disruption = condition_of(pod, "DisruptionTarget") or {}
    return (disruption.get("status"), disruption.get("reason")) == ("True", PREEMPTED)


@lru_cache(maxsize=1024)
def _shared(labels: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """One dict for all pods with equal labels, which saves memory."""
    return dict(labels)


def non_zero_requests(pod: Obj) -> pods.Amounts:
    """The requests of a pod that is to be placed, as scores count them. In 1.34 they overlook pod-level requests."""
    return pods.requests({**pod, "spec": (pod.get("spec") or {}) | {"resources": None}}, _NON_ZERO_DEFAULTS)


def _non_zero_of_placed(pod: Obj, requests: pods.Amounts) -> pods.Amounts:
    """With pod-level requests, only a resource that the pod mentions nowhere gets the default."""
    if not dig(pod, "spec", "resources", "requests"):
        return pods.requests(pod, _NON_ZERO_DEFAULTS)
    return pods.requests(pod, {name: amount for name, amount in _NON_ZERO_DEFAULTS.items() if name not in requests})


def host_ports(pod: Obj) -> tuple[HostPort, ...]:
    """The host ports of the pod's containers and sidecars."""
    spec = pod.get("spec") or {}
    return tuple(
        HostPort(port.get("protocol") or "TCP", port["hostPort"], port.get("hostIP") or ANY_ADDRESS)
        for container in (*filter(pods.is_sidecar, spec.get("initContainers") or ()), *(spec.get("containers") or ()))
        for port in container.get("ports") or ()
        if (port.get("hostPort") or 0) > 0
    )
