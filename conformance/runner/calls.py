"""Direct calls to the extender, and the rules of the protocol, which hold for every one of them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec

from conformance.runner.failures import Unmet, show
from conformance.runner.probe import made_up_node
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Step
from conformance.subjects.subject import Misbehaved
from fakecluster.runtime.edits import with_fields
from fakecluster.schema.paths import Path, spell
from schedcore.extender import caller
from schedcore.extender.caller import FilterReply
from schedcore.extender.messages import MAX_SCORE, Message
from schedcore.model.objects import Obj, key_of, name_of
from schedcore.model.resources import NODES

_Reply = TypeVar("_Reply")


def pod_of(step: Step) -> Obj:
    pod = step.manifests[step.action][0].value
    return with_fields(pod, "metadata", namespace=key_of(pod).namespace or "default")


async def offer_of(run: ScenarioRun, step: Step) -> tuple[list[Obj], bool]:
    """The nodes to send, and whether to send only their names. A node that the cluster lacks is made up."""
    nodes = {name_of(node): node for node in await run.api().list(NODES)}
    names = step.body.value.get("nodes", nodes)
    by_name = step.body.value.get("form") == "names" or run.subject.dialect.by_name
    return [nodes.get(name) or made_up_node(name) for name in names], by_name


async def call(run: ScenarioRun, step: Step, verb: str, request: Obj | str, read: Callable[[bytes], _Reply]) -> _Reply:
    """A request that is text is sent as it is."""
    cluster, relay = run.extenders[0].cluster, run.extenders[0].relay
    data = request.encode() if isinstance(request, str) else msgspec.json.encode(cluster.outward(request))
    try:
        return await relay.ask(verb, data, lambda body: read(cluster.inward(body)))
    except Misbehaved as bad:
        raise Unmet(step.body, bad.expected, bad.found, final=True) from None


async def call_filter(run: ScenarioRun, step: Step, request: Obj, nodes: Sequence[Obj], by_name: bool) -> FilterReply:
    def read(body: bytes) -> FilterReply:
        reply = FilterReply.decode(body, by_name)
        _check_offered(step, nodes, reply.passed, "passes")
        _check_offered(step, nodes, list(reply.reasons), "refuses")
        if not by_name:
            _check_echo(step, nodes, Message(body, "the reply"))
        return reply

    return await call(run, step, "filter", request, read)


async def call_prioritize(run: ScenarioRun, step: Step, request: Obj, nodes: Sequence[Obj]) -> dict[str, int]:
    entries = await call(run, step, "prioritize", request, caller.read_score_list)
    scores = dict(entries)
    run.evidence["each node's score"] = {name: str(score) for name, score in scores.items()}
    _check_offered(step, nodes, [name for name, _ in entries], "scores")
    if not all(0 <= score <= MAX_SCORE for score in scores.values()):
        raise Unmet(step.body, f"scores from 0 to {MAX_SCORE}", show(scores), final=True)
    return scores


def _check_offered(step: Step, nodes: Sequence[Obj], names: list[str], does: str) -> None:
    if unknown := sorted(set(names) - set(map(name_of, nodes))):
        raise Unmet(
            step.body, f"the extender {does} only nodes that it was offered", f"it {does} {show(unknown)}", final=True
        )
    if len(set(names)) != len(names):
        raise Unmet(step.body, f"the extender {does} a node at most once", show(names), final=True)


def _check_echo(step: Step, nodes: Sequence[Obj], reply: Message) -> None:
    """The scheduler goes on with the objects of the reply, in the place of its own."""
    echoed = reply.nodes() or {}
    if reply.get("NodeNames", list[str]) and not echoed:
        raise Unmet(step.body, "whole nodes under Nodes, as they were offered", "only NodeNames", final=True)
    offered = {name_of(node): node for node in nodes}
    for name, returned in echoed.items():
        fields = (offered[name].keys() | returned.keys()) - {"apiVersion", "kind"}
        before, after = ({key: each.get(key) for key in fields} for each in (offered[name], returned))
        if difference := _difference(before, after, ()):
            path, old, new = difference
            raise Unmet(
                step.body, f"{name} comes back unaltered, with {spell(path)}: {show(old)}", show(new), final=True
            )


def _difference(old: Any, new: Any, path: Path) -> tuple[Path, Any, Any] | None:
    """An empty value is the same as none, because Go writes them out."""
    if isinstance(old or {}, dict) and isinstance(new or {}, dict):
        old, new = old or {}, new or {}
        inner = (_difference(old.get(key), new.get(key), (*path, key)) for key in sorted(old.keys() | new.keys()))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        inner = (_difference(*pair, (*path, index)) for index, pair in enumerate(zip(old, new, strict=True)))
    else:
        return None if old == new else (path, old, new)
    return next(filter(None, inner), None)
