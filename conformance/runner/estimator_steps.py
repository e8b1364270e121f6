"""The step in which an estimator is asked.

The runner cannot see an estimator's cache, and an old answer may equal the expected one by chance. So each answer is
judged on an estimator that has started since the last change, and its first answer counts. One that was running
during the change must come to the same answer before it is replaced, which shows that it follows the cluster.
"""

from collections.abc import Iterable

from conformance.runner.failures import Unmet, describe, text_matches
from conformance.runner.run import ScenarioRun, parse_key
from conformance.scenario.model import Step
from conformance.subjects.subject import ESTIMATED, RunningEstimator
from schedcore.estimator.client import Estimators
from schedcore.estimator.unschedulable import EstimateError, Unavailable
from schedcore.estimator.wire import Assumed, Component, Demand, Question, SetDemand, Workload
from schedcore.model.objects import Obj
from schedcore.model.resources import DEPLOYMENTS
from schedcore.model.times import parse_duration

_CALL_SECONDS = 10


async def estimate(run: ScenarioRun, step: Step) -> None:
    if run.estimator and run.previous_action != "estimate":
        old = run.estimator
        await run.eventually(lambda: _check(step, old, " once it has seen the change", is_final=False))
        await run.stop_estimator()
    new = run.estimator or await run.start_estimator()
    await run.eventually(lambda: _check(step, new, "", is_final=True), new.start_seconds)


async def _check(step: Step, estimator: RunningEstimator, when: str, is_final: bool) -> None:
    """An estimator that is not ready has not answered yet."""
    expect = step.expect
    at = expect["error" if "error" in expect else "count"]
    wanted = f"fails with {describe(at.value)}" if "error" in expect else f"answers {at.value}"
    try:
        count = await _ask(estimator, step.body.value)
    except Unavailable as error:
        raise Unmet(at, f"the estimator {wanted}{when}", str(error)) from None
    except EstimateError as error:
        is_met, found = "error" in expect and text_matches(at.value, str(error)), str(error)
    else:
        is_met, found = count == expect.value.get("count"), str(count)
    if not is_met:
        raise Unmet(at, f"the estimator {wanted}{when}", found, final=is_final)


async def _ask(estimator: RunningEstimator, body: Obj) -> int:
    """Each call has its own connection, because gRPC waits before it dials a closed port again."""
    cluster = body.get("cluster", ESTIMATED)
    workload = _workload(body["workload"]) if "workload" in body else None
    assumed = [Assumed(each.get("namespace", ""), _components(each["components"])) for each in body.get("assumed", ())]
    with Estimators({cluster: estimator.address}, _CALL_SECONDS) as estimators:
        if "available" in body:
            return await estimators.available(Demand(cluster, body["available"], assumed, workload))
        if "sets" in body:
            components, namespace = _components(body["sets"]["components"]), body["sets"].get("namespace", "")
            return await estimators.available_sets(SetDemand(cluster, components, namespace, assumed, workload))
        return await estimators.ask(Question(cluster, workload, parse_duration(body["unschedulable"])))


def _workload(named: Obj) -> Workload:
    api_version, kind = named.get("apiVersion", DEPLOYMENTS.api_version), named.get("kind", DEPLOYMENTS.kind)
    return Workload(api_version, kind, *parse_key(named["name"]))


def _components(entries: Iterable[Obj]) -> list[Component]:
    return [Component(each.get("replicaRequirements", {}), each["replicas"]) for each in entries]
