"""Compares the two schedulers' answers, and counts how often each rule had a say in the real one's."""

import asyncio
import hashlib
import json
from collections import Counter

from tests.parity.scheduler import trial
from tests.parity.scheduler.profiles import SCORES
from tests.parity.scheduler.world import World

REASONS = {
    "NodeUnschedulable": ["were unschedulable"],
    "TaintToleration": ["untolerated taint"],
    "NodeAffinity": ["Pod's node affinity", "scheduler-enforced", "plugin(s) [NodeAffinity]", "terms conflict"],
    "NodePorts": ["free ports"],
    "NodeResourcesFit": ["Insufficient", "Too many pods"],
    "VolumeRestrictions": ["no available disk", "ReadWriteOncePod"],
    "NodeVolumeLimits": ["max volume count"],
    "VolumeBinding": ["PersistentVolume's node affinity", "volumes to bind", "free storage", "unbound immediate"],
    "VolumeZone": ["volume zone"],
    "PodTopologySpread": ["topology spread"],
    "InterPodAffinity": ["pod affinity rules", "anti-affinity rules"],
}
"""What shows, in a message, that a filter refused. NodeName cannot: a pod that names a node is never scheduled."""


class Agreement:
    def __init__(self):
        self.cases = 0
        self.differences = {}
        self.refused, self.decided, self.others = Counter(), Counter(), Counter()

    def add_world(self, seed, probe_count, cache=None):
        """`cache` is a folder that keeps the real scheduler's answers."""
        world = World(seed, probe_count)
        real, fake = _real_answers(world, cache), asyncio.run(trial.on_fake(world))
        for name in (probe["metadata"]["name"] for probe in world.probes):
            self.cases += 1
            self._count(real[name])
            if found := list(differences(real[name], fake[name])):
                self.differences[f"seed {seed}, {name}"] = found

    def _count(self, answer):
        filtering = answer["message"].partition("preemption:")[0]
        self.refused.update(name for name, texts in REASONS.items() if any(text in filtering for text in texts))
        scores = answer["scores"]
        self.decided.update(name for name in SCORES if _winners(scores, without=name) != _winners(scores))
        self.others.update({"were scored": bool(scores), "had victims": bool(answer["victims"])})

    def shortfalls(self, at_least):
        rare = [f"{name} refused in {self.refused[name]} cases" for name in REASONS if self.refused[name] < at_least]
        return rare + [f"{name} decided {self.decided[name]} cases" for name in SCORES if self.decided[name] < at_least]

    def __str__(self):
        lines = [f"{case}: {difference}" for case, found in self.differences.items() for difference in found]
        lines += [f"{self.refused[name]:6} refused by {name}" for name in REASONS]
        lines += [f"{self.decided[name]:6} decided by {name}" for name in SCORES]
        lines += [f"{count:6} {what}" for what, count in self.others.items()]
        return "\n".join([*lines, f"{self.cases - len(self.differences)} of {self.cases} cases agree"])


def differences(real, fake):
    for field in ("feasible", "message"):
        if real[field] != fake[field]:
            yield f"{field}\n    real: {real[field]}\n    fake: {fake[field]}"
    for field in ("victims", "scores"):
        nodes = [node for node in real[field] | fake[field] if real[field].get(node) != fake[field].get(node)]
        for node in nodes[:1]:
            yield f"{field} on {node}\n    real: {real[field].get(node)}\n    fake: {fake[field].get(node)}"
    if real["scores"] and fake["chosen"] not in _winners(real["scores"]):
        yield f"the fake chose {fake['chosen']}, which is not among the best"


def _winners(scores, without=None):
    totals = {node: sum(score for name, score in each.items() if name != without) for node, each in scores.items()}
    return {node for node, total in totals.items() if total == max(totals.values())}


def _real_answers(world, cache):
    if cache is None:
        return asyncio.run(trial.on_real(world))
    digest = hashlib.sha256(json.dumps([world.profiles, world.objects, world.probes]).encode()).hexdigest()
    file = cache / f"{digest}.json"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(asyncio.run(trial.on_real(world))))
    return json.loads(file.read_text())
