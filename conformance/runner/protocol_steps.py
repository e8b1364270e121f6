"""The step that judges how an extender answers, and not what."""

import asyncio
from functools import partial

from conformance.runner import calls
from conformance.runner.failures import Unmet, show
from conformance.runner.play import Play
from conformance.runner.probe import made_up_node
from conformance.scenario.model import Step
from schedcore.extender import caller
from schedcore.extender.caller import FilterReply
from schedcore.model.objects import Obj

_LOWER_CASE = {"Pod": "pod", "Nodes": "nodes", "NodeNames": "nodenames"}


async def call(play: Play, step: Step) -> None:
    await play.brief_extender(step.body, insist=False)
    if "body" in step.body:
        await _call_with_text(play, step)
        return
    nodes, by_name = await calls.offer_of(play, step)
    nodes += [made_up_node(f"made-up-{number}") for number in range(step.body.value.get("madeUpNodes", 0))]
    # Each call has its own selection of the nodes, so an answer that was meant for another one shows.
    offers = [_selection(nodes, number) for number in range(step.body.value.get("atOnce", 1))]
    outcomes = await asyncio.gather(*(_offer(play, step, each, by_name) for each in offers), return_exceptions=True)
    for outcome in filter(None, outcomes):
        raise outcome


def _selection(nodes: list[Obj], number: int) -> list[Obj]:
    """The first has them all. The binary digits of a later number say which to leave out."""
    return [node for index, node in enumerate(nodes) if not number >> index & 1] or nodes


async def _offer(play: Play, step: Step, nodes: list[Obj], by_name: bool) -> None:
    request = caller.offer_request(calls.pod_of(step), nodes, by_name)
    if step.body.value.get("keys") == "lower-case":
        request = {_LOWER_CASE[key]: value for key, value in request.items() if value is not None}
    if step.body.value["verb"] == "prioritize":
        await calls.call_prioritize(play, step, request, nodes)
        return
    reply = await calls.call_filter(play, step, request, nodes, by_name)
    _check_error(step, reply.error)


async def _call_with_text(play: Play, step: Step) -> None:
    verb, text = step.body.value["verb"], step.body.value["body"]
    reply = await calls.call(play, step, verb, text, partial(FilterReply.decode, by_name=True))
    _check_error(step, reply.error)


def _check_error(step: Step, error: str) -> None:
    wanted = step.expect["reply"]
    if (wanted.value == "error") != bool(error):
        expected = "a message under the key Error" if wanted.value == "error" else "no error"
        raise Unmet(wanted, expected, f"the error {show(error)}" if error else "none", final=True)
