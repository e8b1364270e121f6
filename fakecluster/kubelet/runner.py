"""Takes the pods that are bound to a node from their start to their end. As `SyncPod` of `pkg/kubelet`."""

import math
from collections.abc import Iterable

from fakecluster.kubelet import addresses
from fakecluster.kubelet.annotations import PREFIX, RULES, RULES_NAMESPACE, PodSettings
from fakecluster.kubelet.container import KILLED, TERMINATED, Container, PendingEvent
from fakecluster.kubelet.nodes import is_down
from fakecluster.kubelet.status import STATUS_FIELDS, gates_of, phase_of, reported
from fakecluster.runtime.controller import Context, Controller, Watch, changed
from fakecluster.runtime.edits import save, with_annotations, with_fields
from schedcore.inventory.networks import parse_address
from schedcore.inventory.settings import Settings
from schedcore.model import pods
from schedcore.model.indexes import PODS_BY_NODE
from schedcore.model.objects import Key, Obj, annotations_of, has_condition, is_deleting, key_of, name_of, reference_to
from schedcore.model.resources import NAMESPACES, NODES, PODS
from schedcore.model.times import parse_timestamp, timestamp

_PAST_DEADLINE = "Pod was active on the node longer than the specified deadline"


class PodRunner(Controller):
    """It ignores a change to a status alone, so a status that a test writes stays until something else changes."""

    component = program = "kubelet"

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._addresses = addresses.for_pods(self.lister)
        self._rules = ""

    def watches(self) -> Iterable[Watch]:
        return (
            Watch(NAMESPACES, self._on_namespace),
            Watch(NODES, self._on_node, is_pure=True),
            changed(PODS, _relevant_fields, lambda pod: [key_of(pod)] if pods.node_of(pod) else []),
        )

    def _on_namespace(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        if not new or key_of(new) != RULES_NAMESPACE or (rules := annotations_of(new).get(RULES, "")) == self._rules:
            return ()
        self._rules = rules
        return map(key_of, self.lister.all(PODS))

    def _on_node(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        if new is None or (
            old and _settings(old) == _settings(new) and has_condition(old, "Ready") >= has_condition(new, "Ready")
        ):
            return ()
        return map(key_of, self.lister.find(PODS_BY_NODE, name_of(new)))

    async def reconcile(self, key: Key) -> float | None:
        pod = self.lister.get(PODS, key)
        node = self.lister.get(NODES, Key("", pods.node_of(pod))) if pod else None
        if pod is None or node is None or is_down(node):
            return None
        now, due = self.clock.now(), math.inf
        if not pods.is_finished(pod):
            pod, due = await self._run(pod, node, now)
        if pods.is_finished(pod) and pod["metadata"].get("deletionGracePeriodSeconds"):
            await self.api.delete(PODS, pod, gracePeriodSeconds=0)
        return max(due - now, 0) if due < math.inf else None

    async def _run(self, stored: Obj, node: Obj, now: float) -> tuple[Obj, float]:
        """Returns the pod as it is then stored, and when there will be more to do."""
        settings = PodSettings(stored, node, self._rules)
        pod = self._admitted(stored, node, now)
        containers = _containers(pod, settings, now)
        started = parse_timestamp(pod["status"]["startTime"])
        deadline = started + pod["spec"].get("activeDeadlineSeconds", math.inf)
        if is_deleting(pod):
            _terminate(pod, containers, now)
        elif now < deadline:
            _advance(containers, started)
        phase = phase_of(containers)
        if deadline <= now:
            phase, pod = "Failed", with_fields(pod, "status", reason="DeadlineExceeded", message=_PAST_DEADLINE)
            await self.recorder.normal(reference_to(pod), "DeadlineExceeded", _PAST_DEADLINE)
        if is_deleting(pod) and any(each.is_running for each in containers) and now < deadline:
            phase = stored["status"]["phase"]
        if is_over := phase in ("Succeeded", "Failed"):
            for container in containers:
                if container.has_run:
                    container.stop(0 if container.is_sidecar else KILLED)
        pod = await save(
            self.api, PODS, stored, _with_logs(reported(pod, containers, phase, now), containers), "status"
        )
        await self._record_events(pod, containers, settings)
        return pod, math.inf if is_over else min(deadline, *(each.due for each in containers))

    def _admitted(self, pod: Obj, node: Obj, now: float) -> Obj:
        status = pod["status"]
        host = status.get("hostIP") or addresses.address_of_node(node)
        address = status.get("podIP") or (host if pod["spec"].get("hostNetwork") else self._address(pod))
        return with_fields(
            pod,
            "status",
            startTime=status.get("startTime") or timestamp(now),
            hostIP=host,
            hostIPs=status.get("hostIPs") or (host and [{"ip": host}]),
            podIP=address,
            podIPs=status.get("podIPs") or (address and [{"ip": address}]),
        )

    def _address(self, pod: Obj) -> str:
        try:
            return str(parse_address(annotations_of(pod).get(Settings.ip_annotation, "")))
        except ValueError:
            return self._addresses.take()

    async def _record_events(self, pod: Obj, containers: list[Container], settings: PodSettings) -> None:
        for problem in settings.problems:
            await self.recorder.warning(reference_to(pod), "InvalidAnnotation", problem)
        for container in containers:
            about = reference_to(pod) | {"fieldPath": f"spec.{container.group}{{{container.name}}}"}
            for is_warning, reason, message in container.events:
                await (self.recorder.warning if is_warning else self.recorder.normal)(about, reason, message)


def _relevant_fields(pod: Obj) -> object:
    """All of a pod that bears on what the kubelet does next."""
    metadata = pod["metadata"]
    given = map(metadata.get, ("uid", "labels", "annotations", "deletionGracePeriodSeconds"))
    return *given, pod["spec"], gates_of(pod), is_deleting(pod) and pods.is_finished(pod)


def _settings(node: Obj) -> dict[str, str]:
    return {name: value for name, value in annotations_of(node).items() if name.startswith(PREFIX)}


def _containers(pod: Obj, settings: PodSettings, now: float) -> list[Container]:
    containers = []
    for group, field in STATUS_FIELDS.items():
        statuses = {status["name"]: status for status in pod["status"].get(field, ())}
        for spec in pod["spec"].get(group, ()):
            containers.append(Container(pod, group, spec, statuses.get(spec["name"]), settings.of(spec), now))
    return containers


def _advance(containers: list[Container], started: float) -> None:
    """Advance the containers in order. Each init container delays all that follow it."""
    for container in containers:
        container.advance(started)
        if container.group == "initContainers":
            started = max(started, container.lets_next_start_at)


def _terminate(pod: Obj, containers: list[Container], now: float) -> None:
    """Stop the containers: with code 0 under `restartPolicy: Always`, else 143, or 137 after the grace period."""
    grace = pod["metadata"]["deletionGracePeriodSeconds"]
    asked = parse_timestamp(pod["metadata"]["deletionTimestamp"]) - grace
    for container in containers:
        seconds = container.behaviour.stop_after if container.is_running else 0
        if now < asked + min(seconds, grace):
            container.due = asked + min(seconds, grace)
            continue
        if container.is_running:
            container.events.append(PendingEvent(False, "Killing", f"Stopping container {container.name}"))
        container.stop(KILLED if seconds > grace else 0 if pod["spec"]["restartPolicy"] == "Always" else TERMINATED)


def _with_logs(pod: Obj, containers: list[Container]) -> Obj:
    """The API server serves logs from the pod alone, so text from a rule or the node is copied there."""
    general = annotations_of(pod).get(f"{PREFIX}log", "")
    logs: dict[str, str | None] = {
        f"{PREFIX}log.{each.name}": each.behaviour.log for each in containers if each.behaviour.log not in ("", general)
    }
    return with_annotations(pod, logs) if logs else pod
