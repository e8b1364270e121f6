"""Leader election through a Lease. As client-go's `tools/leaderelection`."""

import asyncio
import logging
import math
import socket
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from schedcore.errors import InputError
from schedcore.kube.api import Api, ApiError
from schedcore.model.objects import Key, Obj, annotations_of, dig
from schedcore.model.resources import LEASES
from schedcore.model.times import micro_timestamp

log = logging.getLogger(__name__)

WANTED_BY = "schedcore.dev/wanted-by"
"""A replica that has work and lacks the Lease writes its identity here."""


@dataclass(frozen=True)
class LeaderElectionConfig:
    """In seconds."""

    lease: Key
    duration: float = 15
    """How long the others wait after the last renewal that they saw."""
    renew_deadline: float = 10
    """How long the holder acts after it began its last renewal."""
    retry_period: float = 2

    def __post_init__(self) -> None:
        if not 0 < self.retry_period < self.renew_deadline < self.duration:
            raise InputError("leader election needs 0 < retry period < renew deadline < lease duration")


class Elector:
    """Campaigns inside `async with`, and gives the Lease up at the end. No two clocks are ever compared."""

    def __init__(self, api: Api, config: LeaderElectionConfig) -> None:
        self.identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self.term = 0
        """Goes up whenever another replica may have led meanwhile. A renewal that is only late leaves it as it is."""
        self.failure: str | None = f"the Lease {config.lease} has not been asked for yet"
        """Why this replica cannot take part in the election. None for the leader, and for a healthy standby."""
        self._api = api
        self._config = config
        self._leads_until = self._last_work = self._abstains_until = -math.inf
        self._seen: tuple[Obj, float] = ({}, 0)
        """The holder's last record, and when we first saw it."""
        self._elected = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._campaign())
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        self._leads_until = -math.inf
        with suppress(ApiError, TimeoutError):
            async with asyncio.timeout(self._config.retry_period):
                if self.term and _holder(lease := await self._api.get(LEASES, self._config.lease)) == self.identity:
                    await self._release(lease)

    @property
    def is_leader(self) -> bool:
        """Ask just before each write. It turns false by itself, even if the process was paused."""
        return time.monotonic() < self._leads_until

    def why_not_leading(self) -> str | None:
        """None while this replica leads."""
        if self.is_leader:
            return None
        if self.failure:
            return self.failure
        holder = self._seen[0].get("holderIdentity")
        if holder and holder != self.identity:
            return f"{holder} holds the Lease {self._config.lease}"
        return f"this replica does not hold the Lease {self._config.lease}"

    def has_work(self) -> None:
        """Note that this replica was given work. It asks for the Lease, which a holder that has been idle gives up."""
        self._last_work = time.monotonic()

    async def elected(self) -> None:
        while not self.is_leader:
            self._elected.clear()
            await self._elected.wait()

    async def _campaign(self) -> None:
        while True:
            began, was_leader = time.monotonic(), self.is_leader
            try:
                async with asyncio.timeout(self._config.renew_deadline):
                    holds = await self._try()
            except Exception as error:
                self._note_failure(error)
            else:
                self.failure = None
                if holds and not self.is_leader:
                    log.info("leading, under the Lease %s", self._config.lease, extra={"identity": self.identity})
                elif was_leader and not holds:
                    log.info("no longer leading")
                self._leads_until = began + self._config.renew_deadline if holds else -math.inf
                self._elected.set()
            await asyncio.sleep(self._config.retry_period)

    def _note_failure(self, error: Exception) -> None:
        if isinstance(error, ApiError) and error.code == 409:  # Another replica wrote first.
            self.failure = None
            return
        failure = f"cannot take or renew the Lease {self._config.lease}: {str(error) or 'timed out'}"
        if failure != self.failure:
            log.warning("%s", failure, exc_info=not isinstance(error, ApiError | TimeoutError))
        self.failure = failure

    async def _try(self) -> bool:
        lease = await self._api.find(LEASES, self._config.lease)
        if lease is None:
            await self._api.create(LEASES, self._claimed({"metadata": self._config.lease._asdict()}))
            return True
        now, spec, holder = time.monotonic(), lease.get("spec") or {}, _holder(lease)
        is_idle = now > self._last_work + self._config.duration
        if spec != self._seen[0]:
            self._seen = spec, now
        if holder == self.identity and is_idle and WANTED_BY in annotations_of(lease):
            self._leads_until, self._abstains_until = -math.inf, now + self._config.duration
            await self._release(lease)
            return False
        is_taken = holder not in ("", self.identity) and now < self._seen[1] + spec.get("leaseDurationSeconds", 0)
        if is_taken and not is_idle and WANTED_BY not in annotations_of(lease):
            await self._api.patch(LEASES, self._config.lease, {"metadata": {"annotations": {WANTED_BY: self.identity}}})
        if is_taken or (is_idle and now < self._abstains_until):
            return False
        await self._api.update(LEASES, self._claimed(lease))
        return True

    def _claimed(self, lease: Obj) -> Obj:
        now, spec = micro_timestamp(time.time()), lease.get("spec") or {}
        claim = {
            "holderIdentity": self.identity,
            "leaseDurationSeconds": math.ceil(self._config.duration),
            "renewTime": now,
        }
        if _holder(lease) != self.identity:
            self.term += 1  # Before the write, which may land although its reply is lost.
            claim |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        annotations = {key: value for key, value in annotations_of(lease).items() if key != WANTED_BY}
        return lease | {"metadata": lease["metadata"] | {"annotations": annotations}, "spec": spec | claim}

    async def _release(self, lease: Obj) -> None:
        await self._api.update(
            LEASES, lease | {"spec": lease["spec"] | {"holderIdentity": "", "leaseDurationSeconds": 1}}
        )


def _holder(lease: Obj) -> str:
    return dig(lease, "spec", "holderIdentity") or ""
