"""The step in which a descheduler acts."""

import asyncio
from contextlib import AsyncExitStack

from conformance.runner.failures import Unmet, show
from conformance.runner.run import ScenarioRun, parse_key
from conformance.scenario.model import Step
from conformance.scenario.needs import DEFAULT_THRESHOLD
from conformance.subjects.estimators import convene
from schedcore.descheduler.sweep import COMPONENT
from schedcore.files.documents import Located
from schedcore.kube.api import Api
from schedcore.model.objects import Obj, dig, key_of
from schedcore.model.resources import EVENTS, RESOURCE_BINDINGS
from schedcore.model.times import parse_duration

_CONFLICTING = {"metadata": {"annotations": {"conformance.schedcore.dev/conflict": "written meanwhile"}}}


async def deschedule(run: ScenarioRun, step: Step) -> None:
    environment, hub, body, expect = run.environment, run.api(), step.body.value, step.expect
    threshold = parse_duration(body.get("threshold", DEFAULT_THRESHOLD))
    before = [await _binding_state(hub, name) for name in expect.each("unchanged")]
    troubles = {member: how for how in ("failing", "dead", "slow") for member in body.get(how, ())}

    to_disturb, turn = await hub.list(RESOURCE_BINDINGS) if body.get("conflict") else [], asyncio.Lock()

    async def meanwhile() -> None:
        """Each binding is written once, as a second write would restore what a descheduler had overwritten."""
        async with turn:
            while to_disturb:
                await hub.patch(RESOURCE_BINDINGS, key_of(to_disturb.pop()), _CONFLICTING)

    async with AsyncExitStack() as stack:
        members = {name: member.api for name, member in environment.members.items()}
        panel = await stack.enter_async_context(convene(members, troubles, environment.now, meanwhile))
        if "refuseUpdates" in body and environment.faults:
            stack.enter_context(environment.faults.refuse_updates(body["refuseUpdates"]))
        assert run.sweep
        await run.sweep(panel, threshold, afresh=step.during == "restart")
    answers = panel.answers
    run.evidence["each member's estimator"] = {m: "; ".join(answers.get(m, ["not asked"])) for m in environment.members}
    for name, earlier in zip(expect.each("unchanged"), before, strict=True):
        if (later := await _binding_state(hub, name)) != earlier:
            raise Unmet(name, f"binding {name.value} stays at {show(earlier)}", show(later))
    if "asked" in expect and sorted(answers) != sorted(expect["asked"].value):
        raise Unmet(expect["asked"], f"{show(expect['asked'].value)} are asked", f"{show(sorted(answers))} were")


async def _binding_state(hub: Api, name: Located) -> Obj:
    """Everything about a binding that a descheduler could change."""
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
