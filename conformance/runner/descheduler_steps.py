"""The step in which a descheduler acts."""

from contextlib import AsyncExitStack

from conformance.runner.failures import Unmet, show
from conformance.runner.play import Play, parse_key
from conformance.scenario.model import Step
from conformance.subjects.estimators import run_estimators
from schedcore.descheduler.sweep import COMPONENT
from schedcore.files.documents import Located
from schedcore.kube.api import Api
from schedcore.model.objects import Obj, dig, key_of
from schedcore.model.resources import EVENTS, RESOURCE_BINDINGS
from schedcore.model.times import parse_duration

_TIMEOUT, _TIMEOUT_WITH_A_SLOW_ONE = 30, 3
_CONFLICTING = {"metadata": {"annotations": {"conformance.schedcore.dev/conflict": "written meanwhile"}}}


async def deschedule(play: Play, step: Step) -> None:
    stage, body, expect = play.stage, step.body.value, step.expect
    threshold = parse_duration(body.get("threshold", "5m"))
    before = [await _trace(stage.main, name) for name in expect.each("unchanged")]
    troubles = {member: how for how in ("failing", "dead", "slow") for member in body.get(how, ())}
    timeout = _TIMEOUT_WITH_A_SLOW_ONE if body.get("slow") else _TIMEOUT

    async def meanwhile() -> None:
        for binding in await stage.main.list(RESOURCE_BINDINGS) if body.get("conflict") else ():
            await stage.main.patch(RESOURCE_BINDINGS, key_of(binding), _CONFLICTING)  # Only the first changes it.

    async with AsyncExitStack() as stack:
        estimators = await stack.enter_async_context(run_estimators(stage.members, troubles, stage.now, meanwhile))
        if "refuseUpdates" in body and stage.refusing_updates:
            stack.enter_context(stage.refusing_updates(body["refuseUpdates"]))
        await play.subject.sweep(stage.main, estimators.addresses, threshold, stage.now, timeout)
    answers = estimators.answers
    play.evidence["each member's estimator"] = {m: "; ".join(answers.get(m, ["not asked"])) for m in stage.members}
    for name, earlier in zip(expect.each("unchanged"), before, strict=True):
        if (later := await _trace(stage.main, name)) != earlier:
            raise Unmet(name, f"binding {name.value} stays at {show(earlier)}", show(later))
    if "asked" in expect and sorted(answers) != sorted(expect["asked"].value):
        raise Unmet(expect["asked"], f"{show(expect['asked'].value)} are asked", f"{show(sorted(answers))} were")


async def _trace(hub: Api, name: Located) -> Obj:
    """All that a descheduler could leave on a binding."""
    key = parse_key(name.value)
    binding = await hub.find(RESOURCE_BINDINGS, key)
    if binding is None:
        raise Unmet(name, f"binding {key} exists", "it does not")
    selector = f"involvedObject.uid={binding['metadata']['uid']}"
    events = await hub.list(EVENTS, key.namespace, fieldSelector=selector)
    return {
        "clusters": dig(binding, "spec", "clusters"),
        "generation": binding["metadata"]["generation"],
        "events": sum(event.get("count", 1) for event in events if dig(event, "source", "component") == COMPONENT),
    }
