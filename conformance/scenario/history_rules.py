"""What a scenario must satisfy to have invariants, and the steps that only they can judge."""

from collections.abc import Iterator

from conformance.invariants import INVARIANTS
from conformance.scenario.model import WRITE_FAULTS, Scenario, Step
from fakecluster.schema.manifests import suggestion
from schedcore.files.documents import Located

_WITHOUT_THE_SUBJECT = ("apply", "delete", "age", "burst", "expect")


def check_history(scenario: Scenario) -> None:
    """Raises InputError."""
    for entry in scenario.source.each("invariants"):
        invariant = INVARIANTS.get(entry.value)
        if invariant is None:
            hint = suggestion(entry.value, INVARIANTS) or f"; there are {', '.join(INVARIANTS)}"
            raise entry.error(f'there is no invariant "{entry.value}"{hint}')
        if invariant.role != scenario.audited:
            raise entry.error(f"{entry.value} judges the {invariant.role}, and the first one the {scenario.audited}")
        if (invariant.role == "descheduler") != bool(scenario.members):
            raise entry.error(f"{entry.value} needs a scenario {'without' if scenario.members else 'with'} members")
        if scenario.profile == "core" and not invariant.is_core:
            raise entry.error(f"the core profile does not promise {entry.value}; make the scenario hardened")
        if scenario.predicates:
            raise entry.error("invariants follow the default rules, so they cannot go with extender.predicates")
    for step in scenario.steps:
        _check_step(scenario, step)


def _check_step(scenario: Scenario, step: Step) -> None:
    for user in (*([step.body] if step.action in ("burst", "race") else ()), *step.expect.each("verdicts")):
        if scenario.members or scenario.audited == "estimator":
            raise user.error("this is for a scenario that tests the extender")
    if step.manifests["verdicts"] and scenario.predicates:
        raise step.expect["verdicts"].error("verdicts follow the default rules, and not extender.predicates")
    for manifest in (*step.manifests["verdicts"], *step.manifests.get("race", ())):
        if manifest.value["kind"] != "Pod":
            raise manifest.error("this must be a Pod")
    if not step.during:
        return
    if scenario.profile == "core":
        raise step.source["during"].error("the core profile disturbs no subject; make the scenario hardened")
    if scenario.members and (step.action != "deschedule" or step.during == "outage"):
        raise step.source["during"].error("in a fleet only a sweep can be disturbed, and not by an outage")
    if not scenario.members and step.during not in WRITE_FAULTS and step.action not in _WITHOUT_THE_SUBJECT:
        raise step.source["during"].error(f"{step.action} calls the subject, which is away during the {step.during}")


def features_used(scenario: Scenario) -> Iterator[tuple[str, Located]]:
    for entry in scenario.source.each("invariants"):
        if INVARIANTS[entry.value].needs_bind:
            yield "bind", entry
    for step in scenario.steps:
        if step.action == "race":
            yield "bind", step.body
        if step.during in WRITE_FAULTS:
            yield "faults", step.source["during"]
