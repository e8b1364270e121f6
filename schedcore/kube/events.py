"""Core `v1` events. As client-go's `tools/record`."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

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


class Recorder:
    """Events are commentary: one that cannot be written is logged, and is no failure."""

    def __init__(self, api: Api, component: str, now: Callable[[], float]) -> None:
        self._api = api
        self._component = component
        self._now = now

    async def normal(self, reference: Obj, reason: str, message: str) -> None:
        await self._record(reference, "Normal", reason, message)

    async def warning(self, reference: Obj, reason: str, message: str) -> None:
        await self._record(reference, "Warning", reason, message)

    async def _record(self, reference: Obj, kind: str, reason: str, message: str) -> None:
        try:
            await self._write(reference, kind, reason, message)
        except ApiError as error:
            namespace_is_going = error.code == 404 or "being terminated" in error.message
            level = logging.DEBUG if namespace_is_going else logging.WARNING
            log.log(level, "could not record the event %s on %s: %s", reason, reference.get("name"), error)

    async def _write(self, reference: Obj, kind: str, reason: str, message: str) -> None:
        await self._create(reference, kind, reason, message)

    async def _create(self, reference: Obj, kind: str, reason: str, message: str) -> Key:
        now = timestamp(self._now())
        name = reference.get("name", "")
        event = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": f"{name}-", "namespace": reference.get("namespace") or "default"},
            "involvedObject": reference,
            "type": kind,
            "reason": reason,
            "message": message,
            "source": {"component": self._component},
            "reportingComponent": self._component,
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        return key_of(await self._api.create(EVENTS, event))


@dataclass(slots=True)
class _Series:
    """The events of one type about one object."""

    last: float
    allowance: float = _BURST
    recent: dict[str, tuple[float, set[str]]] = field(default_factory=dict)
    """For each reason: when it was last given, and with which messages."""
    counts: dict[tuple[str, ...], int] = field(default_factory=dict)
    stored: dict[tuple[str, ...], Key] = field(default_factory=dict)

    def is_one_of_many(self, reason: str, message: str, now: float) -> bool:
        last, messages = self.recent.get(reason, (now, set()))
        messages = messages if now - last <= _SIMILAR_SECONDS else set()
        if len(messages) < _SIMILAR:
            messages.add(message)
        self.recent[reason] = now, messages
        return len(messages) == _SIMILAR

    def may_write(self, now: float) -> bool:
        self.allowance = min(self.allowance + (now - self.last) / _REFILL_SECONDS, _BURST)
        self.last = now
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

    async def _write(self, reference: Obj, kind: str, reason: str, message: str) -> None:
        now, series = self._now(), self._series_of(reference, kind)
        identity: tuple[str, ...] = (reason, message, reference.get("fieldPath", ""))
        if series.is_one_of_many(reason, message, now):
            identity, message = (reason,), f"(combined from similar events): {message}"
        count = series.counts[identity] = series.counts.get(identity, 0) + 1
        if not series.may_write(now):
            return
        if key := series.stored.pop(identity, None):  # If the event has been deleted, the next one starts anew.
            await self._api.patch(EVENTS, key, {"count": count, "lastTimestamp": timestamp(now), "message": message})
        series.stored[identity] = key or await self._create(reference, kind, reason, message)

    def _series_of(self, reference: Obj, kind: str) -> _Series:
        about = (kind, *map(reference.get, ("kind", "namespace", "name", "uid")))
        series = self._series.pop(about) if about in self._series else _Series(self._now())
        self._series[about] = series
        if len(self._series) > _OBJECTS_REMEMBERED:
            del self._series[next(iter(self._series))]
        return series
