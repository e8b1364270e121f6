"""Runs a pod through a scheduling cycle without acting on it. It needs no running scheduler."""

import random
from collections.abc import Sequence

from fakecluster.runtime.controller import Context
from fakecluster.runtime.edits import with_fields
from fakecluster.scheduler import limits, queueing_hints
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.cycle import Cycle
from fakecluster.scheduler.explanation import Explanation, NodeVerdict
from fakecluster.scheduler.extenders import ExtenderError, Extenders
from fakecluster.scheduler.post_filter import run_post_filters
from fakecluster.schema.manifests import ManifestChecker, blaming
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, key_of, name_of, uid_of
from schedcore.model.resources import PODS
from schedcore.state import ClusterState


async def explain(cluster: Context, config: SchedulerConfig, subject: Key | Sequence[Located]) -> Explanation:
    """`subject` is the key of a stored pod, or documents that hold one pod. Raises LookupError or InputError.

    A pod that has been placed is judged as if it had not. Extenders are asked, but never to bind.
    """
    pod = await _pod(cluster, subject)
    held = config.why_not_tried(pod) or limits.unmodelled_constraint(pod) or ""
    extenders = Extenders(config.extenders)
    cycle = Cycle(
        pod, _state_without(pod, cluster.lister), config.profile(pod["spec"]["schedulerName"]), extenders.clients
    )
    try:
        return await _run(cycle, cluster.lister, held)
    finally:
        await extenders.close()


async def _run(cycle: Cycle, lister: Lister, held: str) -> Explanation:
    pod, nodes = str(key_of(cycle.pod)), cycle.state.node_states
    try:
        feasible = await cycle.feasible(cycle.passing(list(nodes.values())))
    except ExtenderError as error:
        failed = {name: NodeVerdict("an extender", (str(error),)) for name in nodes}
        return Explanation(pod, failed | _refused(cycle), str(error), held)
    if not feasible:
        result = await run_post_filters(cycle, lister, random.Random(0))
        victims = tuple(str(victim.key) for victim in result.candidate.victims) if result.candidate else ()
        return Explanation(pod, _refused(cycle), result.message, held, result.nominated_node, victims)
    columns = await cycle.scores(feasible)
    verdicts = _refused(cycle) | {
        node.name: NodeVerdict(scores={name: column[index] for name, column in columns.items()})
        for index, node in enumerate(feasible)
    }
    return Explanation(pod, {name: verdicts[name] for name in nodes}, held=held)


def _refused(cycle: Cycle) -> dict[str, NodeVerdict]:
    refusals = ((name, cycle.refusals[name]) for name in cycle.state.nodes if name in cycle.refusals)
    return {name: NodeVerdict(refusal.by, refusal.verdict.reasons) for name, refusal in refusals}


def _state_without(pod: Obj, lister: Lister) -> ClusterState:
    state, key = ClusterState(), key_of(pod)
    for resource in queueing_hints.FOLLOWED:
        for obj in lister.all(resource):
            if resource != PODS or key_of(obj) != key:
                state.observe(resource, None, obj)
    return state


async def _pod(cluster: Context, subject: Key | Sequence[Located]) -> Obj:
    if not isinstance(subject, Key):
        manifest = _only_pod(subject)
        stored = cluster.lister.get(PODS, key_of(manifest.value))
        if stored is None or uid_of(stored) != uid_of(manifest.value):
            return await _admitted(cluster, manifest)
        subject = key_of(stored)
    pod = cluster.lister.get(PODS, subject)
    if pod is None:
        raise LookupError(f"Pod {subject} not found")
    return (
        with_fields(with_fields(pod, "spec", nodeName=None), "status", nominatedNodeName=None)
        if pods.node_of(pod)
        else pod
    )


def _only_pod(documents: Sequence[Located]) -> Located:
    manifests = objects_in(documents)
    kinds = [manifest.value["kind"] for manifest in manifests]
    if kinds != [PODS.kind]:
        cause = f"expected one Pod to explain, found {', '.join(kinds) or 'nothing'}"
        raise manifests[0].error(cause) if manifests else InputError(cause)
    ManifestChecker().check(manifests[0])
    return manifests[0]


async def _admitted(cluster: Context, manifest: Located) -> Obj:
    """The pod as the API server would store it, in place of any that has its name."""
    key = Key(key_of(manifest.value).namespace or "default", name_of(manifest.value))
    pod = with_fields(manifest.value, "metadata", namespace=key.namespace, uid=None, resourceVersion=None)
    namesake = cluster.lister.get(PODS, key)
    if namesake:
        pod = with_fields(pod, "metadata", name=None, generateName=key.name)
    with blaming(manifest):
        pod = await cluster.api.create(PODS, pod, dryRun="All")
    return with_fields(pod, "metadata", name=key.name, uid=uid_of(namesake)) if namesake else pod
