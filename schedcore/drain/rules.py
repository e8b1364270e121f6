"""Whether a pod may be moved at all. The first rule that decides wins.

As cluster-autoscaler's `simulator/drainability/rules`. Budgets are left to the eviction API: see `budgets`.
"""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import msgspec

from schedcore.drain import budgets, owners
from schedcore.model import pods, resources
from schedcore.model.objects import Key, Obj, annotations_of, controller_of, dig, key_of, name_of
from schedcore.model.resources import Resource
from schedcore.model.times import parse_timestamp
from schedcore.state import ClusterState

PREFIX = "cluster-autoscaler.kubernetes.io/"
_CREATED_BY = "kubernetes.io/created-by"
_MIRROR = "kubernetes.io/config.mirror"
_LINGERING_SECONDS = 30
OWNERS = {
    resources.REPLICATION_CONTROLLERS: "replication controller for {} is not available, err: ",
    resources.REPLICA_SETS: "replication controller for {} is not available, err: ",
    resources.JOBS: "job for {} is not available: err: ",
    resources.STATEFUL_SETS: "statefulset for {} is not available: err: ",
    resources.DAEMON_SETS: "daemonset for {} is not present, err: ",
}
"""The kinds that replace their pods, each with the words for one that is missing."""
_KNOWN_KINDS = {resource.kind for resource in OWNERS}


@dataclass(frozen=True)
class Options:
    """To skip a node means that such a pod blocks its drain."""

    detailed: bool = False
    """Look each owner up, and do not trust that it exists."""
    force: bool = False
    """Move pods that nothing would replace."""
    min_replica_count: int = 0
    skip_nodes_with_system_pods: bool = True
    skip_nodes_with_local_storage: bool = True
    skip_nodes_with_custom_controller_pods: bool = True
    system_pod_timeout: float = 3600
    """A system pod that is older, in seconds, may move without a budget."""
    utilization_threshold: float = 0.5
    ignore_daemonsets_utilization: bool = False
    ignore_mirror_pods_utilization: bool = False


class Disposition(enum.Enum):
    LEFT_OUT = enum.auto()
    DAEMON = enum.auto()
    AWAITED = enum.auto()
    MOVED = enum.auto()


class Block(NamedTuple):
    reason: str
    message: str


class _Reference(msgspec.Struct):
    kind: str = ""
    name: str = ""
    api_version: str = msgspec.field(default="", name="apiVersion")


class _Serialized(msgspec.Struct):
    reference: _Reference


@dataclass(frozen=True)
class Case:
    """One pod before the rules."""

    pod: Obj
    state: ClusterState
    options: Options
    now: float

    @property
    def key(self) -> Key:
        return key_of(self.pod)

    @cached_property
    def owner(self) -> _Reference | Block:
        """Empty if there is none. The old annotation counts only for a pod with no owner reference at all."""
        if dig(self.pod, "metadata", "ownerReferences") or _CREATED_BY not in annotations_of(self.pod):
            reference = controller_of(self.pod) or {}
            return _Reference(reference.get("kind", ""), reference.get("name", ""), reference.get("apiVersion", ""))
        try:
            return msgspec.json.decode(annotations_of(self.pod)[_CREATED_BY], type=_Serialized).reference
        except (ValueError, RecursionError) as error:
            return Block("UnexpectedError", f"failed to obtain refkind: {_CREATED_BY} of {self.key}: {error}")

    @property
    def owner_kind(self) -> str:
        return self.owner.kind if isinstance(self.owner, _Reference) else ""

    @property
    def owner_resource(self) -> Resource | None:
        """None unless the owner is one of Kubernetes' own workloads. Another API group may use the same kind."""
        return (
            owners.resource_of(self.owner.api_version, self.owner.kind) if isinstance(self.owner, _Reference) else None
        )

    @property
    def is_mirror(self) -> bool:
        return _MIRROR in annotations_of(self.pod)

    @property
    def is_daemon(self) -> bool:
        return self.owner_kind == resources.DAEMON_SETS.kind or self.annotation("daemonset-pod") == "true"

    @property
    def is_overdue(self) -> bool:
        """Whether it should have gone long ago."""
        deleted, grace = (
            dig(self.pod, "metadata", "deletionTimestamp"),
            dig(self.pod, "spec", "terminationGracePeriodSeconds"),
        )
        return (
            bool(deleted)
            and parse_timestamp(deleted) + (30 if grace is None else grace) + _LINGERING_SECONDS < self.now
        )

    def annotation(self, name: str) -> str:
        return annotations_of(self.pod).get(PREFIX + name, "")


Rule: TypeAlias = Callable[[Case], Disposition | Block | None]


def _owner_lookup(case: Case) -> Block | None:
    if isinstance(case.owner, Block):
        return case.owner
    resource, options = case.owner_resource, case.options
    if (
        resource is None
        or resource not in OWNERS
        or not (options.detailed and options.skip_nodes_with_custom_controller_pods)
    ):
        return None
    owner = case.state.named(resource, case.key.namespace).get(case.owner.name)
    if owner is None:
        return Block(
            "ControllerNotFound", f'{OWNERS[resource].format(case.key)}{resource.name} "{case.owner.name}" not found'
        )
    replicas, least = dig(owner, "spec", "replicas"), options.min_replica_count
    if (
        resource in (resources.REPLICATION_CONTROLLERS, resources.REPLICA_SETS)
        and replicas is not None
        and replicas < least
    ):
        message = f"replication controller for {case.key} has too few replicas spec: {replicas} min: {least}"
        return Block("MinReplicasReached", message)
    return None


def _daemon(case: Case) -> Disposition | None:
    """kubectl evicts the pod of a DaemonSet of another API group, and cluster-autoscaler never lets it block."""
    if case.owner_resource == resources.DAEMON_SETS or case.annotation("daemonset-pod") == "true":
        return Disposition.DAEMON
    return Disposition.MOVED if case.is_daemon else None


def _finished(case: Case) -> Disposition | None:
    restarts = dig(case.pod, "spec", "restartPolicy") not in ("Never", "OnFailure")
    phase = dig(case.pod, "status", "phase")
    return Disposition.MOVED if phase == "Failed" or (phase == "Succeeded" and not restarts) else None


def _replicated(case: Case) -> Block | None:
    is_known = case.owner_kind in _KNOWN_KINDS or not case.options.skip_nodes_with_custom_controller_pods
    return (
        None
        if case.options.force or (case.owner_kind and is_known)
        else Block("NotReplicated", f"{case.key} is not replicated")
    )


def _system(case: Case) -> Disposition | Block | None:
    if not case.options.skip_nodes_with_system_pods or case.key.namespace != "kube-system":
        return None
    if budgets.covering(case.pod, case.state):
        return None
    created = dig(case.pod, "metadata", "creationTimestamp")
    if created and parse_timestamp(created) + case.options.system_pod_timeout < case.now:
        return Disposition.MOVED
    message = f"non-daemonset, non-mirrored, non-pdb-assigned kube-system pod present: {case.key.name}"
    return Block("UnmovableKubeSystemPod", message)


def _not_safe(case: Case) -> Block | None:
    message = f"pod annotated as not safe to evict present: {case.key.name}"
    return Block("NotSafeToEvictAnnotation", message) if case.annotation("safe-to-evict") == "false" else None


def _local_storage(case: Case) -> Block | None:
    excused = case.annotation("safe-to-evict-local-volumes").split(",")
    for volume in dig(case.pod, "spec", "volumes") or () if case.options.skip_nodes_with_local_storage else ():
        is_on_disk = volume.get("emptyDir") is not None and dig(volume, "emptyDir", "medium") != "Memory"
        if (is_on_disk or volume.get("hostPath") is not None) and volume.get("name") not in excused:
            return Block("LocalStorageRequested", f"pod with local storage present: {name_of(case.pod)}")
    return None


def _on_completion(case: Case) -> Disposition | None:
    return (
        Disposition.AWAITED
        if case.annotation("safe-to-evict") == "on-completion" and not pods.is_finished(case.pod)
        else None
    )


RULES: dict[str, Rule] = {
    "mirror": lambda case: Disposition.LEFT_OUT if case.is_mirror else None,
    "overdue": lambda case: Disposition.LEFT_OUT if case.is_overdue else None,
    "owner": _owner_lookup,
    "daemon": _daemon,
    "safe": lambda case: Disposition.MOVED if case.annotation("safe-to-evict") == "true" else None,
    "finished": _finished,
    "on-completion": _on_completion,
    "replicated": _replicated,
    "system": _system,
    "not-safe": _not_safe,
    "local-storage": _local_storage,
}


def decide(case: Case) -> Disposition | Block:
    return next(filter(None, (rule(case) for rule in RULES.values())), Disposition.MOVED)
