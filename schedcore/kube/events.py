"""Core `v1` events. As client-go's `tools/record`."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from schedcore.kube.api import Api, ApiError
from schedcore.model.objects import Key, Obj, key_of
from schedcore.model.resources import EVENTS
from schedcore.model.times import timestamp

log = logging.getLogger(__name__)

_BURST = 25
_REFILL_SECONDS = 300
_SIMILAR = 10
_SIMILAR_SECONDS = 600
_OBJECTS_REMEMBERED = 4096


class Event(NamedTuple):
    reference: Obj
    type: str
    reason: str
    message: str
    host: str = ""
    """The node, for an event of a kubelet."""


class Recorder:
    """Events are commentary: one that cannot be written is logged, and is no failure."""

    def __init__(self, api: Api, component: str, now: Callable[[], float]) -> None:
        self._api = api
        self._component = component
        self._now = now

    async def normal(self, reference: Obj, reason: str, message: str) -> None:
        await self.record(Event(reference, "Normal", reason, message))

    async def warning(self, reference: Obj, reason: str, message: str) -> None:
        await self.record(Event(reference, "Warning", reason, message))

    async def record(self, event: Event) -> None:
        try:
            await self._write(event)
        except ApiError as error:
            namespace_is_going = error.code == 404 or "being terminated" in error.message
            level = logging.DEBUG if namespace_is_going else logging.WARNING
            log.log(level, "could not record the event %s on %s: %s", event.reason, event.reference.get("name"), error)

    async def _write(self, event: Event) -> None:
        await self._create(event, self._now(), 1)

    async def _create(self, event: Event, first: float, count: int) -> Key:
        reference = event.reference
        name = reference.get("name", "")
        obj = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": f"{name}-", "namespace": reference.get("namespace") or "default"},
            "involvedObject": reference,
            "type": event.type,
            "reason": event.reason,
            "message": event.message,
            "source": {"component": self._component, **({"host": event.host} if event.host else {})},
            "reportingComponent": self._component,
            "reportingInstance": event.host,
            "firstTimestamp": timestamp(first),
            "lastTimestamp": timestamp(self._now()),
            "count": count,
        }
        return key_of(await self._api.create(EVENTS, obj))


@dataclass(slots=True)
class _Repeats:
    """The events that count as one."""

    first: float
    count: int = 0
    stored: Key | None = None


@dataclass(slots=True)
class _Series:
    """The events of one type about one object."""

    last: float
    allowance: float = _BURST
    recent: dict[str, tuple[float, set[str]]] = field(default_factory=dict)
    """For each reason: when it was last given, and with which messages."""
    repeats: dict[tuple[str, ...], _Repeats] = field(default_factory=dict)

    def repeats_of(self, identity: tuple[str, ...], now: float) -> _Repeats:
        return self.repeats.setdefault(identity, _Repeats(now))

    def is_one_of_many(self, reason: str, message: str, now: float) -> bool:
        last, messages = self.recent.get(reason, (now, set()))
        messages = messages if now - last <= _SIMILAR_SECONDS else set()
        if len(messages) < _SIMILAR:
            messages.add(message)
        self.recent[reason] = now, messages
        return len(messages) == _SIMILAR

    def spend(self, writes: int, now: float) -> None:
        """The writes are taken to be spread over the time since the last call."""
        self.allowance = min(max(self.allowance + (now - self.last) / _REFILL_SECONDS - writes, 0), _BURST)
        self.last = now

    def may_write(self, now: float) -> bool:
        self.spend(0, now)
        if self.allowance < 1:
            return False
        self.allowance -= 1
        return True


class Correlator(Recorder):
    """Thins events out as client-go does.

    A repeat raises the count of the first. From the tenth message of one reason, they share one event. After 25
    writes about an object, there is one every five minutes.
    """

    def __init__(self, api: Api, component: str, now: Callable[[], float]) -> None:
        super().__init__(api, component, now)
        self._series: dict[tuple[str | None, ...], _Series] = {}

    def count(self, event: Event, times: int) -> None:
        """Take note of repeats since the last event about the object, with no write. The next one shows the sum."""
        series = self._series_of(event)
        series.spend(times, self._now())
        series.repeats_of(_identity(event), self._now()).count += times

    async def _write(self, event: Event) -> None:
        now, series, identity = self._now(), self._series_of(event), _identity(event)
        if series.is_one_of_many(event.reason, event.message, now):
            identity, event = identity[:1], event._replace(message=f"(combined from similar events): {event.message}")
        repeats = series.repeats_of(identity, now)
        repeats.count += 1
        if not series.may_write(now):
            return
        if repeats.stored:
            changes = {"count": repeats.count, "lastTimestamp": timestamp(now), "message": event.message}
            try:
                await self._api.patch(EVENTS, repeats.stored, changes)
                return
            except ApiError as error:
                if error.code != 404:  # An event that has expired is written anew, and its count goes on.
                    raise
        repeats.stored = await self._create(event, repeats.first, repeats.count)

    def _series_of(self, event: Event) -> _Series:
        about = (event.type, *map(event.reference.get, ("kind", "namespace", "name", "uid")))
        series = self._series.pop(about) if about in self._series else _Series(self._now())
        self._series[about] = series
        if len(self._series) > _OBJECTS_REMEMBERED:
            del self._series[next(iter(self._series))]
        return series


def _identity(event: Event) -> tuple[str, ...]:
    return event.reason, event.message, event.reference.get("fieldPath", "")
