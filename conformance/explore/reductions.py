"""The smaller histories that one might try in the place of a history, in families from bold to fine."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeAlias

from conformance.invariants import BY_SENTENCE
from conformance.runner.failures import Failure
from conformance.scenario.model import WRITE_FAULTS
from schedcore.model.objects import Obj, name_of

Path: TypeAlias = tuple[str | int, ...]

_MANIFESTS = ("manifests", "apply", "delete", "burst", "pods", "verdicts")
_OBJECTS = ("nodes", *_MANIFESTS)
_ENTRIES = ("volumes", "networks", "storages", "reservedIPs", "clusters", "failing", "dead", "features")
"""The lists, besides those of objects and steps, that may lose entries."""
_OPTIONAL = {
    *("during", "conflict", "threshold", "labels", "affinity", "nodeSelector", "hostNetwork", "replicaRequirements"),
    *("cni.yunion.io/network", "cni.yunion.io/ip", "schedcore.dev/pool"),
    *("id", "overcommit", "used", "type", "enabled", "online", "maintenance", "schedulerName"),
}
_OPTIONAL_WITHIN = {("containers", "resources"), ("spec", "status"), ("race", "replicas"), ("nodes", "pods")}
_KEPT_EMPTY = ("deschedule", "controllers", "spec", "members", "networks", "storages", "reservedIPs")
"""Their absence would mean something else: a default, or no change to what an earlier step wrote."""


def _walk(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    for step, child in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        yield (*path, step), child
        yield from _walk(child, (*path, step))


def without(history: Obj, paths: Collection[Path]) -> Obj:
    """A copy that lacks these parts, and those that are left with nothing to say."""
    gone = set(paths)

    def copy(value: Any, path: Path) -> Any:
        if isinstance(value, list):
            return [copy(item, (*path, index)) for index, item in enumerate(value) if (*path, index) not in gone]
        if not isinstance(value, dict):
            return value
        kept = {key: copy(item, (*path, key)) for key, item in value.items() if (*path, key) not in gone}
        return {
            key: item
            for key, item in kept.items()
            if item not in ([], {}) or key in _KEPT_EMPTY or path == ("members",)
        }

    smaller: Obj = copy(history, ())
    for step in smaller.get("steps", ()):
        if "pods" not in step.get("race", {}):
            step.pop("race", None)
    smaller["steps"] = [step for step in smaller.get("steps", ()) if step.keys() - {"in"}]
    # The invariants are checked after the setting up too, but a scenario has to have a step.
    smaller["steps"] = smaller["steps"] or [{"age": "0s"}]
    if "faults" in smaller.get("features", ()) and not any(
        each.get("during") in WRITE_FAULTS for each in smaller["steps"]
    ):
        smaller["features"].remove("faults")  # So that it runs on every target.
    return smaller


def objects(history: Obj) -> dict[Path, Obj]:
    """Every manifest, and for a node of `nodes` enough to name it."""
    found = {}
    for path, value in _walk(history):
        if len(path) > 2 and isinstance(path[-1], int) and path[-2] in _OBJECTS and "spec" not in path:
            node = {"kind": "Node", "metadata": value if isinstance(value, dict) else {"name": value}}
            found[path] = node if path[-2] == "nodes" else value
    return found


def size(history: Obj) -> tuple[int, int]:
    """How many objects and steps it has."""
    distinct = {(_member(history, path), each["kind"], name_of(each)) for path, each in objects(history).items()}
    return len(distinct), len(history["steps"])


def _member(history: Obj, path: Path) -> object:
    if path[0] == "members":
        return path[1]
    return history["steps"][path[1]].get("in") if path[0] == "steps" else None


def _words(value: object) -> set[str]:
    return set(re.findall(r"[a-z]+-[a-z0-9]+", json.dumps(value)))


def guesses(history: Obj, failure: Failure) -> Iterator[Obj]:
    """Most faults involve only what their message names. A right guess saves dozens of runs."""
    named, everything, last = _words(failure.found), objects(history), len(history["steps"]) - 1
    asked = [path for path, each in everything.items() if "verdicts" in path]
    idle = [path for path in asked if path[1] != last or name_of(everything[path]) not in named]
    related = set(named)
    for _ in range(3):  # A node leads to its host's networks, and a pod to its claims.
        related |= _words([each for each in everything.values() if name_of(each) in related])
    unrelated = [p for p, each in everything.items() if name_of(each) not in related and each["kind"] != "StorageClass"]
    elsewhere = [p for p, each in everything.items() if each["kind"] in ("Node", "Host") and name_of(each) not in named]
    calm = [("steps", index, "during") for index in range(last + 1)]
    # The invariant about waiting stays, since it has the pods placed before the next step.
    needed = BY_SENTENCE.get(failure.expected), "no-needless-wait"
    spare = [("invariants", index) for index, each in enumerate(history["invariants"]) if each not in needed]
    idle += spare if len(spare) < len(history["invariants"]) else []
    for paths in ([*unrelated, *calm], unrelated, [*elsewhere, *calm], calm, []):
        yield without(history, [*paths, *idle])


def _steps(history: Obj) -> list[list[Path]]:
    return [[("steps", index)] for index in range(len(history["steps"]))]


def _names(history: Obj) -> list[list[Path]]:
    """A node goes with its host, and a pod with its deletion and the mentions of a claim with the claim."""
    groups: dict[str, list[Path]] = {}
    for path, each in objects(history).items():
        groups.setdefault(name_of(each), []).append(path)
    for path, value in _walk(history):
        if path[-1] == "claimName" and value in groups:
            groups[value].append(path[:-2])
    return list(groups.values())


def _members(history: Obj) -> list[list[Path]]:
    def mentions(member: str) -> Iterator[Path]:
        for path, value in _walk(history):
            if value == member:
                yield path[:-1] if path[-1] in ("in", "name") else path

    return [[("members", member), *mentions(member)] for member in history.get("members", ())]


def _details(history: Obj) -> list[list[Path]]:
    def is_optional(path: Path) -> bool:
        if isinstance(path[-1], int):
            return path[-2] in _ENTRIES
        within = next((step for step in reversed(path[:-1]) if isinstance(step, str)), "")
        is_selected = path[-1] == "labels" and "template" in path
        return (path[-1] in _OPTIONAL and not is_selected) or (within, path[-1]) in _OPTIONAL_WITHIN

    return [[path] for path, _ in _walk(history) if is_optional(path)]


def _single_objects(history: Obj) -> list[list[Path]]:
    return [[path] for path in objects(history)]


PARTS: Sequence[Callable[[Obj], list[list[Path]]]] = (_steps, _members, _names, _single_objects, _details)
"""Each gives the parts of a history that might go. A part is the paths that go together."""


def simplifications(history: Obj) -> Iterator[Obj]:
    """Changes that remove nothing, but make a step fewer or plainer."""
    steps = history["steps"]
    for index, step in enumerate(steps):
        earlier, later = steps[:index], steps[index + 1 :]
        if "burst" in step:
            plain = {"apply" if key == "burst" else key: value for key, value in step.items()}
            yield history | {"steps": [*earlier, plain, *later]}
        if step.keys() != {"apply"} or not later:
            continue
        if not earlier:
            cluster = history.get("cluster", {})
            manifests = _merged([*cluster.get("manifests", ()), *step["apply"]])
            yield {key: value for key, value in history.items() if key != "steps"} | {
                "cluster": cluster | {"manifests": manifests},
                "steps": later,
            }
        if later[0].keys() == {"expect"}:
            yield history | {"steps": [*earlier, step | later[0], *later[1:]]}
        elif "apply" in later[0] and not later[0].keys() & {"in", "during"}:
            joined = later[0] | {"apply": step["apply"] + later[0]["apply"]}
            yield history | {"steps": [*earlier, joined, *later[1:]]}


def _merged(manifests: list[Obj]) -> list[Obj]:
    """A history writes a host or a network whole, so only its last form is needed."""
    return list(
        {
            (each["kind"], name_of(each)) if each["kind"] in ("Host", "Network") else number: each
            for number, each in enumerate(manifests)
        }.values()
    )
