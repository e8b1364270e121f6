"""Reads a scenario and the files that it names. Every fault is an InputError with a file and a line."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from conformance.scenario.model import ACTIONS, Scenario, Step
from conformance.scenario.rules import check_rules
from conformance.scenario.shape import check_shape
from fakecluster import builders
from fakecluster.schema.manifests import ManifestChecker
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.files.reader import read_file
from schedcore.inventory import crds
from schedcore.model.objects import name_of

_DEFAULT_HUB_CONTROLLERS = ("propagation", "status")


@cache
def _checker() -> ManifestChecker:
    return ManifestChecker(document.value for document in read_file(crds.PATH))


def load(path: Path, documents: list[Located]) -> Scenario:
    """The scenario that `documents`, the contents of `path`, describe."""
    if not documents:
        raise InputError(f"{path}:1: the file is empty")
    if len(documents) > 1:
        raise documents[1].error("a file holds one scenario, and this is a second document")
    source = documents[0]
    check_shape(source)
    value, folder = source.value, path.parent
    family = folder.resolve().name
    scenario = Scenario(
        family=family,
        name=f"{family}/{path.stem}",
        source=source,
        purpose=value["purpose"].strip(),
        profile=value["profile"],
        features=frozenset(value.get("features", ())),
        cluster=_cluster(source["cluster"], folder) if "cluster" in source else [],
        members={name: _cluster(source["members"][name], folder) for name in value.get("members", ())},
        hub_controllers=tuple(value.get("hub", {}).get("controllers", _DEFAULT_HUB_CONTROLLERS)),
        predicates=tuple(value.get("extender", {}).get("predicates", ())) or None,
        extended=tuple(value.get("extender", {}).get("in", ())),
        steps=[_step(step, folder) for step in source["steps"]],
        invariants=tuple(value.get("invariants", ())),
    )
    check_rules(scenario)
    return scenario


def _cluster(cluster: Located, folder: Path) -> list[Located]:
    nodes: dict[str, Located] = {}
    for entry in cluster.each("nodes"):
        node = builders.node(entry.value) if isinstance(entry.value, str) else builders.node(**entry.value)
        if name_of(node) in nodes:
            raise entry.error(f"the node {name_of(node)} is listed twice")
        nodes[name_of(node)] = entry.holding(node)
    return _manifests([*nodes.values(), *cluster.each("manifests")], folder)


def _step(step: Located, folder: Path) -> Step:
    actions = [key for key in step.value if key in ACTIONS]
    if len(actions) > 1:
        raise step[actions[1]].error(f"a step has one action, and this one already has {actions[0]}")
    if not actions and "expect" not in step:
        raise step.error(f"a step needs expect or one of: {', '.join(ACTIONS)}")
    action = actions[0] if actions else "expect"
    manifests = {}
    if action in ("apply", "delete", "burst"):
        manifests[action] = _manifests(step[action], folder)
    elif action == "race":
        manifests[action] = _manifests(step[action]["pods"], folder)
    elif action == "schedule" or (action in ("filter", "prioritize", "call") and "pod" in step[action]):
        entry = step[action] if action == "schedule" else step[action]["pod"]
        manifests[action] = _manifests([entry], folder)
        if [manifest.value["kind"] for manifest in manifests[action]] != ["Pod"]:
            raise entry.error(f"{action} takes exactly one Pod")
    for key in ("objects", "absent", "verdicts"):
        manifests[key] = _manifests(step.nearest("expect").each(key), folder)
    for manifest in (*manifests["objects"], *manifests["absent"], *manifests.get("delete", ())):
        if not name_of(manifest.value):
            raise manifest.error("this object must have a metadata.name")
    return Step(step, action, manifests)


def _manifests(entries: Iterable[Located], folder: Path) -> list[Located]:
    manifests = []
    for entry in entries:
        if "file" in entry:
            path = folder / entry.value["file"]
            if not path.is_file():
                raise entry["file"].error(f"there is no file {path}")
            if not (objects := objects_in(read_file(path))):
                raise entry["file"].error(f"{path} holds no object")
            manifests += objects
        else:
            manifests += objects_in([entry])
    for manifest in manifests:
        _checker().check(manifest)
    return manifests
