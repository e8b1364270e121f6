"""An extender of the subject's, from its start to its end."""

from collections.abc import Sequence
from contextlib import AsyncExitStack

from conformance.subjects.relay import Relay
from conformance.subjects.subject import RunningExtender, Subject
from conformance.targets.target import Cluster


class DeployedExtender:
    """An extender, the cluster that it serves, and the relay through which it is called. It may be started again."""

    extender: RunningExtender

    def __init__(
        self, subject: Subject, cluster: Cluster, reached: Cluster, relay: Relay, predicates: Sequence[str] | None
    ) -> None:
        """`reached` is the same cluster, in the way in which the subject is to reach it."""
        self.cluster = cluster
        self.relay = relay
        self.predicates = predicates
        self._subject = subject
        self._reached = reached
        self._running = AsyncExitStack()

    async def start(self) -> None:
        self.extender = await self._running.enter_async_context(self._subject.extender(self._reached, self.predicates))
        self._running.enter_context(self.relay.to(self.extender.url))

    async def until_started(self) -> None:
        """Raises Misbehaved."""
        if self.extender.started:
            await self.extender.started()

    async def stop(self) -> None:
        await self._running.aclose()
