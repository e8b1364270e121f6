"""Finds out, through the API alone, whether a real cluster's controllers still have work to do."""

import asyncio
from collections.abc import Callable, Iterator
from itertools import filterfalse

from schedcore.kube.api import Api
from schedcore.model import pods, volumes, workloads
from schedcore.model.nodes import NOT_READY
from schedcore.model.objects import (
    Obj,
    condition_of,
    controller_of,
    dig,
    has_condition,
    key_of,
    name_of,
    uid_of,
)
from schedcore.model.resources import CLAIMS, DEPLOYMENTS, NODES, PODS, REPLICA_SETS, VOLUMES


async def pending_work(api: Api, ignored: Callable[[Obj], bool] = lambda obj: False) -> str | None:
    """Some work that is visibly under way, or None. A retry that the scheduler has yet to make is invisible."""
    listings = await asyncio.gather(*map(api.list, (NODES, PODS, REPLICA_SETS, DEPLOYMENTS, VOLUMES, CLAIMS)))
    nodes, all_pods, replica_sets, deployments, all_volumes, claims = (
        list(filterfalse(ignored, each)) for each in listings
    )
    work = [
        *_nodes(nodes),
        *_pods(all_pods, set(map(name_of, nodes))),
        *_replica_sets(replica_sets, all_pods),
        *_deployments(deployments, replica_sets),
        *_volumes(all_volumes, set(map(uid_of, claims))),
    ]
    return work[0] if work else None


def _nodes(nodes: list[Obj]) -> Iterator[str]:
    for node in nodes:
        tainted = any(taint["key"] == NOT_READY for taint in node["spec"].get("taints", ()))
        if condition_of(node, "Ready") is None or (has_condition(node, "Ready") and tainted):
            yield f"node {name_of(node)} is not ready yet"


def _pods(all_pods: list[Obj], nodes: set[str]) -> Iterator[str]:
    for pod in all_pods:
        if pods.node_of(pod) in nodes:
            if pod["metadata"].get("deletionGracePeriodSeconds") or pods.awaits_start(pod):
                yield f"pod {key_of(pod)} waits for the kubelet"
        elif (
            pod["spec"]["schedulerName"] == pods.DEFAULT_SCHEDULER
            and pods.awaits_node(pod)
            and not condition_of(pod, "PodScheduled")
        ):
            yield f"pod {key_of(pod)} waits for the scheduler"


def _replica_sets(replica_sets: list[Obj], all_pods: list[Obj]) -> Iterator[str]:
    for replica_set in replica_sets:
        active = [pod for pod in _owned(replica_set, all_pods) if pods.is_active(pod)]
        ready = sum(has_condition(pod, "Ready") for pod in active)
        complete = len(active) == replica_set["spec"]["replicas"] or has_condition(replica_set, "ReplicaFailure")
        if not (complete and _reports(replica_set, len(active), ready)):
            yield f"ReplicaSet {key_of(replica_set)} is catching up"


def _deployments(deployments: list[Obj], replica_sets: list[Obj]) -> Iterator[str]:
    for deployment in deployments:
        owned = _owned(deployment, replica_sets)
        started = deployment["spec"].get("paused") or workloads.current_replica_set(deployment, owned)
        counts = (sum(each["status"].get(field, 0) for each in owned) for field in ("replicas", "readyReplicas"))
        if not (started and _reports(deployment, *counts)):
            yield f"Deployment {key_of(deployment)} is catching up"


def _volumes(all_volumes: list[Obj], claim_uids: set[str]) -> Iterator[str]:
    for volume in all_volumes:
        lost_claim = volume["status"]["phase"] == "Bound" and dig(volume, "spec", "claimRef", "uid") not in claim_uids
        if lost_claim or volumes.is_reclaimable(volume):
            yield f"volume {name_of(volume)} is being released"


def _owned(owner: Obj, candidates: list[Obj]) -> list[Obj]:
    return [each for each in candidates if dig(controller_of(each), "uid") == uid_of(owner)]


def _reports(workload: Obj, replicas: int, ready: int) -> bool:
    found = [workload["status"].get(field, 0) for field in ("observedGeneration", "replicas", "readyReplicas")]
    return found == [workload["metadata"]["generation"], replicas, ready]
