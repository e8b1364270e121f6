"""Takes the pods that are bound to a node from their start to their end. As `SyncPod` of `pkg/kubelet`."""

import math
from collections.abc import Callable, Iterable
from functools import partial

from fakecluster.kubelet import events, references
from fakecluster.kubelet.addresses import address_of_node
from fakecluster.kubelet.annotations import OVERLOOK, PREFIX, RULES, RULES_NAMESPACE, PodSettings, is_of_job
from fakecluster.kubelet.container import KILLED, TERMINATED, Container
from fakecluster.kubelet.nodes import is_down, is_registered
from fakecluster.kubelet.sandbox import Sandboxes, sandbox_since
from fakecluster.kubelet.status import STATUS_FIELDS, gates_of, phase_of, reported
from fakecluster.runtime.controller import Context, Controller, Watch, changed
from fakecluster.runtime.edits import save, with_annotations, with_fields
from schedcore.kube.events import Event
from schedcore.model import pods
from schedcore.model.indexes import PODS_BY_NODE
from schedcore.model.objects import Key, Obj, annotations_of, has_condition, is_deleting, key_of, name_of, reference_to
from schedcore.model.resources import NAMESPACES, NODES, PODS
from schedcore.model.times import parse_timestamp, timestamp

_PAST_DEADLINE = "Pod was active on the node longer than the specified deadline"
_RESTARTS_PLAYED = 2
"""Before the clock stops, so that what follows from a restart, such as its owner's status, is up to date."""


class PodRunner(Controller):
    """It ignores a change to a status alone, so a status that a test writes stays until something else changes."""

    component = program = "kubelet"
    keeps_only_caches = True

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._sandboxes = Sandboxes(self.lister)
        self._skipping: set[Key] = set()
        """The pods whose timer is set past some of their restarts."""

    def watches(self) -> Iterable[Watch]:
        return (
            *self._sandboxes.watches(),
            Watch(NAMESPACES, self._on_namespace),
            Watch(NODES, self._on_node, is_pure=True),
            changed(PODS, _relevant_fields, lambda pod: [key_of(pod)] if pods.node_of(pod) else []),
        )

    def _on_namespace(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        if new and key_of(new) == RULES_NAMESPACE and _annotation(old, RULES) != _annotation(new, RULES):
            return map(key_of, self.lister.all(PODS))
        if new and _annotation(old, OVERLOOK) != _annotation(new, OVERLOOK):
            return self._sandboxes.waiting_in(name_of(new))
        return ()

    def _on_node(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        if new is None or (
            old
            and _settings(old) == _settings(new)
            and has_condition(old, "Ready") >= has_condition(new, "Ready")
            and is_registered(old) >= is_registered(new)
        ):
            return ()
        return map(key_of, self.lister.find(PODS_BY_NODE, name_of(new)))

    async def reconcile(self, key: Key) -> float | None:
        pod = self.lister.get(PODS, key)
        node = self.lister.get(NODES, Key("", pods.node_of(pod))) if pod else None
        now, due, has_skipped = self.clock.now(), math.inf, key in self._skipping
        self._skipping.discard(key)
        if pod is None or node is None or is_down(node) or not is_registered(node):
            return None
        if not pods.is_finished(pod):
            pod, due = await self._run(pod, node, now, has_skipped)
        if pods.is_finished(pod) and pod["metadata"].get("deletionGracePeriodSeconds"):
            await self.api.delete(PODS, pod, gracePeriodSeconds=0)
        return max(due - now, 0) if due < math.inf else None

    async def _run(self, stored: Obj, node: Obj, now: float, has_skipped: bool) -> tuple[Obj, float]:
        """Returns the pod as it is then stored, and when there will be more to do."""
        rules = _annotation(self.lister.get(NAMESPACES, RULES_NAMESPACE), RULES)
        overlooked = _annotation(self.lister.get(NAMESPACES, Key("", key_of(stored).namespace)), OVERLOOK)
        settings = PodSettings(stored, node, rules, overlooked)
        pod = _admitted(stored, node, now)
        containers = _containers(pod, settings, now)
        for container in containers if has_skipped else ():
            container.catch_up()
        noted = [events.warning("InvalidAnnotation", problem) for problem in settings.problems]
        deadline = parse_timestamp(pod["status"]["startTime"]) + pod["spec"].get("activeDeadlineSeconds", math.inf)
        since = sandbox_since(pod, containers)
        if is_deleting(pod):
            _terminate(pod, containers, now)
        elif now < deadline:
            pod, since = self._sandboxes.ensure(pod, node, containers, now, noted)
            _advance(containers, since, partial(self._config_error, pod))
        phase = phase_of(containers)
        if deadline <= now:
            phase, pod = "Failed", with_fields(pod, "status", reason="DeadlineExceeded", message=_PAST_DEADLINE)
            noted.append(events.normal("DeadlineExceeded", _PAST_DEADLINE))
        if is_deleting(pod) and any(each.is_running for each in containers) and now < deadline:
            phase = stored["status"]["phase"]
        if is_over := phase in ("Succeeded", "Failed"):
            for container in containers:
                if container.has_run:
                    container.stop(0 if container.is_sidecar else KILLED)
        pod = _with_logs(reported(pod, containers, phase, since < math.inf, now), containers)
        pod = await save(self.api, PODS, stored, pod, "status")
        await self._record_events(pod, noted, containers)
        self._skip_restarts(pod, containers, min(self.clock.horizon, deadline))
        return pod, math.inf if is_over else min(deadline, *(each.due for each in containers))

    def _config_error(self, pod: Obj, container: Container) -> str:
        return references.config_error(self.lister, pod, container.spec, container.behaviour.overlooked)

    def _skip_restarts(self, pod: Obj, containers: list[Container], until: float) -> None:
        """While the clock is moved far on, a crash loop only repeats itself, so all but its last restarts are counted.

        A Job must see each restart, because it gives up at its `backoffLimit`.
        """
        for container in containers:
            period = container.restart_period if container.due < until and not is_of_job(pod) else None
            if period and (count := (until - container.due) // period - _RESTARTS_PLAYED) > 0:
                container.due += count * period
                self._skipping.add(key_of(pod))

    async def _record_events(self, pod: Obj, of_pod: list[events.PendingEvent], containers: list[Container]) -> None:
        reference, host = reference_to(pod), pods.node_of(pod)
        of_containers = (
            (reference | {"fieldPath": f"spec.{each.group}{{{each.name}}}"}, each.events) for each in containers
        )
        for about, pending in ((reference, of_pod), *of_containers):
            for kind, reason, message, skipped in pending:
                event = Event(about, kind, reason, message, host)
                if skipped:
                    self.recorder.count(event, skipped)
                else:
                    await self.recorder.record(event)


def _annotation(namespace: Obj | None, name: str) -> str:
    return annotations_of(namespace).get(name, "") if namespace else ""


def _admitted(pod: Obj, node: Obj, now: float) -> Obj:
    status = pod["status"]
    host = status.get("hostIP") or address_of_node(node)
    return with_fields(
        pod,
        "status",
        startTime=status.get("startTime") or timestamp(now),
        hostIP=host,
        hostIPs=status.get("hostIPs") or (host and [{"ip": host}]),
    )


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


def _advance(containers: list[Container], started: float, config_error: Callable[[Container], str]) -> None:
    """Advance the containers in order. Each init container delays all that follow it."""
    for container in containers:
        container.advance(started, config_error)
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
            container.events.append(events.normal("Killing", f"Stopping container {container.name}"))
        container.stop(KILLED if seconds > grace else 0 if pod["spec"]["restartPolicy"] == "Always" else TERMINATED)


def _with_logs(pod: Obj, containers: list[Container]) -> Obj:
    """The API server serves logs from the pod alone, so text from a rule or the node is copied there."""
    general = annotations_of(pod).get(f"{PREFIX}log", "")
    logs: dict[str, str | None] = {
        f"{PREFIX}log.{each.name}": each.behaviour.log for each in containers if each.behaviour.log not in ("", general)
    }
    return with_annotations(pod, logs) if logs else pod
