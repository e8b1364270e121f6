"""A call to an extender in a few words, for the timeline of a failure."""

from conformance.runner.probe import PREFIX
from conformance.subjects.relay import Exchange
from conformance.targets.target import Cluster
from schedcore.extender.caller import FilterReply, read_bind_error, read_score_list, read_victims
from schedcore.extender.messages import BadMessage, Message
from schedcore.model.objects import name_of

_LONGEST = 200


def describe(exchange: Exchange, cluster: Cluster) -> tuple[str, str, bool] | None:
    """The request, the answer, and whether that is a refusal. None for a probe, which is no part of the scenario."""
    what, by_name, reply = exchange.verb, False, cluster.inward(exchange.reply)
    try:
        request = Message(cluster.inward(exchange.request), "the request")
        pod = request.get("PodName", str) or str(name_of(request.get("Pod", dict) or {}))
        if pod.startswith(PREFIX):
            return None
        what += f" {pod}" + (f" to {node}" if (node := request.get("Node", str)) else "")
        by_name = request.get("NodeNames", list[str]) is not None
    except BadMessage:
        pass
    try:
        answer, is_refused = _read(exchange.verb, reply, by_name) if exchange.status == 200 else _raw(exchange)
    except BadMessage:
        answer, is_refused = _raw(exchange)
    return what[:_LONGEST], answer if len(answer) <= _LONGEST else f"{answer[:_LONGEST]}…", is_refused


def _raw(exchange: Exchange) -> tuple[str, bool]:
    return f"{exchange.status}: {exchange.reply[: _LONGEST + 1].decode(errors='replace')}", True


def _read(verb: str, body: bytes, by_name: bool) -> tuple[str, bool]:
    match verb:
        case "filter":
            reply = FilterReply.decode(body, by_name)
            if reply.error or not reply.passed:
                reasons = "; ".join(f"{node}: {reason}" for node, reason in reply.reasons.items())
                return reply.error or reasons or "no node", True
            return f"passes {', '.join(reply.passed)}", False
        case "bind":
            error = read_bind_error(body)
            return error or "bound", bool(error)
        case "prioritize":
            return ", ".join(f"{node}: {score}" for node, score in read_score_list(body)), False
        case _:
            nodes = read_victims(body)
            return f"accepts {', '.join(nodes)}" if nodes else "no node", not nodes
