"""Explanations and drain plans, for people."""

from collections.abc import Iterator, Sequence

from schedcore.drain.plan import Move, Plan
from schedcore.drain.utilization import Utilization
from schedcore.inspection.explain import Explanation


def of_explanation(explanation: Explanation) -> Iterator[str]:
    nodes = explanation.nodes
    where = f" It is on {explanation.placed_on}." if explanation.placed_on else ""
    yield f"{explanation.pod} fits on {sum(node.fits for node in nodes)} of {len(nodes)} nodes.{where}"
    if nodes:
        rows = [["NODE", *(name.upper() for name in nodes[0].rules), "REASONS"]]
        for node in nodes:
            marks = ("ok" if finding.outcome == "fits" else "NO" for finding in node.rules.values())
            rows.append(
                [node.name, *marks, "; ".join(each for finding in node.rules.values() for each in finding.reasons)]
            )
        yield from ("", *_table(rows))
    if explanation.not_applicable:
        yield from ("", f"Rules that do not apply to this pod: {', '.join(explanation.not_applicable)}")


def of_plan(plan: Plan) -> Iterator[str]:
    homeless = sum(not move.fits and not move.returns for move in plan.move)
    returning = sum(move.returns for move in plan.move)
    doubts = {"would find no room": homeless, "would come back": returning}
    buts = " and ".join(f"{count} of its pods {doubt}" for doubt, count in doubts.items() if count)
    if plan.blocked_by:
        yield f"{plan.node} cannot be drained."
    else:
        yield f"{plan.node} can be drained" + (f", but {buts}." if buts else ".")
    yield f"Utilization: {_utilization(plan.utilization)}"
    if plan.blocked_by:
        yield from (
            "",
            *_table([["BLOCKED BY", "REASON", "MESSAGE"], *([b.pod, b.reason, b.message] for b in plan.blocked_by)]),
        )
    if plan.move:
        yield from ("", *_table([["POD TO MOVE", "FITS ON"], *([move.pod, _destination(move)] for move in plan.move)]))
    others = {"DaemonSet pods": plan.daemon_set_pods, "To wait for": plan.wait_for, "Left out": plan.left_out}
    if any(others.values()):
        yield from ("", *(f"{title}: {', '.join(names)}" for title, names in others.items() if names))


def _utilization(used: Utilization) -> str:
    if used.error:
        return f"unknown: {used.error}"
    shares = ", ".join(f"{name} {share:.1%}" for name, share in used.by_resource.items())
    if used.scale_down_disabled:
        return f"{used.value:.1%} ({shares}). Scale-down is disabled, so the node stays"
    return f"{used.value:.1%} ({shares}){', which makes it a candidate for removal' if used.underused else ''}"


def _destination(move: Move) -> str:
    if move.fits and not move.to:
        return "(finished or already replaced, so it needs no node)"
    reasons = ", ".join(f"{count} {reason}" for reason, count in move.reasons.items()) or "there is no other"
    remarks = {
        f"preempts {', '.join(move.preempts)}": move.preempts,
        "but its replacement comes back to the drained node": move.returns,
        f"but it is not replaced until {move.waits_for} is ready": move.waits_for,
        "but nothing replaces it": not move.replaced,
    }
    return "; ".join([move.to or f"no node: {reasons}", *(remark for remark, holds in remarks.items() if holds)])


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows)
