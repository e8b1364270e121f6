"""Judges an estimator by its answers about each Deployment of its cluster."""

from collections.abc import Awaitable, Callable
from functools import partial

from conformance.invariants import Violation
from conformance.invariants.objects import Obj, View, get, key, name, namespace
from conformance.invariants.replicas import room_for_replicas, stuck_replicas
from conformance.runner.audits.audit import Audit
from conformance.runner.disturbances import RECOVERY_SECONDS
from conformance.runner.failures import Unmet
from conformance.scenario.model import Step
from conformance.subjects.subject import ESTIMATED
from schedcore.estimator.client import Estimators
from schedcore.estimator.unschedulable import EstimateError, Unavailable
from schedcore.estimator.wire import Demand, Question, Workload
from schedcore.files.documents import Located

_THRESHOLDS = (60, 300, 3660)
_CALL_SECONDS = 10


class EstimatorAudit(Audit):
    async def during_outage(self, step: Step) -> None:
        await self.run.eventually(partial(self._check, step), self.run.patience)

    async def after(self, step: Step | None) -> None:
        run, seconds = self.run, RECOVERY_SECONDS if step and step.during else 0.0
        if run.estimator is None:
            seconds = (await run.start_estimator()).start_seconds
        if seconds:
            await run.eventually(partial(self._answers, step.source if step else self.scenario.source), seconds)
        await run.eventually(partial(self._check, step), run.patience)

    def _connect(self) -> Estimators:
        """Anew each time, because gRPC waits before it dials a closed port again."""
        assert self.run.estimator
        return Estimators({ESTIMATED: self.run.estimator.address}, _CALL_SECONDS)

    async def _answers(self, at: Located) -> None:
        with self._connect() as estimators:
            try:
                await estimators.available(Demand(ESTIMATED, {}))
            except EstimateError as error:
                if isinstance(error, Unavailable):
                    raise Unmet(at, "the estimator answers", str(error)) from None

    async def _check(self, step: Step | None) -> None:
        view = await self.view()
        with self._connect() as estimators:
            for deployment in view.deployments:
                workload = Workload("apps/v1", "Deployment", namespace(deployment), name(deployment))
                for threshold in _THRESHOLDS if "stuck-count" in self.scenario.invariants else ():
                    began = self.run.environment.now()
                    answer = await self._ask(partial(estimators.ask, Question(ESTIMATED, workload, threshold)))
                    right = stuck_replicas(
                        deployment, view, (began - threshold, self.run.environment.now() - threshold)
                    )
                    what = f"of {key(deployment)} have been stuck for {threshold} s"
                    self._judge(step, "stuck-count", answer, right, what)
                await self._check_room(step, estimators, deployment, view)

    async def _check_room(self, step: Step | None, estimators: Estimators, deployment: Obj, view: View) -> None:
        template = deployment["spec"]["template"]
        right, (container, *others) = room_for_replicas(template, view), template["spec"]["containers"]
        if right and not others and "room-count" in self.scenario.invariants:
            requirements = {
                "resourceRequest": get(container, "resources", "requests") or {},
                "nodeClaim": {"nodeSelector": template["spec"].get("nodeSelector") or {}},
            }
            answer = await self._ask(partial(estimators.available, Demand(ESTIMATED, requirements)))
            self._judge(step, "room-count", answer, right, f"more of {key(deployment)} have room")

    async def _ask(self, call: Callable[[], Awaitable[int]]) -> int | EstimateError:
        try:
            return await call()
        except EstimateError as error:
            return error

    def _judge(self, step: Step | None, invariant: str, answer: int | EstimateError, right: range, what: str) -> None:
        is_away = self.run.is_subject_away
        if answer not in right and not (is_away and isinstance(answer, EstimateError)):
            count = f"{right[0]} to {right[-1]}" if len(right) > 1 else right[0]
            found = f"{count} replicas {what}, but it answers {answer}" + (" without its API server" if is_away else "")
            self.report(step, [Violation(invariant, found)])
