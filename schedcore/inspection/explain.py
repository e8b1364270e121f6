"""Every rule's verdict on every node, for one pod."""

from collections.abc import Iterable, Mapping

import msgspec

from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.inspection.checks import checked
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, dig, key_of
from schedcore.model.resources import PODS
from schedcore.predicates import registry
from schedcore.predicates.verdict import FITS, Predicate, Verdict, broken, chain
from schedcore.snapshot import Snapshot
from schedcore.state import ClusterState

_UNNAMED = "<unnamed>"


class Finding(msgspec.Struct, frozen=True):
    outcome: str
    """fits, unfit, unresolvable or broken."""
    reasons: tuple[str, ...]


class Row(msgspec.Struct, frozen=True):
    name: str
    fits: bool
    rules: dict[str, Finding]


class Explanation(msgspec.Struct, rename="camel", frozen=True, kw_only=True):
    version: int = 1
    pod: str
    placed_on: str
    """A pod that has a node is judged as if it had none."""
    nodes: list[Row]
    not_applicable: list[str]
    """The rules that have nothing to say about this pod."""


def usual_rules(snapshot: Snapshot) -> dict[str, Predicate]:
    """All that a pod must pass in this cluster."""
    rules = registry.named(registry.usual(snapshot.has_inventory), with_scheduler=True)
    if any(pod["spec"].get("resourceClaims") for pod in snapshot.all(PODS)):
        rules["resource-claims"] = _refuse_resource_claims
    return rules


def _refuse_resource_claims(pod: Obj, state: ClusterState) -> Verdict:
    return broken("schedcore cannot judge resource claims") if pod["spec"].get("resourceClaims") else FITS


def explain(snapshot: Snapshot, key: Key, predicates: Mapping[str, Predicate]) -> Explanation:
    """Unlike a scheduler, it goes on after a node's first refusal. Raises InputError if there is no such pod."""
    pod, state = snapshot.pod(key), snapshot.state()
    state.observe(PODS, pod, None)
    steps = {name: predicate(pods.unplaced(pod), state) for name, predicate in predicates.items()}
    rows = []
    for node in map(state.node, sorted(state.nodes)):
        verdicts = {
            name: step if isinstance(step, Verdict) else step(node) for name, step in steps.items() if step is not FITS
        }
        findings = {name: Finding(verdict.outcome.name.lower(), verdict.reasons) for name, verdict in verdicts.items()}
        rows.append(Row(node.name, all(verdict.fits for verdict in verdicts.values()), findings))
    idle = [name for name, step in steps.items() if step is FITS]
    return Explanation(pod=str(key), placed_on=pods.node_of(pod), nodes=rows, not_applicable=idle)


def judge(
    pod: Obj, objects: Iterable[Obj], predicates: Iterable[str] = registry.EXTENDER_DEFAULT
) -> dict[str, Verdict]:
    """For each Node among `objects`, the first refusal of the named rules, or FITS. Objects are plain manifests.

    Raises InputError for one that is malformed.
    """
    subject = _located(PODS.typed(pod) if isinstance(pod, dict) else pod, "pod")
    if dig(subject.value, "kind") != PODS.kind:
        raise subject.error("expected a Pod")
    if isinstance(metadata := subject.value.get("metadata") or {}, dict):
        subject.value["metadata"] = metadata | {"name": metadata.get("name") or _UNNAMED}
    manifests = objects_in([*(_located(obj, f"objects[{i}]") for i, obj in enumerate(objects)), subject])
    snapshot = Snapshot(checked(manifests))
    key = key_of(subject.value)
    state, pod = snapshot.state(), snapshot.pod(Key(key.namespace or "default", key.name))
    state.observe(PODS, pod, None)
    check = chain(registry.named(predicates, with_scheduler=True).values(), pods.unplaced(pod), state)
    return {name: check(state.node(name)) for name in state.nodes}


def _located(obj: object, source: str) -> Located:
    """A copy that is made of JSON's types alone, so that the caller's object stays as it is."""
    try:
        return Located.of(msgspec.json.decode(msgspec.json.encode(obj)), source)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{source}: expected a plain manifest: {error}") from None
