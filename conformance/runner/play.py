"""One scenario in progress: what its steps work with."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from conformance.runner.failures import Unmet
from conformance.subjects.relay import Relay
from conformance.subjects.subject import RunningExtender, Subject
from conformance.targets.target import Stage
from schedcore.files.documents import Located
from schedcore.kube.client import HttpApi
from schedcore.model.objects import Key

_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 0.1
_CATCH_UP_SECONDS = 60


@dataclass
class Play:
    stage: Stage
    subject: Subject
    relay: Relay
    extenders: Sequence[RunningExtender]
    patience: float
    evidence: dict[str, dict[str, str]] = field(default_factory=dict)
    """Tables, by title, that the present step has gathered to show if it fails."""

    def api(self, member: str | None) -> HttpApi:
        return self.stage.members[member] if member else self.stage.main

    async def eventually(self, check: Callable[[], Awaitable[None]]) -> None:
        """Run `check` until it stops raising Unmet, or patience runs out."""
        deadline, pause = time.monotonic() + self.patience, _FIRST_PAUSE
        while True:
            try:
                return await check()
            except Unmet as unmet:
                if unmet.final or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def settle(self, at: Located) -> None:
        """Wait until the clusters are at rest."""

        async def check() -> None:
            if work := await self.stage.unrest():
                raise Unmet(at, "the cluster comes to rest", work)

        await self.eventually(check)

    async def brief_extender(self, at: Located) -> None:
        """Wait until each extender knows all that has happened."""
        for extender in self.extenders:
            try:
                await asyncio.wait_for(extender.catch_up(), _CATCH_UP_SECONDS)
            except TimeoutError:
                raise Unmet(at, "the extender catches up", f"it is still behind after {_CATCH_UP_SECONDS} s") from None


def parse_key(text: str) -> Key:
    """NAME, in the default namespace, or NAMESPACE/NAME."""
    namespace, _, name = text.rpartition("/")
    return Key(namespace or "default", name)
