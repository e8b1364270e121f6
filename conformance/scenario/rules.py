"""What a scenario must satisfy beyond its schema. Above all, that it can fail."""

from collections.abc import Iterable, Iterator

from conformance.scenario import history_rules
from conformance.scenario.model import Scenario, Step
from fakecluster.schema.manifests import suggestion
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.model.objects import dig
from schedcore.model.times import parse_duration
from schedcore.predicates import registry

_ON_ANY_STEP = ("replicas", "pods", "events", "objects", "absent", "verdicts")
_ON_ACTION = {
    "schedule": ("node", "pending", "address", "refused", "message"),
    "filter": ("passed", "refused", "unresolvable", "error"),
    "prioritize": ("scores",),
    "bind": ("node", "address", "error"),
    "call": ("reply",),
    "drain": ("move", "blocked", "homeless", "daemonSetPods", "waitFor", "utilization"),
    "deschedule": ("asked", "unchanged"),
    "estimate": ("count", "error"),
}
"""The actions in which the subject acts, with the expectations that only they can have."""
_OUTCOMES = {
    "schedule": ("node", "pending"),
    "filter": ("passed", "error"),
    "prioritize": ("scores",),
    "bind": ("node", "error"),
    "call": ("reply",),
    "drain": ("move", "blocked"),
    "estimate": ("count", "error"),
}
"""Each of these actions must expect exactly one of its outcomes."""
_NEVER_TOGETHER = (("pending", "address"), ("error", "address"), ("error", "refused"), ("error", "unresolvable"))
_BEYOND_CORE = ("bind", "prioritize", "preempt", "drain", "node-names", "predicate-choice")


def check_rules(scenario: Scenario) -> None:
    """Raises InputError."""
    source = scenario.source
    if not scenario.invariants and not any("expect" in step.source for step in scenario.steps):
        raise source["steps"].error("no step has an expect, so the scenario could never fail")
    if "hub" in source and not scenario.members:
        raise source["hub"].error("a hub needs members")
    if scenario.members and dig(source.value, "cluster", "nodes"):
        raise source["cluster"]["nodes"].error("a hub has no nodes; give them to its members")
    if "extender" in source:
        if scenario.members and not scenario.extended:
            raise source["extender"].error("a scenario with members runs no extender, except in those named by `in`")
        _check_members(scenario, source["extender"].each("in"))
    if scenario.predicates:
        try:
            registry.select(scenario.predicates)
        except InputError as error:
            raise source["extender"]["predicates"].error(str(error)) from None
    for step in scenario.steps:
        _check_action(scenario, step)
        _check_expectations(scenario, step)
    history_rules.check_history(scenario)
    for feature, user in (*_features_used(scenario), *history_rules.features_used(scenario)):
        if feature not in scenario.features:
            raise user.error(f"this needs the feature {feature}; add it to features")
        if scenario.profile == "core" and feature in _BEYOND_CORE:
            raise user.error(f"the core profile cannot use the feature {feature}; make the scenario hardened")


def _check_action(scenario: Scenario, step: Step) -> None:
    if step.action in _ON_ACTION and (step.action == "deschedule") != bool(scenario.members):
        raise step.body.error(f"{step.action} needs a scenario {'without' if scenario.members else 'with'} members")
    if step.action == "deschedule" and step.member:
        raise step.source["in"].error("a sweep is about the hub, so it takes no member")
    if step.action == "call":
        _check_call(step)
    if step.action == "estimate":
        _check_estimate(step)
    durations = [step.body] if step.action == "age" else []
    for duration in durations + [step.body[key] for key in ("threshold", "after", "unschedulable") if key in step.body]:
        try:
            parse_duration(duration.value)
        except ValueError as error:
            raise duration.error(str(error)) from None
    members = [holder["in"] for holder in (step.source, *step.expect.each("pods")) if "in" in holder]
    broken = (member for how in ("failing", "dead", "slow") for member in step.body.each(how))
    _check_members(scenario, (*members, *broken, *step.expect.each("asked")))


def _check_call(step: Step) -> None:
    call = step.body
    if ("pod" in call) == ("body" in call):
        raise call.error("a call has either a pod to offer nodes for, or a body to send as it is")
    if "body" in call and (unused := [key for key in call.value if key not in ("verb", "body")]):
        raise call[unused[0]].error(f"{unused[0]} has no effect on a body, which is sent as it is")
    if "pod" in call and call.value["verb"] == "bind":
        raise call["verb"].error("bind is offered no nodes; give a body, or use a bind step")
    if call.value["verb"] == "prioritize" and ("body" in call or step.expect.value.get("reply") == "error"):
        raise call["verb"].error("a prioritize reply has no key for an error, so only a pod can be offered")


def _check_estimate(step: Step) -> None:
    body, methods = step.body, ("available", "sets", "unschedulable")
    if sum(method in body for method in methods) != 1:
        raise body.error(f"an estimate step asks exactly one of: {', '.join(methods)}")
    if "unschedulable" in body and "assumed" in body:
        raise body["assumed"].error("assumed workloads take up room, and have no effect on stuck replicas")


def _check_members(scenario: Scenario, members: Iterable[Located]) -> None:
    for member in members:
        if member.value not in scenario.members:
            raise member.error(f'there is no member "{member.value}"{suggestion(member.value, scenario.members)}')


def _check_expectations(scenario: Scenario, step: Step) -> None:
    expect = step.expect
    allowed = (*_ON_ACTION.get(step.action, ()), *_ON_ANY_STEP)
    for key in expect.value:
        if key not in allowed:
            raise expect[key].error(f'"{key}" cannot be expected of this step; it takes {", ".join(allowed)}')
    outcomes = _OUTCOMES.get(step.action)
    if outcomes and sum(outcome in expect for outcome in outcomes) != 1:
        article = "an" if step.action[0] in "aeiou" else "a"
        raise expect.error(f"{article} {step.action} step must expect exactly one of: {', '.join(outcomes)}")
    for first, second in _NEVER_TOGETHER:
        if first in expect and second in expect:
            raise expect[second].error(f"{second} cannot be expected together with {first}")
    if "pending" in expect and "refused" not in expect and "message" not in expect:
        raise expect["pending"].error("say why the pod stays pending, with refused or message")
    if "message" in expect and "pending" not in expect:
        raise expect["message"].error("only a pending pod has a message")
    if "replicas" in expect and not scenario.members:
        raise expect["replicas"].error("replicas needs a scenario with members")
    for event in expect.each("events"):
        if event.value.get("count") == 0 and step.action not in _ON_ACTION:
            raise event["count"].error(f"forbid an event on a step in which the subject acts: {', '.join(_ON_ACTION)}")


def _features_used(scenario: Scenario) -> Iterator[tuple[str, Located]]:
    if scenario.members:
        yield "multi-cluster", scenario.source["members"]
    if scenario.predicates:
        yield "predicate-choice", scenario.source["extender"]
    for step in scenario.steps:
        if step.action in ("bind", "prioritize", "drain"):
            yield step.action, step.body
        if step.action == "call" and step.body.value["verb"] != "filter":
            yield step.body.value["verb"], step.body["verb"]
        if step.action == "deschedule" and "refuseUpdates" in step.body:
            yield "faults", step.body["refuseUpdates"]
        if "address" in step.expect:
            yield "bind", step.expect["address"]
        if dig(step.body.value, "form") == "names":
            yield "node-names", step.body["form"]
