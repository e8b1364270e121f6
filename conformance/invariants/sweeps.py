"""Judges what a descheduler did in one sweep."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from conformance.invariants import Violation
from conformance.invariants.objects import Obj, View, annotation, get, key, name, node_of
from conformance.invariants.replicas import owned, stuck_among, stuck_replicas

PLACEMENT = "policy.karmada.io/applied-placement"


class Sweep(NamedTuple):
    before: list[Obj]
    after: list[Obj]
    """The bindings."""
    members: Mapping[str, View]
    """As they were before."""
    edges: tuple[float, float]
    """The threshold's edge, when the sweep began and when it ended."""
    excused: Collection[str]
    """The members from which nothing need be taken: something failed, or the hub does not follow them."""
    is_repeat: bool
    """Whether nothing has happened since an undisturbed sweep with the same threshold."""


def sweep_violations(sweep: Sweep) -> Iterator[Violation]:
    later = {key(binding): binding for binding in sweep.after}
    for before in sweep.before:
        after, title = later.get(key(before)), f"binding {key(before)}"
        if after is None:
            yield Violation("only-counts-change", f"{title} is gone")
            continue
        old, new = _shares(before), _shares(after)
        change = f"{title} went from {json.dumps(old)} to {json.dumps(new)}"
        if lost := sorted(_fields(before).items() - _fields(after).items()):
            yield Violation("only-counts-change", f"{title} no longer has {lost[0][0]}: {lost[0][1]}")
        if not _is_eligible(before):
            if old != new:
                yield Violation("only-counts-change", f"{change}, though it is not eligible")
            continue
        for member in filter(sweep.members.__contains__, old):
            yield from _judge_share(sweep, before, member, new.get(member, 0), change)
        if sweep.is_repeat and any(count > old.get(member, 0) for member, count in new.items()):
            yield _restless(change)


def _judge_share(sweep: Sweep, binding: Obj, member: str, left: int, change: str) -> Iterator[Violation]:
    view, given = sweep.members[member], _shares(binding)[member]
    workload, nodes = key({"metadata": binding["spec"]["resource"]}), {"", *map(name, view.nodes)}
    deployment = next((each for each in view.deployments if key(each) == workload), {})
    pods = [pod for replica_set in owned(deployment, view.replica_sets) for pod in owned(replica_set, view.live_pods)]
    sound = [pod for pod in pods if node_of(pod) in nodes]
    kept = len(sound) - stuck_among(sound, sweep.edges)[-1]
    stuck = stuck_replicas(deployment, view, sweep.edges)[0]
    if left < min(given, kept):
        found = f"{change}, though {member} has {kept} pods that run or are within the threshold"
        yield Violation("running-replicas-stay", found)
    if len(sound) == len(pods) == given and member not in sweep.excused and left > given - stuck:
        yield Violation("stuck-replicas-go", f"{change}, though {stuck} of the {given} pods in {member} are stuck")
    # A ReplicaSet removes its newest pending pods first, so one that is past the threshold can outlast a sweep.
    if sweep.is_repeat and left < (kept if len(pods) == given else given):
        yield _restless(change)


def _restless(change: str) -> Violation:
    return Violation("sweeps-rest", f"{change}, though nothing has happened since the last sweep")


def _shares(binding: Obj) -> dict[str, int]:
    return {each["name"]: each.get("replicas") or 0 for each in get(binding, "spec", "clusters") or ()}


def _fields(binding: Obj) -> dict[str, str]:
    """What a descheduler has to keep. It may have annotations of its own."""
    fields = {f"spec.{field}": value for field, value in binding["spec"].items() if field != "clusters"}
    fields |= {f"the label {label}": value for label, value in (get(binding, "metadata", "labels") or {}).items()}
    fields["its placement"] = annotation(binding, PLACEMENT)
    return {field: json.dumps(value, sort_keys=True) for field, value in fields.items()}


def _is_eligible(binding: Obj) -> bool:
    try:
        scheduling = get(json.loads(annotation(binding, PLACEMENT)), "replicaScheduling")
    except ValueError:
        return False
    preference, kind = get(scheduling, "replicaDivisionPreference"), get(scheduling, "replicaSchedulingType")
    is_dynamic = preference == "Weighted" and get(scheduling, "weightPreference", "dynamicWeight")
    is_deployment = get(binding, "spec", "resource", "kind") == "Deployment"
    return is_deployment and kind == "Divided" and bool(preference == "Aggregated" or is_dynamic)
