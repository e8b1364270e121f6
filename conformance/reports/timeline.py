"""A failure's history in HTML: the steps from top to bottom, each with its requests and its pods on nodes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias
from xml.etree.ElementTree import Element

from conformance.reports.markup import mark, tag
from conformance.runner.failures import Call, Failure, Moment, NodePods

_Lane: TypeAlias = tuple[str, str]
"""A cluster and one of its nodes."""
_Seating: TypeAlias = Mapping[_Lane, Mapping[str, str]]

_MOST_EMPTY_LANES, _MOST_PODS = 8, 10


def render(failure: Failure) -> Element:
    moments = {moment.step: moment for moment in failure.history or ()}
    seatings = {moment.step: _seating(moment.seats) for moment in failure.history or ()}
    seatings[failure.step] = _seating(failure.seats)
    lanes = _lanes(list(seatings.values()))
    steps, state = tag("ol.timeline"), "passed"
    before: _Seating = {}
    for title in failure.steps:
        state = "failed" if title == failure.step else "not reached" if state != "passed" else state
        moment, seating = moments.get(title, Moment(title)), seatings.get(title)
        heading = tag("p", mark(state, f"{title}: {state}"), tag("span.soft", f" {moment.objects}"))
        nodes = None
        if seating and (seating != before or state == "failed"):
            nodes = tag("div.nodes", *(_node(lane, seating, before) for lane in lanes))
        steps.append(tag(f"li.at-{state.replace(' ', '-')}", heading, *_calls(moment), nodes))
        before = seating or before
    return steps


def _seating(seats: Sequence[NodePods]) -> _Seating:
    return {(seat.cluster, seat.node): seat.pods for seat in seats}


def _lanes(seatings: Sequence[_Seating]) -> list[_Lane]:
    """The same for each step, so that a node keeps its place. Of many, those that never had a pod are left out."""
    lanes = {lane for seating in seatings for lane in seating}
    if len(lanes) > _MOST_EMPTY_LANES:
        lanes = {lane for seating in seatings for lane, pods in seating.items() if pods}
    return sorted(lanes, key=lambda lane: (lane[0], not lane[1], lane[1]))


def _calls(moment: Moment) -> Iterator[Element]:
    if moment.calls_left_out:
        yield tag("small", f"{moment.calls_left_out} earlier requests are left out.")
    if moment.calls:
        yield tag("table.calls", *map(_call, moment.calls))


def _call(call: Call) -> Element:
    return tag(
        "tr",
        tag("td.soft", f"{call.seconds * 1000:,.0f} ms"),
        tag("td.soft", call.to),
        tag("td", call.request),
        tag("td.refused" if call.is_refused else "td", call.answer),
    )


def _node(lane: _Lane, seating: _Seating, before: _Seating) -> Element:
    """The pods that the step has changed come first, and stand out."""
    cluster, node = lane
    pods, earlier = seating.get(lane, {}), before.get(lane, {})
    changed = [_pod(name, state, state) for name, state in pods.items() if earlier.get(name) != state]
    changed += [_pod(name, "gone", "gone") for name in earlier if node and name not in pods]
    shown = changed + [_pod(name, state, "same") for name, state in pods.items() if earlier.get(name) == state]
    rest = f"{len(shown) - _MOST_PODS} more" if len(shown) > _MOST_PODS else "" if shown else "no pods"
    title = " ".join(filter(None, (node or "on no node", cluster and f"in {cluster}")))
    is_there = bool(node) and lane in seating
    return tag("div.node" if is_there else "div.node.none", tag("b", title), *shown[:_MOST_PODS], tag("small", rest))


def _pod(name: str, state: str, look: str) -> Element:
    return mark(look, f"{name} ", tag("small", state))
