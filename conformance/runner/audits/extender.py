"""Judges an extender by where the pods are, and by what it says of pods that are only offered to it."""

import math
import secrets
import time
from contextlib import suppress
from functools import partial

from conformance.invariants import Violation
from conformance.invariants.fit import extender_answer, is_schedulers_turn
from conformance.invariants.objects import Obj, View, condition, key, name
from conformance.invariants.placements import Placements
from conformance.runner import calls
from conformance.runner.audits.audit import Audit
from conformance.runner.failures import Unmet
from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Scenario, Step
from conformance.subjects.relay import ANSWERS, HANGS
from fakecluster.runtime.edits import with_fields
from schedcore.extender import caller
from schedcore.files.documents import Located
from schedcore.kube.api import ApiError
from schedcore.model.objects import key_of
from schedcore.model.resources import PODS

PASSES, REFUSES = "the filter passes a node on which the pod fits", "the filter refuses a node that cannot take the pod"
_INVENTORY = ("Host", "Network", "PersistentVolume", "StatefulSet")
_RETRY = "conformance.schedcore.dev/retry"


class ExtenderAudit(Audit):
    def __init__(self, run: ScenarioRun, scenario: Scenario) -> None:
        super().__init__(run, scenario)
        self._binds = "bind" in run.subject.features and not self.is_core
        self._placements = Placements(self._binds, self.is_core)
        self._last_wrong: View | None = None
        self._undisturbed_since = time.monotonic()
        self._placements.begin([manifest.value for manifest in scenario.cluster], is_disturbed=False)

    async def before(self, step: Step) -> None:
        written = [manifest.value for manifest in step.manifests.get(step.action, ())]
        self._placements.begin(written, is_disturbed=bool(step.during))
        self._undisturbed_since = math.inf if step.during else time.monotonic()

    def hang(self, at: Located) -> Unmet | None:
        for deployed in self.run.extenders if self.scenario.invariants else ():
            for each in deployed.relay.exchanges:
                if (
                    each.at >= self._undisturbed_since
                    and each.verb == "filter"
                    and each.reply.startswith(HANGS.encode())
                ):
                    return Unmet(at, ANSWERS.format(each.verb), each.reply.decode(errors="replace"), final=True)
        return None

    async def during_outage(self, step: Step) -> None:
        if self._binds and step.manifests["verdicts"]:
            await self.run.eventually(partial(self._check_verdicts, step), self.run.patience)

    async def after(self, step: Step | None) -> None:
        if self.scenario.invariants:
            await self.run.eventually(partial(self._check_placements, step), self.run.patience)
        # A new pod waits for the extender anyway, but one that is only tried again in a later step does not.
        if step is None or any(each.value["kind"] in _INVENTORY for each in step.manifests.get(step.action, ())):
            await self.run.sync_extenders(step.source if step else self.scenario.source)
        if step and step.manifests["verdicts"]:
            await self.run.eventually(partial(self._check_verdicts, step), self.run.patience)

    async def _check_placements(self, step: Step | None) -> None:
        """The runner cuts short the scheduler's pause after an error, and its five minutes after a refusal."""
        if hang := self.hang(step.source if step else self.scenario.source):
            raise hang
        view = await self.view()
        waiting = filter(is_schedulers_turn, view.live_pods)
        if failed := [pod for pod in waiting if condition(pod, "PodScheduled").get("reason") == "SchedulerError"]:
            await self._retry(failed, step)
            view = await self.view()
        self.report(step, self._placements.lasting_violations(view))
        fitting = list(self._placements.waiting_pods_that_fit(view))
        self.report(step, (Violation("prompt-retries", found) for _, found in fitting))
        if fitting and "no-needless-wait" in self.scenario.invariants:
            await self._retry([pod for pod, _ in fitting if condition(pod, "PodScheduled")], step)
            self.report(step, (Violation("no-needless-wait", found) for _, found in fitting))
        self._placements.end(view)

    async def _retry(self, pods: list[Obj], step: Step | None) -> None:
        for pod in pods:
            with suppress(ApiError):  # It may have gone.
                await self.run.api().patch(
                    PODS, key_of(pod), {"metadata": {"annotations": {_RETRY: secrets.token_hex(4)}}}
                )
        await self.run.settle(step.source if step else self.scenario.source)

    async def _check_verdicts(self, step: Step) -> None:
        """A wrong pass is final if it comes again, from an extender that has caught up with an unchanged cluster."""
        view, dialect = await self.view(), self.run.subject.dialect
        forms = {dialect.by_name, dialect.by_name or "node-names" in self.scenario.features}
        try:
            for manifest in step.manifests["verdicts"] if view.nodes else ():
                for by_name in sorted(forms):
                    await self._check_verdict(step, manifest, view, by_name)
        except Unmet as unmet:
            if unmet.expected == REFUSES and self.run.extenders[0].extender.catch_up and not self.run.is_subject_away:
                await self.run.sync_extenders(unmet.at)
                unmet.final = view == self._last_wrong == await self.view()
                self._last_wrong = view
            raise

    async def _check_verdict(self, step: Step, manifest: Located, view: View, by_name: bool) -> None:
        pod = with_fields(manifest.value, "metadata", namespace=key_of(manifest.value).namespace or "default")
        request = caller.offer_request(pod, view.nodes, by_name)
        try:
            reply = await calls.call_filter(self.run, step, request, view.nodes, by_name)
        except Unmet:
            if self.run.is_subject_away:
                return
            raise
        for node in map(name, view.nodes):
            answer, passes = extender_answer(pod, node, view, self.is_core), node in reply.passed and not reply.error
            if passes and answer.fits is False:
                raise Unmet(manifest, REFUSES, f"it passes {node} for pod {key(pod)}, but {answer.reason}")
            if answer.fits and not passes and not self.run.is_subject_away:
                reason = reply.error or reply.reasons.get(node, "(no reason given)")
                raise Unmet(manifest, PASSES, f"it refuses {node} for pod {key(pod)}: {reason}")
