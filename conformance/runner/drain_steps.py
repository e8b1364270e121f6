"""The step that plans a drain."""

import re
from fnmatch import fnmatchcase
from typing import Any

from conformance.runner.failures import Unmet, describe, show, text_matches
from conformance.runner.run import ScenarioRun, parse_key
from conformance.scenario.model import Step
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.model.objects import Obj
from schedcore.model.times import parse_duration


async def drain(run: ScenarioRun, step: Step) -> None:
    """A plan changes nothing, so it is made again while the real controllers bring their figures up to date."""
    options = {re.sub("[A-Z]", r"_\g<0>", name).lower(): value for name, value in step.body.value.items()}
    node, now = options.pop("node"), run.environment.now() + parse_duration(options.pop("after", "0"))

    async def check() -> None:
        try:
            plan = await run.subject.drain(run.environment.main.api, node, options, now)
        except InputError as error:
            raise step.body.error(str(error)) from None
        run.evidence["each pod of the node"] = _outcomes(plan)
        _check_plan(step.expect, plan)

    await run.eventually(check)


def _outcomes(plan: Obj) -> dict[str, str]:
    return {
        **{each["pod"]: f"blocks: {each['message']}" for each in plan["blockedBy"]},
        **{each["pod"]: f"moves to {each['to'] or 'no node'} {show(each['reasons'])}" for each in plan["move"]},
        **{pod: key for key in ("daemonSetPods", "waitFor", "leftOut") for pod in plan[key]},
    }


def _check_plan(expect: Located, plan: Obj) -> None:
    if "blocked" in expect:
        _check_blocker(expect["blocked"], plan["blockedBy"])
    elif plan["blockedBy"]:
        raise Unmet(expect["move"], "the node can be drained", plan["blockedBy"][0]["message"])
    found = {
        "move": [each["pod"] for each in plan["move"]],
        "homeless": [each["pod"] for each in plan["move"] if not each["fits"]],
        **{key: plan[key] for key in ("daemonSetPods", "waitFor")},
    }
    for key in found.keys() & expect.value.keys():
        patterns, pods = sorted(str(parse_key(each)) for each in expect[key].value), sorted(found[key])
        if len(patterns) != len(pods) or not all(map(fnmatchcase, pods, patterns)):
            raise Unmet(expect[key], f"{key} is {show(patterns)}", show(pods))
    for field, wanted in expect.value.get("utilization", {}).items():
        if not _agrees(wanted, plan["utilization"][field]):
            raise Unmet(expect["utilization"][field], f"utilization {field} {show(wanted)}", show(plan["utilization"]))


def _check_blocker(wanted: Located, blockers: list[Obj]) -> None:
    pod, reason, message = str(parse_key(wanted.value["pod"])), wanted.value["reason"], wanted.value.get("message", [])
    first = blockers[0] if blockers else None
    if not (
        first
        and fnmatchcase(first["pod"], pod)
        and first["reason"] == reason
        and text_matches(message, first["message"])
    ):
        expected = f"{pod} blocks as {reason}" + (f", with {describe(message)}" if message else "")
        raise Unmet(wanted, expected, show(first) if first else "no pod blocks")


def _agrees(wanted: Any, found: Any) -> bool:
    return bool(abs(wanted - found) < 1e-3 if type(found) is float else wanted == found)
