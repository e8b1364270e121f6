"""The annotations that tell the kubelet how a pod's containers behave."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import msgspec

from fakecluster.kubelet.references import KINDS
from schedcore.model.objects import Key, Obj, annotations_of, controller_of, dig, key_of, labels_of
from schedcore.model.pods import containers_in
from schedcore.model.resources import JOBS
from schedcore.model.selectors import Requirement, matches_all
from schedcore.model.times import seconds_of

PREFIX = "fakecluster.dev/"
DOWN, DOWN_SINCE, RULES = f"{PREFIX}down", f"{PREFIX}down-since", f"{PREFIX}rules"
OVERLOOK = f"{PREFIX}overlook"
HELM_HOOK = "helm.sh/hook"
RULES_NAMESPACE = Key("", "kube-system")
"""The namespace that carries the rules, so that they are part of the cluster's state."""


def _duration(text: str) -> float:
    return math.inf if text == "never" else seconds_of(text)


def _exit_code(text: str) -> int:
    if not re.fullmatch("[0-9]{1,3}", text) or int(text) > 255:
        raise ValueError(f"{text!r} is not an exit code from 0 to 255")
    return int(text)


def _never(text: str) -> bool:
    if text != "never":
        raise ValueError(f"{text!r} is not 'never'")
    return True


def patterns_in(text: str) -> tuple[str, ...]:
    """The names, each perhaps with its kind, in the value of an `overlook` annotation. Raises ValueError."""
    patterns = tuple(filter(None, map(str.strip, text.lower().split(","))))
    for pattern in patterns:
        if "/" in pattern and pattern.partition("/")[0] not in KINDS:
            raise ValueError(f"{pattern!r} is not NAME or KIND/NAME, where the kind is one of {', '.join(KINDS)}")
    return patterns


SETTINGS: dict[str, Callable[[str], Any]] = {
    "start-after": _duration,
    "ready-after": _duration,
    "stop-after": _duration,
    "exit-after": _duration,
    "exit-code": _exit_code,
    "exit-reason": str,
    "restart": _never,
    "pull-error": str,
    "log": str,
    "overlook": patterns_in,
}
"""For each setting, the function that parses its value or raises ValueError."""
_FOR_INIT_CONTAINERS_TOO = ("pull-error", "log", "overlook")


@dataclass(frozen=True, slots=True)
class Behaviour:
    """How one container behaves. The durations are seconds, and may be infinite."""

    start_after: float
    ready_after: float
    stop_after: float
    exit_after: float
    exit_code: int
    exit_reason: str
    is_final: bool
    """Whether it stays down after its exit, whatever the restart policy."""
    pull_error: str
    log: str
    overlooked: tuple[str, ...]
    """Patterns for the Secrets, ConfigMaps and claims that it does not wait for."""


class Rule(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Annotations that count for the containers of all matching pods, present and future."""

    annotations: dict[str, str]
    labels: tuple[Requirement, ...] = ()
    image: str = "*"
    namespace: str = ""

    def covers(self, pod: Obj, container: Obj) -> bool:
        is_here = self.namespace in ("", key_of(pod).namespace)
        return is_here and matches_all(self.labels, labels_of(pod)) and fnmatchcase(container["image"], self.image)


@lru_cache(maxsize=16)
def read_rules(text: str) -> tuple[Rule, ...]:
    """The rules, oldest first. Raises ValueError."""
    return msgspec.json.decode(text or "[]", type=tuple[Rule, ...])


def setting_of(annotation: str) -> tuple[str, str]:
    """The setting and the container that an annotation names. Both are empty if it is not one of ours."""
    name, _, container = annotation.removeprefix(PREFIX).partition(".")
    return (name, container) if annotation.startswith(PREFIX) else ("", "")


class PodSettings:
    """The settings for one pod. Its own annotations win over the latest rule, and rules over its node's.

    What is overlooked adds up instead, and the pod's namespace can add to it.
    """

    def __init__(self, pod: Obj, node: Obj, rules: str, overlooked_in_namespace: str) -> None:
        self._pod, self._node = pod, node
        self._of_namespace = {OVERLOOK: overlooked_in_namespace} if overlooked_in_namespace else {}
        self.problems = dict.fromkeys(self._misspelt())
        """A message for each setting that could not be read. Such a setting is ignored."""
        try:
            self._rules = read_rules(rules)
        except ValueError as error:
            self._rules = ()
            self.problems[f"{RULES} of the namespace {RULES_NAMESPACE.name}: {error}"] = None

    def _misspelt(self) -> Iterator[str]:
        for annotation in annotations_of(self._pod):
            name, container = setting_of(annotation)
            if name and name not in SETTINGS:
                yield f"{annotation}: there is no such setting; choose from {', '.join(SETTINGS)}"
            elif container and container not in (each["name"] for each in containers_in(self._pod["spec"])):
                yield f"{annotation}: the pod has no container {container!r}"

    def of(self, container: Obj) -> Behaviour:
        is_app = container in self._pod["spec"]["containers"]
        given = self._settings_of(container, is_app)
        is_plain_init = (
            container in self._pod["spec"].get("initContainers", ()) and container.get("restartPolicy") != "Always"
        )
        completes = is_plain_init or (is_app and _is_task(self._pod))
        code = given.get("exit-code", 0)
        return Behaviour(
            start_after=given.get("start-after", 0),
            ready_after=given.get("ready-after", 0),
            stop_after=given.get("stop-after", 0),
            exit_after=given.get("exit-after", 0 if completes or "exit-code" in given else math.inf),
            exit_code=code,
            exit_reason=given.get("exit-reason", "Error" if code else "Completed"),
            is_final=given.get("restart", False),
            pull_error=given.get("pull-error", ""),
            log=given.get("log", ""),
            overlooked=given.get("overlook", ()),
        )

    def _settings_of(self, container: Obj, is_app: bool) -> dict[str, Any]:
        ruled = (rule.annotations for rule in self._rules if rule.covers(self._pod, container))
        texts: dict[str, tuple[str, str]] = {}
        for layer in (self._of_namespace, annotations_of(self._node), *ruled, annotations_of(self._pod)):
            for annotation in sorted(layer):  # The form that names a container sorts after the plain one.
                name, target = setting_of(annotation)
                is_general = not target and (is_app or name in _FOR_INIT_CONTAINERS_TOO)
                if name in SETTINGS and (is_general or target == container["name"]):
                    earlier = f"{texts[name][1]}," if name == "overlook" and name in texts else ""
                    texts[name] = annotation, earlier + layer[annotation]
        given: dict[str, Any] = {}
        for name, (annotation, text) in texts.items():
            try:
                given |= {name: SETTINGS[name](text)} if text else {}
            except ValueError as error:
                self.problems[f"{annotation}: {error}"] = None
        return given


def is_of_job(pod: Obj) -> bool:
    return bool(dig(controller_of(pod), "kind") == JOBS.kind)


def _is_task(pod: Obj) -> bool:
    """Whether the pod is meant to end. helm waits for the end of a pod that is a hook or a test."""
    return is_of_job(pod) or (HELM_HOOK in annotations_of(pod) and pod["spec"]["restartPolicy"] != "Always")
