"""One round: which request gets which fault, and what came of it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from fakecluster.apiserver.filters.request_log import LoggedRequest
from fakecluster.apiserver.handler import Handler, Result, code_of
from fakecluster.apiserver.request import Request, Response
from fakecluster.apiserver.storage.store import Store
from fakecluster.cluster.exploring import conflicts
from fakecluster.cluster.exploring.faults import FAULTS
from schedcore.terminal import printable


@dataclass(frozen=True)
class Round:
    """Names may differ between rounds, so a request is known by its number among those of its verb and resource."""

    fault: str
    verb: str
    resource: str
    number: int

    def __str__(self) -> str:
        return f"{self.fault} {self.verb} {self.resource} {self.number}"

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(\S+) +(\S+) +(\S+) +([1-9][0-9]{0,8})", text.strip())
        if not match or match[1] not in FAULTS:
            raise ValueError(f'{text!r} names no round; one reads like "lost-reply create jobs.batch 1"')
        return cls(match[1], match[2], match[3], int(match[4]))


def rounds_for(requests: Iterable[LoggedRequest]) -> Iterator[tuple[Round, LoggedRequest]]:
    counts: Counter[tuple[str, str]] = Counter()
    for request in requests:
        sort = request.verb, request.resource
        counts[sort] += 1
        yield from (
            (Round(name, *sort, counts[sort]), request) for name, kind in FAULTS.items() if kind.can_hit(request)
        )


class Recording:
    """Stands before the server in the undisturbed round. Unlike the request log it drops nothing."""

    def __init__(self) -> None:
        self.requests: list[LoggedRequest] = []

    async def __call__(self, request: Request, handler: Handler) -> Result:
        if not request.info.resource:
            return await handler(request)
        self.requests.append(logged := LoggedRequest(request))
        result = await handler(request)
        logged.code = code_of(result)
        return result

    def __str__(self) -> str:
        hint = "" if self.requests else " No client has sent its cluster a request yet. Make clients inside the loop."
        return f"This is the first round, which has no fault.{hint}"


class Disturbance:
    """Stands before the server in a later round."""

    def __init__(self, planned: Round, store: Store) -> None:
        self.round = planned
        self.hit: LoggedRequest | None = None
        self.has_lost_an_update = False
        self._store = store
        self._count = 0

    async def __call__(self, request: Request, handler: Handler) -> Result:
        if not self.hit:
            self._count += (request.info.verb, request.info.resource) == (self.round.verb, self.round.resource)
            if self._count < self.round.number:
                return await handler(request)
            self.hit = LoggedRequest(request)
            return await FAULTS[self.round.fault].hit(request, handler, self._store)
        overwrites = self.round.fault == "conflict" and conflicts.overwrites(request, self.hit, self._store)
        result = await handler(request)
        self.has_lost_an_update |= overwrites and isinstance(result, Response) and result.code < 300
        return result

    def __str__(self) -> str:
        planned = self.round
        request = f"{planned.verb} number {planned.number} of {planned.resource}"
        where = f"{self.hit.method} {printable(self.hit.path)}" if self.hit else "which had not been made"
        return (
            f"This round has {FAULTS[planned.fault].what} at {request} ({where}).\n"
            f'To repeat only this round, call explore_faults(only="{planned}").'
        )
