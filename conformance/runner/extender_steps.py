"""The steps in which an extender acts: schedule through the scheduler, and its three verbs directly."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import msgspec

from conformance.runner.failures import Unmet, describe, parts_of, show, text_matches
from conformance.runner.play import Play, parse_key
from conformance.scenario.model import Step
from fakecluster import builders
from fakecluster.controllers.edits import with_fields
from fakecluster.schema.manifests import blaming
from schedcore.extender import caller
from schedcore.extender.caller import FilterReply
from schedcore.extender.messages import MAX_SCORE, BadMessage
from schedcore.files.documents import Located
from schedcore.inventory.settings import Settings
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, condition_of, dig, key_of, name_of
from schedcore.model.resources import NODES, PODS

_Reply = TypeVar("_Reply")
_VERDICTS = "each node, as the extender judged it"


async def schedule(play: Play, step: Step) -> None:
    """The scheduler reports only totals, so the reasons by node come from asking the extender just before."""
    manifest, api, expect = step.manifests["schedule"][0], play.stage.main, step.expect
    with blaming(manifest):
        admitted = await api.create(PODS, _pod(step), dryRun="All")
    reply = await _filter(play, step, admitted, await api.list(NODES), by_name=False)
    with blaming(manifest):
        key = key_of(await api.create(PODS, _pod(step)))
    await play.settle(step.body)

    async def check() -> None:
        pod = await _existing(play, step, key)
        if "pending" in expect:
            _check_pending(expect, pod)
        else:
            _check_placed(expect, pod)

    await play.eventually(check)
    _check_refused(expect, reply)


async def filter_nodes(play: Play, step: Step) -> None:
    expect = step.expect
    nodes, by_name = await _offer(play, step)
    reply = await _filter(play, step, _pod(step), nodes, by_name)
    _check_error(expect, reply.error)
    if "passed" in expect and reply.passed != expect["passed"].value:
        raise Unmet(expect["passed"], f"{show(expect['passed'].value)} pass", f"{show(reply.passed)} pass")
    _check_refused(expect, reply)
    if "unresolvable" in expect and sorted(reply.unresolvable) != sorted(expect["unresolvable"].value):
        wanted = f"preemption cannot help on {show(expect['unresolvable'].value)}"
        raise Unmet(expect["unresolvable"], wanted, f"it cannot on {show(list(reply.unresolvable))}")
    silent = [name for name in map(name_of, nodes) if name not in reply.passed and not reply.reasons.get(name)]
    if silent and not reply.error:
        raise Unmet(step.body, "each node passes or has a reason", f"no word of {show(silent)}")


async def prioritize(play: Play, step: Step) -> None:
    request = caller.offer_request(_pod(step), *await _offer(play, step))
    scores = await _call(play, step, "prioritize", request, caller.read_scores)
    play.evidence["each node's score"] = {name: str(score) for name, score in scores.items()}
    if not all(0 <= score <= MAX_SCORE for score in scores.values()):
        raise Unmet(step.body, f"scores from 0 to {MAX_SCORE}", show(scores))
    for node, score in step.expect["scores"].value.items():
        if scores.get(node) != score:
            raise Unmet(step.expect["scores"][node], f"{node} scores {score}", str(scores.get(node, "no score")))


async def bind(play: Play, step: Step) -> None:
    key, expect = parse_key(step.body.value["pod"]), step.expect
    before = await play.stage.main.find(PODS, key) or {"metadata": key._asdict()}
    request = caller.bind_request(before, step.body.value["node"])
    _check_error(expect, await _call(play, step, "bind", request, caller.read_bind_error))
    if "node" in expect:
        _check_placed(expect, await _existing(play, step, key))
    elif pods.node_of(after := await play.stage.main.find(PODS, key) or {}) != pods.node_of(before):
        raise Unmet(expect["error"], f"a refused bind leaves pod {key} as it was", _whereabouts(after))


def _pod(step: Step) -> Obj:
    pod = step.manifests[step.action][0].value
    return with_fields(pod, "metadata", namespace=key_of(pod).namespace or "default")


async def _existing(play: Play, step: Step, key: Key) -> Obj:
    pod = await play.stage.main.find(PODS, key)
    if pod is None:
        raise Unmet(step.body, f"pod {key} exists", "it does not", final=True)
    return pod


async def _offer(play: Play, step: Step) -> tuple[list[Obj], bool]:
    """The nodes to offer, and whether by name. One that the cluster lacks is made up."""
    nodes = {name_of(node): node for node in await play.stage.main.list(NODES)}
    names = step.body.value.get("nodes", nodes)
    return [nodes.get(name) or builders.node(name) for name in names], step.body.value.get("form") == "names"


async def _call(play: Play, step: Step, verb: str, request: Obj, read: Callable[[bytes], _Reply]) -> _Reply:
    await play.brief_extender(step.body)
    status, body = await play.relay.call(verb, msgspec.json.encode(request))
    text = body[:300].decode(errors="replace")
    if status != 200:
        raise Unmet(step.body, f"the extender answers {verb} with status 200", f"status {status}: {text}")
    try:
        return read(body)
    except BadMessage as error:
        raise Unmet(step.body, f"a well-formed {verb} reply", f"{error}: {text}") from None


async def _filter(play: Play, step: Step, pod: Obj, nodes: list[Obj], by_name: bool) -> FilterReply:
    request = caller.offer_request(pod, nodes, by_name)
    reply = await _call(play, step, "filter", request, partial(FilterReply.decode, by_name=by_name))
    play.evidence[_VERDICTS] = {name: _verdict(reply, name) for name in map(name_of, nodes)}
    return reply


def _verdict(reply: FilterReply, node: str) -> str:
    if reply.error:
        return f"error: {reply.error}"
    return "fits" if node in reply.passed else f"refused: {reply.reasons.get(node, '(no reason given)')}"


def _whereabouts(pod: Obj) -> str:
    if node := pods.node_of(pod):
        return f"it is on {node}"
    return f"it is pending: {dig(condition_of(pod, 'PodScheduled'), 'message') or 'no word from the scheduler'}"


def _check_error(expect: Located, error: str) -> None:
    if "error" not in expect:
        if error:
            raise Unmet(expect, "no error", f"the error {show(error)}")
    elif not (error and text_matches(expect["error"].value, error)):
        wanted = f"an error with {describe(expect['error'].value)}"
        raise Unmet(expect["error"], wanted, f"the error {show(error)}" if error else "no error")


def _check_refused(expect: Located, reply: FilterReply) -> None:
    for node, pattern in expect.value.get("refused", {}).items():
        if node in reply.passed or not text_matches(pattern, reply.reasons.get(node, "")):
            raise Unmet(expect["refused"][node], f"{node} is refused with {describe(pattern)}", _verdict(reply, node))


def _check_placed(expect: Located, pod: Obj) -> None:
    allowed, node = parts_of(expect["node"].value), pods.node_of(pod)
    if node not in allowed:
        wanted = f"pod {key_of(pod)} is placed on {' or '.join(allowed)}"
        raise Unmet(expect["node"], wanted, _whereabouts(pod), final=bool(node))
    address = annotations_of(pod).get(Settings.ip_annotation, "none")
    if "address" in expect and address != expect["address"].value:
        wanted = f"pod {key_of(pod)} has the address {expect['address'].value}"
        raise Unmet(expect["address"], wanted, address, final=True)


def _check_pending(expect: Located, pod: Obj) -> None:
    """The scheduler must have refused the pod, and for the stated reasons: an untried pod is pending too."""
    condition = pods.unschedulable_condition(pod)
    if condition is None:
        wanted = f"pod {key_of(pod)} is refused and stays pending"
        raise Unmet(expect["pending"], wanted, _whereabouts(pod), final=bool(pods.node_of(pod)))
    message = condition.get("message", "")
    for node, pattern in expect.value.get("refused", {}).items():
        if not text_matches(parts_of(pattern), message):
            raise Unmet(expect["refused"][node], f"{node} is refused with {describe(pattern)}", _whereabouts(pod))
    if "message" in expect and not text_matches(expect["message"].value, message):
        raise Unmet(expect["message"], f"a message with {describe(expect['message'].value)}", _whereabouts(pod))
