"""Core `v1` events."""

import logging
from collections.abc import Callable

from schedcore.kube.api import Api, ApiError
from schedcore.model.objects import Obj
from schedcore.model.resources import EVENTS
from schedcore.model.times import timestamp

log = logging.getLogger(__name__)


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
        try:
            await self._api.create(EVENTS, event)
        except ApiError as error:
            log.warning("could not record the event %s on %s: %s", reason, name, error)
