"""Makes single sweeps out of a descheduler that runs without pause, by what its estimators tell it.

Between steps every estimator answers 0, so it has nothing to do. A step adds a sentinel: a binding that is always
short of replicas on a cluster of its own, so each sweep asks about it once. The first such question shows that the
descheduler has seen all earlier writes, and opens the gate. Sweeps may take bindings in any order, so only the third
shows that a whole sweep lies between, and closes it. One more gives the last write time to land.

An estimator's trouble does not depend on the gate. It lasts for every call of the step, because a single 0 in its
place would let a descheduler pass that the trouble stops entirely.
"""

import asyncio
import json
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial

from conformance.subjects.estimators import Listener, Panel
from conformance.subjects.subject import Misbehaved, Program, Sweeper
from conformance.targets.target import Environment
from fakecluster import builders
from schedcore.descheduler.eligibility import APPLIED_PLACEMENT
from schedcore.descheduler.naming import Naming
from schedcore.estimator.unschedulable import EstimateError
from schedcore.estimator.wire import Question
from schedcore.kube.discovery import Applier
from schedcore.model.objects import Obj, dig, name_of
from schedcore.model.resources import CLUSTERS, DEPLOYMENTS, LEASES, RESOURCE_BINDINGS, SERVICES
from schedcore.process.serving import LOOPBACK

SENTINEL = "conformance-sentinel"
_PAUSE = 0.01
_SLOW_SECONDS = 30
"""How long a descheduler may wait for an estimator that never answers, or before it dials a dead one again."""


@asynccontextmanager
async def observed_descheduler(
    environment: Environment, start: Callable[[ExitStack, float], Program], timeout: float, start_seconds: float
) -> AsyncIterator[Sweeper]:
    """The program starts at the first sweep, and again for one that has another threshold or asks for that."""
    async with AsyncExitStack() as stack:
        running = ExitStack()
        gate = _Gate(environment, partial(start, running), running, timeout, start_seconds)
        naming, hub = Naming(), environment.main.api
        await Applier(hub).apply(builders.namespace(naming.namespace))
        for member in (*environment.members, SENTINEL):
            listener = gate.listeners[member] = Listener(partial(gate.answer, member))
            stack.push_async_callback(listener.close)
            await listener.listen()
            spec = {
                "type": "ExternalName",
                "externalName": LOOPBACK,
                "ports": [{"port": naming.port, "targetPort": listener.port}],
            }
            await hub.create(SERVICES, {"metadata": naming.service(member)._asdict(), "spec": spec})
        await hub.create(CLUSTERS, CLUSTERS.typed({"metadata": {"name": SENTINEL}, "spec": {"syncMode": "Push"}}))
        with running:
            yield gate.sweep


class _Gate:
    def __init__(
        self,
        environment: Environment,
        start: Callable[[float], Program],
        running: ExitStack,
        timeout: float,
        start_seconds: float,
    ) -> None:
        self._hub = environment.main.api
        self._start, self._running = start, running
        self._timeout, self._start_seconds = timeout, start_seconds
        self._program: tuple[Program, float] | None = None
        self._steps = 0
        self._sightings = 0
        self._panel: Panel | None = None
        self._before: list[Obj] = []
        self._open_questions = 0
        self._unreached: set[str] = set()
        """The members whose estimator is back from the dead, and has had no call since."""
        self.listeners: dict[str, Listener] = {}

    async def sweep(self, panel: Panel, threshold: float, *, afresh: bool = False) -> None:
        if afresh:
            self._running.close()
            self._program = None
        self._steps += 1
        self._before = await self._hub.list(RESOURCE_BINDINGS)
        self._sightings, self._panel = 0, panel
        await self._stop_and_revive(panel)
        sentinel = await self._hub.create(RESOURCE_BINDINGS, _sentinel(self._sentinel_name, sorted(self._unreached)))
        is_hindered = self._unreached or {"slow", "dead"} & set(panel.troubles.values())
        seconds = self._timeout + (_SLOW_SECONDS if is_hindered else 0)
        try:
            starting = await self._run(threshold)
            await self._until(lambda: not self._unreached, seconds + starting, "dials an estimator that is back")
            await self._until(lambda: self._sightings >= 1, seconds + starting)
            await self._until(lambda: self._sightings >= 2, seconds)
            await self._until(lambda: self._sightings >= 3, seconds)
            await self._until(lambda: not self._open_questions, seconds, "gives up on an estimator that never answers")
            last = self._sightings + 1
            await self._until(lambda: self._sightings >= last, seconds)
        finally:
            self._panel = None
        await self._hub.delete(RESOURCE_BINDINGS, sentinel)

    async def _stop_and_revive(self, panel: Panel) -> None:
        """A client waits a while before it dials again, so the sentinel is put on the revived members too."""
        registered = set(map(name_of, await self._hub.list(CLUSTERS)))
        for member, listener in self.listeners.items():
            if panel.troubles.get(member) == "dead":
                await listener.refuse()
            elif not listener.is_listening:
                await listener.listen()
                self._unreached |= {member} & registered

    async def answer(self, member: str, question: Question) -> int:
        """A binding that has been lowered in this step is left alone, as the step is to be one sweep."""
        if question.workload and question.workload.name.startswith(f"{SENTINEL}-"):
            self._unreached.discard(member)
            is_present = question.workload.name == self._sentinel_name
            self._sightings += member == SENTINEL and is_present and not self._unreached
            return 0
        panel = self._panel
        if panel is None:
            return self._nothing_to_do(question)
        if 1 <= self._sightings < 3:
            self._open_questions += 1
            try:
                if _shares(await self._hub.list(RESOURCE_BINDINGS), question) == _shares(self._before, question):
                    return await panel.answer(member, question)
            finally:
                self._open_questions -= 1
        await panel.suffer(member)
        return self._nothing_to_do(question)

    def _nothing_to_do(self, question: Question) -> int:
        """With another threshold, a descheduler checks on pods that it has taken. 0 would say that they have gone."""
        if self._program and not math.isclose(question.threshold, self._program[1]):
            raise EstimateError("this is answered only during a step")
        return 0

    @property
    def _sentinel_name(self) -> str:
        return f"{SENTINEL}-{self._steps}"

    async def _run(self, threshold: float) -> float:
        """The extra seconds to allow, if the program had to start."""
        if self._program and self._program[1] == threshold:
            return 0
        self._running.close()
        for lease in await self._hub.list(LEASES, Naming.namespace):  # Its successor would wait for this to expire.
            await self._hub.delete(LEASES, lease)
        self._program = self._start(threshold), threshold
        return self._start_seconds

    async def _until(self, holds: Callable[[], bool], seconds: float, does: str = "") -> None:
        assert self._program
        deadline = time.monotonic() + seconds
        while not holds():
            if (code := self._program[0].exit_code()) is not None:
                raise Misbehaved("the descheduler keeps running", f"it exited with code {code}")
            if time.monotonic() > deadline:
                does = does or f"sweeps, and so asks the estimator of the cluster {SENTINEL} about its one binding"
                raise Misbehaved(f"the descheduler {does}", f"it has not within {seconds:g} s")
            await asyncio.sleep(_PAUSE)


def _shares(bindings: list[Obj], question: Question) -> list[object]:
    workload = question.workload and (question.workload.namespace, question.workload.name)
    return [
        dig(binding, "spec", "clusters")
        for binding in bindings
        if tuple(dig(binding, "spec", "resource", field) for field in ("namespace", "name")) == workload
    ]


def _sentinel(name: str, members: Sequence[str]) -> Obj:
    placement = {"replicaScheduling": {"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Aggregated"}}
    where = {"namespace": "default", "name": name}
    spec = {
        "resource": {"apiVersion": DEPLOYMENTS.api_version, "kind": DEPLOYMENTS.kind, **where},
        "replicas": 1 + len(members),
        "clusters": [{"name": each, "replicas": 1} for each in (SENTINEL, *members)],
        "schedulerName": "nobody",
    }
    metadata = where | {"annotations": {APPLIED_PLACEMENT: json.dumps(placement)}}
    return RESOURCE_BINDINGS.typed({"metadata": metadata, "spec": spec})
