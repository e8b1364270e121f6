"""Holds a scenario's invariants against the clusters after each step: one audit for each kind of subject."""

from conformance.runner.audits.audit import Audit
from conformance.runner.audits.descheduler import DeschedulerAudit
from conformance.runner.audits.estimator import EstimatorAudit
from conformance.runner.audits.extender import ExtenderAudit
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Scenario

_AUDITS: dict[str, type[Audit]] = {
    "extender": ExtenderAudit,
    "descheduler": DeschedulerAudit,
    "estimator": EstimatorAudit,
}


def audit_of(run: ScenarioRun, scenario: Scenario) -> Audit:
    return _AUDITS.get(scenario.audited, Audit)(run, scenario)
