"""One scenario in progress: what its steps work with."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from conformance.runner.deployed import DeployedExtender
from conformance.runner.failures import Unmet
from conformance.runner.probe import probing
from conformance.subjects.link import Link
from conformance.subjects.subject import RunningEstimator, Subject, Sweeper
from conformance.targets.target import Environment
from schedcore.files.documents import Located
from schedcore.kube.api import Api
from schedcore.model.objects import Key

_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 0.1
_CATCH_UP_SECONDS = 60
_OPTIONAL_PROBE_SECONDS = 2


@dataclass
class ScenarioRun:
    environment: Environment
    subject: Subject
    extenders: Sequence[DeployedExtender]
    sweep: Sweeper | None
    timeout: float
    patience: float | None = None
    """In the place of the time-out, for invariants and verdicts."""
    link: Link | None = None
    """The subject's way to the cluster, in a scenario with an outage."""
    is_subject_away: bool = False
    """Whether it is stopped or cut off, so that nothing can wait for it."""
    evidence: dict[str, dict[str, str]] = field(default_factory=dict)
    """Tables, by title, that the present step has gathered to show if it fails."""
    previous_action: str = ""
    estimator: RunningEstimator | None = None
    """The first step that asks it starts it."""
    estimator_stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    """Closing it stops the estimator."""
    _ignores_probes: bool = False

    def api(self, member: str | None = None) -> Api:
        return (self.environment.members[member] if member else self.environment.main).seen

    async def start_estimator(self) -> RunningEstimator:
        cluster = self.link.cluster if self.link else self.environment.main
        self.estimator = await self.estimator_stack.enter_async_context(self.subject.estimator(cluster))
        return self.estimator

    async def stop_estimator(self) -> None:
        await self.estimator_stack.aclose()
        self.estimator = None

    def check_programs(self, at: Located) -> None:
        for program in self.subject.programs:
            if (code := program.exit_code()) is not None:
                raise Unmet(at, f"{program.title} keeps running", f"it exited with code {code}", final=True)

    async def eventually(self, check: Callable[[], Awaitable[None]], seconds: float | None = None) -> None:
        """Run `check` until it stops raising Unmet, or the time-out passes."""
        deadline, pause = time.monotonic() + (self.timeout if seconds is None else seconds), _FIRST_PAUSE
        while True:
            try:
                return await check()
            except Unmet as unmet:
                if unmet.final or time.monotonic() > deadline:
                    raise
                self.check_programs(unmet.at)
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def settle(self, at: Located) -> None:
        """Wait until the clusters are at rest."""

        async def check() -> None:
            if work := await self.environment.pending_work():
                raise Unmet(at, "the cluster comes to rest", work)

        await self.eventually(check)

    async def sync_extenders(self, at: Located, *, required: bool = True) -> None:
        """Wait until each extender knows all that has happened. Unless `required`, a failed probe is ignored."""
        for deployed in () if self.is_subject_away else self.extenders:
            if deployed.extender.catch_up:
                try:
                    await asyncio.wait_for(deployed.extender.catch_up(), _CATCH_UP_SECONDS)
                except TimeoutError:
                    raise Unmet(at, "the extender catches up", f"still behind after {_CATCH_UP_SECONDS} s") from None
            elif required or not self._ignores_probes:
                await self._probe(at, deployed, required)

    async def _probe(self, at: Located, deployed: DeployedExtender, required: bool) -> None:
        async def check() -> None:
            if found := await why_refused():
                raise Unmet(at, "the extender passes the probe, a new host that has what a pod asks for", found)

        async with probing(deployed.cluster.api, deployed.relay) as why_refused:
            try:
                await self.eventually(check, None if required else min(self.timeout, _OPTIONAL_PROBE_SECONDS))
            except Unmet as unmet:
                if required or unmet.final:
                    raise
                self._ignores_probes = True


def parse_key(text: str) -> Key:
    """NAME, in the default namespace, or NAMESPACE/NAME."""
    namespace, _, name = text.rpartition("/")
    return Key(namespace or "default", name)
