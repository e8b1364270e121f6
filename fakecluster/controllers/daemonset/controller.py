"""One step of a DaemonSet: give each node the pods that it should have, and only then continue the rollout."""

from collections.abc import Iterable

from fakecluster.controllers.daemonset import placement
from fakecluster.controllers.daemonset.daemons import Daemons
from fakecluster.controllers.history import REVISION_LABEL, HistoryController, revision_label
from fakecluster.controllers.node_lifecycle.taints import taints_of
from fakecluster.runtime.controller import Watch, changed, until_next
from fakecluster.runtime.edits import save, with_labels
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, key_of, labels_of, name_of, reference_to
from schedcore.model.resources import DAEMON_SETS, NODES
from schedcore.model.workloads import TEMPLATE_GENERATION


class DaemonSetController(HistoryController):
    component = "daemonset-controller"
    resource = DAEMON_SETS

    def pods_wanted(self, workload: Obj) -> int:
        return int(workload["status"].get("desiredNumberScheduled", 0))

    def watches(self) -> Iterable[Watch]:
        return *super().watches(), changed(NODES, lambda node: (labels_of(node), taints_of(node)), self._on_node)

    def _on_node(self, node: Obj) -> Iterable[Key]:
        for daemon_set in self.lister.all(DAEMON_SETS):
            if isinstance(daemons := self.owned_pods(daemon_set), Daemons):
                daemons.changed_nodes[name_of(node)] = None
            yield key_of(daemon_set)

    async def reconcile(self, key: Key) -> float | None:
        daemon_set, now = self.lister.get(DAEMON_SETS, key), self.clock.now()
        if daemon_set is None or is_deleting(daemon_set):
            return None
        *earlier, latest = await self.history(daemon_set, REVISION_LABEL)
        daemons = await self.claim_pods(daemon_set, Daemons, now)
        daemons.judge_nodes(revision_label(latest), now)
        plan = daemons.plan(now)
        await save(self.api, DAEMON_SETS, daemon_set, daemons.counted(daemon_set), "status")
        labels = {
            REVISION_LABEL: revision_label(latest),
            "pod-template-generation": annotations_of(daemon_set).get(TEMPLATE_GENERATION, "1"),
        }
        pod = with_labels(self.new_pod(daemon_set, daemons.template), labels)
        for node in plan.create:
            await self.create_pod(daemon_set, placement.with_node_affinity(pod, node))
        for pod in plan.delete:
            await self._record_finished(daemon_set, pod)
            await self.delete_pod(daemon_set, pod)
        await self.trim(daemon_set, [each for each in earlier if not daemons.groups["has", revision_label(each)]])
        return until_next(now, [daemons.next_available])

    async def _record_finished(self, daemon_set: Obj, pod: Obj) -> None:
        about, where = reference_to(daemon_set), f"daemon pod {key_of(pod)} on node {pods.node_of(pod)}"
        if pod["status"].get("phase") == "Failed":
            await self.recorder.warning(about, "FailedDaemonPod", f"Found failed {where}, will try to kill it")
        elif pods.is_finished(pod):
            await self.recorder.normal(about, "SucceededDaemonPod", f"Found succeeded {where}, will try to delete it")
