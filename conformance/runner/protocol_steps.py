"""The step that checks the form of an extender's replies, whatever it decides."""

import asyncio
from functools import partial

from conformance.runner import calls
from conformance.runner.failures import Unmet, show
from conformance.runner.probe import made_up_node
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Step
from schedcore.extender import caller
from schedcore.extender.caller import FilterReply
from schedcore.model.objects import Obj

_LOWER_CASE = {"Pod": "pod", "Nodes": "nodes", "NodeNames": "nodenames"}


async def call(run: ScenarioRun, step: Step) -> None:
    await run.sync_extenders(step.body, required=False)
    if "body" in step.body:
        await _call_with_text(run, step)
        return
    nodes, by_name = await calls.offer_of(run, step)
    nodes += [made_up_node(f"made-up-{number}") for number in range(step.body.value.get("madeUpNodes", 0))]
    # Each call has its own selection of the nodes, so an answer that was meant for another one shows.
    offers = [_selection(nodes, number) for number in range(step.body.value.get("atOnce", 1))]
    outcomes = await asyncio.gather(*(_offer(run, step, each, by_name) for each in offers), return_exceptions=True)
    for outcome in filter(None, outcomes):
        raise outcome


def _selection(nodes: list[Obj], number: int) -> list[Obj]:
    """The nodes for the call with this number: those whose bit in the number is 0, so call 0 has them all."""
    return [node for index, node in enumerate(nodes) if not number >> index & 1] or nodes


async def _offer(run: ScenarioRun, step: Step, nodes: list[Obj], by_name: bool) -> None:
    request = caller.offer_request(calls.pod_of(step), nodes, by_name)
    if step.body.value.get("keys") == "lower-case":
        request = {_LOWER_CASE[key]: value for key, value in request.items() if value is not None}
    if step.body.value["verb"] == "prioritize":
        await calls.call_prioritize(run, step, request, nodes)
        return
    reply = await calls.call_filter(run, step, request, nodes, by_name)
    _check_error(step, reply.error)


async def _call_with_text(run: ScenarioRun, step: Step) -> None:
    verb, text = step.body.value["verb"], step.body.value["body"]
    reply = await calls.call(run, step, verb, text, partial(FilterReply.decode, by_name=True))
    _check_error(step, reply.error)


def _check_error(step: Step, error: str) -> None:
    wanted = step.expect["reply"]
    if (wanted.value == "error") != bool(error):
        expected = "a message under the key Error" if wanted.value == "error" else "no error"
        raise Unmet(wanted, expected, f"the error {show(error)}" if error else "none", final=True)
