"""What a pod needs before any of its containers can start: its volumes and its address. As `SyncPod`."""

import math
from collections.abc import Collection, Iterable, Iterator

from fakecluster.kubelet import addresses, events, references
from fakecluster.kubelet.container import CONFIG_ERROR, Container
from fakecluster.kubelet.events import PendingEvent
from fakecluster.kubelet.status import HAS_SANDBOX, STATUS_FIELDS
from fakecluster.runtime.controller import Watch
from fakecluster.runtime.edits import with_fields
from schedcore.inventory.networks import parse_address
from schedcore.inventory.settings import Settings
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, annotations_of, condition_of, dig, key_of, name_of, uid_of
from schedcore.model.resources import NODES, PODS, Resource
from schedcore.model.times import parse_timestamp, timestamp


def sandbox_since(pod: Obj, containers: list[Container]) -> float:
    """When the pod got its sandbox, or infinity. A status from a test or an old cluster may lack the condition."""
    condition, started = condition_of(pod, HAS_SANDBOX) or {}, pod["status"]["startTime"]
    if condition.get("status") == "True":
        return parse_timestamp(condition.get("lastTransitionTime") or started)
    return parse_timestamp(started) if any(each.has_run for each in containers) else math.inf


def is_waiting(pod: Obj) -> bool:
    """Whether its status says that it lacks its sandbox, or something that a container's environment needs."""
    status = pod.get("status") or {}
    statuses = [each for field in STATUS_FIELDS.values() for each in status.get(field, ())]
    if not statuses or pods.is_finished(pod):
        return False
    lacks_sandbox = dig(condition_of(pod, HAS_SANDBOX), "status") == "False"
    return lacks_sandbox or any(dig(each, "state", "waiting", "reason") == CONFIG_ERROR for each in statuses)


def _awaited(pod: Obj) -> Iterator[str]:
    """For a pod that waits, the things whose change may let it start: its namespace, its node and what it names."""
    if is_waiting(pod):
        namespace = key_of(pod).namespace
        yield from (namespace, f"/{pods.node_of(pod)}")
        yield from (f"{namespace}/{each}" for each in references.references_of(pod))


_WAITING_PODS = Index(PODS, _awaited)


class Sandboxes:
    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._addresses = addresses.PodAddresses(lister)

    def watches(self) -> Iterable[Watch]:
        """They give the keys of the waiting pods that a change may help."""
        return *map(self._watch, references.KINDS.values()), Watch(PODS, self._on_pod, is_pure=True)

    def waiting_in(self, namespace: str) -> Iterable[Key]:
        return self._waiting_for(namespace)

    def ensure(
        self, pod: Obj, node: Obj, containers: list[Container], now: float, noted: list[PendingEvent]
    ) -> tuple[Obj, float]:
        """The pod with its addresses, and the time from which its containers may start. It adds events to `noted`."""
        since = sandbox_since(pod, containers)
        is_new = since == math.inf
        if is_new and (errors := self._mount_errors(pod, containers)):
            noted += (events.warning("FailedMount", error) for error in errors)
            return pod, since
        try:
            given = addresses.addresses_of_pod(pod) or self._new_addresses(pod, node)
        except addresses.RangeExhausted as error:
            why = f'rpc error: code = Unknown desc = failed to setup network for sandbox "{uid_of(pod)}": {error}'
            noted.append(events.warning("FailedCreatePodSandBox", f"Failed to create pod sandbox: {why}"))
            return pod, since
        if is_new and (absent := ", ".join(references.absent_pull_secrets(self._lister, pod))):
            why = f"some image pull secrets ({absent}); attempting to pull the image may not succeed."
            noted.append(events.warning("FailedToRetrieveImagePullSecret", f"Unable to retrieve {why}"))
        if given:
            pod = with_fields(pod, "status", podIP=given[0], podIPs=[{"ip": each} for each in given])
        return pod, min(since, parse_timestamp(timestamp(now)))

    def _mount_errors(self, pod: Obj, containers: list[Container]) -> Collection[str]:
        return dict.fromkeys(
            error
            for each in containers
            for error in references.mount_errors(self._lister, pod, each.spec, each.behaviour.overlooked)
        )

    def _new_addresses(self, pod: Obj, node: Obj) -> list[str]:
        if pod["spec"].get("hostNetwork"):
            return [each["ip"] for each in pod["status"].get("hostIPs", ())]
        try:
            return [str(parse_address(annotations_of(pod).get(Settings.ip_annotation, "")))]
        except ValueError:
            return self._addresses.take(node)

    def _watch(self, resource: Resource) -> Watch:
        def keys(old: Obj | None, new: Obj | None) -> Iterable[Key]:
            if new is None or name_of(new) == references.ROOT_CERTIFICATE:
                return ()
            return self._waiting_for(f"{key_of(new).namespace}/{references.Reference(resource, name_of(new))}")

        return Watch(resource, keys)

    def _on_pod(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        """A pod that ends gives its address back, which matters only where a node has a range of its own."""
        if old is None or (new and not pods.is_finished(new)) or pods.is_finished(old):
            return ()
        node = self._lister.get(NODES, Key("", pods.node_of(old)))
        return self._waiting_for(f"/{pods.node_of(old)}") if dig(node, "spec", "podCIDR") else ()

    def _waiting_for(self, what: str) -> Iterable[Key]:
        return map(key_of, self._lister.find(_WAITING_PODS, what))
