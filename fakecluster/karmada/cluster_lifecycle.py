"""Taints a Cluster by its conditions, and holds one that is leaving until its replicas have been reassigned.

As Karmada's `pkg/controllers/cluster` and `pkg/controllers/taint`.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Literal

import msgspec

from fakecluster.karmada.bindings import is_released, readable_spec
from fakecluster.karmada.clusters import Cluster, Taint
from fakecluster.karmada.placement import Affinity
from fakecluster.karmada.reading import Name, Strict, read
from fakecluster.karmada.resources import TAINT_POLICIES
from fakecluster.karmada.view import HubView, content_of
from fakecluster.runtime.controller import Controller, Watch, changed, related, until_next
from fakecluster.runtime.edits import remove_finalizer, save, with_fields
from schedcore.model import workloads
from schedcore.model.objects import Key, Obj, dig, key_of
from schedcore.model.resources import CLUSTERS

FINALIZER = "karmada.io/cluster-controller"
LEAVING_SECONDS = 60
"""How long a Cluster waits for a scheduler to take its replicas. Karmada's does so only while the Cluster exists."""
_NOT_READY = Taint("cluster.karmada.io/not-ready", "NoSchedule")


class _Match(Strict, frozen=True):
    condition_type: Name
    operator: Literal["In", "NotIn"]
    status_values: list[Literal["True", "False", "Unknown"]]

    def holds(self, cluster: Cluster) -> bool:
        status = cluster.condition(self.condition_type)
        return status is not None and (status in self.status_values) == (self.operator == "In")


class _Taint(Taint, frozen=True, forbid_unknown_fields=True):
    pass


class TaintPolicySpec(Strict, frozen=True):
    taints: Annotated[list[_Taint], msgspec.Meta(min_length=1)]
    target_clusters: Affinity = Affinity()
    add_on_conditions: list[_Match] = []
    remove_on_conditions: list[_Match] = []


def registration(name: str) -> Obj:
    """A new member's Cluster. Karmada's scheduler notices it only by the change of its spec when it turns ready."""
    spec = {"syncMode": "Push", "taints": [msgspec.to_builtins(_NOT_READY)]}
    return CLUSTERS.typed({"metadata": {"name": name, "finalizers": [FINALIZER]}, "spec": spec})


class ClusterLifecycle(Controller):
    program = "karmada-controller-manager"

    def __init__(self, view: HubView) -> None:
        super().__init__(view.context)
        self._view = view

    def watches(self) -> Iterable[Watch]:
        def leaving(binding: Obj) -> list[Key]:
            return [Key("", name) for name, cluster in self._view.clusters.items() if cluster.is_leaving]

        yield changed(
            CLUSTERS, lambda each: (content_of(each), dig(each, "status", "conditions")), lambda each: [key_of(each)]
        )
        yield related(TAINT_POLICIES, lambda policy: [Key("", name) for name in self._view.clusters])
        yield from (changed(resource, content_of, leaving) for resource in self._view.binding_resources)

    async def reconcile(self, key: Key) -> float | None:
        stored, cluster = self.lister.get(CLUSTERS, key), self._view.clusters.get(key.name)
        if not (stored and cluster):
            return None
        if since := cluster.metadata.deletion_timestamp:
            wait = until_next(self.clock.now(), [since.timestamp() + LEAVING_SECONDS])
            if wait and any(_has_share(key.name, each) for each in self._view.bindings_in(key.name)):
                return wait
            await remove_finalizer(self.api, CLUSTERS, stored, FINALIZER)
            return None
        present = {(each["key"], each["effect"]): each for each in dig(stored, "spec", "taints") or ()}
        taints = dict(present)
        for taint, is_wanted in self._decisions(cluster):
            if is_wanted:
                taints[taint.key, taint.effect] = present.get((taint.key, taint.effect)) or msgspec.to_builtins(taint)
            else:
                taints.pop((taint.key, taint.effect), None)
        if taints != present:
            await save(self.api, CLUSTERS, stored, with_fields(stored, "spec", taints=list(taints.values()) or None))
        return None

    def _decisions(self, cluster: Cluster) -> Iterator[tuple[Taint, bool]]:
        """Taints, each with whether it is to be added or removed. A later decision overrides an earlier one."""
        yield _NOT_READY, cluster.condition("Ready") != "True"
        for policy in workloads.oldest_first(self.lister.all(TAINT_POLICIES)):
            with suppress(ValueError):
                spec = read(policy.get("spec"), TaintPolicySpec, "spec")
                for matches, is_wanted in ((spec.add_on_conditions, True), (spec.remove_on_conditions, False)):
                    if matches and spec.target_clusters.admits(cluster) and all(m.holds(cluster) for m in matches):
                        yield from ((taint, is_wanted) for taint in spec.taints)


def _has_share(cluster: str, binding: Obj) -> bool:
    spec = readable_spec(binding)
    return spec is not None and cluster in spec.shares and not is_released(binding)
