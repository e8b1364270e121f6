"""Keeps the Endpoints of each Service that has a selector. As `pkg/controller/endpoint`."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from fakecluster.controllers.endpoints import backends
from fakecluster.controllers.endpoints.backends import Port
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Watch
from fakecluster.runtime.edits import with_annotations, with_fields
from schedcore.kube.api import ApiError
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    has_condition,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    reference_to,
)
from schedcore.model.resources import ENDPOINTS, PODS, SERVICES

_MANAGED = {"endpoints.kubernetes.io/managed-by": "endpoint-controller"}
_OVER_CAPACITY = "endpoints.kubernetes.io/over-capacity"
_CAPACITY = 1000
_READY, _NOT_READY = "addresses", "notReadyAddresses"


class _Member(NamedTuple):
    """Members sort as the addresses of a subset do."""

    ip: str
    pod: str
    listed_under: str
    ports: tuple[Port, ...]
    address: Obj


class EndpointsController(backends.ServiceController):
    component = "endpoint-controller"

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._members: dict[Key, dict[str, _Member]] = {}

    def watches(self) -> Iterable[Watch]:
        yield from super().watches()
        yield Watch(ENDPOINTS, self._if_still_wanted)

    def _if_still_wanted(self, old: Obj | None, new: Obj | None) -> list[Key]:
        """As upstream, deleted Endpoints come back at once, and edited ones are put right with the next change."""
        return [key_of(old)] if old and not new and self.lister.get(SERVICES, key_of(old)) else []

    def forget(self, service: Key) -> None:
        self._members.pop(service, None)

    def note(self, service: Obj, pod: Obj, is_present: bool) -> None:
        if (members := self._members.get(key_of(service))) is not None:
            members.pop(name_of(pod), None)
            if is_present and (member := _member(service, pod)):
                members[member.pod] = member

    async def reconcile(self, key: Key) -> None:
        service, trigger_time = self.lister.get(SERVICES, key), self.take_trigger_time(key)
        if service is None:
            if stored := self.lister.get(ENDPOINTS, key):
                await self.api.delete(ENDPOINTS, stored)
        elif backends.follows_pods(service):
            if key not in self._members:
                members = (_member(service, pod) for pod in lookups.selected(self.lister, PODS, service))
                self._members[key] = {member.pod: member for member in members if member}
            await self._publish(service, _subsets(sorted(self._members[key].values())), trigger_time)

    async def _publish(self, service: Obj, subsets: list[Obj], trigger_time: str | None) -> None:
        key, labels = key_of(service), backends.labels_for(service) | _MANAGED
        stored, capacity = self.lister.get(ENDPOINTS, key), "truncated" if _truncate(subsets) else None
        is_labelled = stored and (labels_of(stored), annotations_of(stored).get(_OVER_CAPACITY)) == (labels, capacity)
        if stored and is_labelled and _unordered(stored.get("subsets", [])) == _unordered(subsets):
            return
        endpoints = with_fields(stored or {"metadata": key._asdict()}, "metadata", labels=labels) | {"subsets": subsets}
        endpoints = with_annotations(endpoints, {backends.TRIGGER_TIME: trigger_time, _OVER_CAPACITY: capacity})
        try:
            await (self.api.update if stored else self.api.create)(ENDPOINTS, endpoints)
        except ApiError as error:
            verb = "update" if stored else "create"
            message = f"Failed to {verb} endpoint {'' if stored else 'for service '}{key}: {error}"
            await self.recorder.warning(
                reference_to(ENDPOINTS.typed(endpoints)), f"FailedTo{verb.title()}Endpoint", message
            )
            raise


def _member(service: Obj, pod: Obj) -> _Member | None:
    family, is_forced = backends.families_of(service)[0], service["spec"].get("publishNotReadyAddresses")
    ip = next((each for each in backends.addresses_of(pod) if backends.family_of(each) == family), None)
    ports = backends.ports_of(service, pod)
    if ip is None or (is_deleting(pod) and not is_forced) or (service["spec"].get("ports") and not ports):
        return None
    listed_under = _READY if is_forced or has_condition(pod, "Ready") else _NOT_READY
    return _Member(ip, name_of(pod), listed_under, ports, {"ip": ip, **backends.description_of(service, pod)})


def _subsets(members: list[_Member]) -> list[Obj]:
    """Ports that have the same pods share a subset, so a pod may be in several. As `RepackSubsets`."""
    offers = dict.fromkeys(member.ports for member in members)
    sharing: dict[frozenset[tuple[Port, ...]], list[Port]] = {frozenset([()]): []} if () in offers else {}
    for port in dict.fromkeys(port for offer in offers for port in offer):
        sharing.setdefault(frozenset(offer for offer in offers if port in offer), []).append(port)
    subsets = []
    for offered, ports in sharing.items():
        subset: Obj = {"ports": [port.to_object() for port in ports]} if ports else {}
        for member in members:
            if member.ports in offered:
                subset.setdefault(member.listed_under, []).append(member.address)
        subsets.append(subset)
    return subsets


def _truncate(subsets: list[Obj]) -> bool:
    """Cut the subsets to the capacity, in proportion and with ready addresses first. True if any was cut."""
    room, is_cut = _CAPACITY, False
    for field in (_READY, _NOT_READY):
        total, share = sum(len(subset.get(field, ())) for subset in subsets), room
        is_cut |= total > room
        for subset in (each for each in subsets if field in each):
            kept = subset.pop(field)
            if kept := kept[: min(math.ceil(len(kept) * share / total), room)]:
                subset[field] = kept
            room -= len(kept)
    subsets[:] = [subset for subset in subsets if _READY in subset or _NOT_READY in subset]
    return is_cut


def _unordered(subsets: list[Obj]) -> dict[frozenset[Port], object]:
    """A real controller orders ports and subsets by a hash, and loaded Endpoints need no write for that."""
    return {
        frozenset(map(Port.of, each.get("ports", ()))): (each.get(_READY), each.get(_NOT_READY)) for each in subsets
    }
