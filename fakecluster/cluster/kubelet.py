"""`cluster.kubelet`: writes the annotations that the simulated kubelet follows, and takes answers for containers."""

from collections.abc import Awaitable, Callable, Iterable
from datetime import timedelta
from typing import Self, TypeAlias

import msgspec

from fakecluster.kubelet.annotations import (
    DOWN,
    OVERLOOK,
    PREFIX,
    RULES,
    RULES_NAMESPACE,
    SETTINGS,
    Rule,
    read_rules,
    setting_of,
)
from fakecluster.kubelet.answers import Answer, Function, Subject
from schedcore.kube.api import Api
from schedcore.model.objects import Key, Obj, annotations_of, key_of
from schedcore.model.pods import containers_in
from schedcore.model.resources import NAMESPACES, NODES, PODS, Resource
from schedcore.model.selectors import Requirement

Duration: TypeAlias = str | float | timedelta
_Request: TypeAlias = Callable[[Callable[[Api], Awaitable[None]]], None]
"""Runs some requests against the cluster, and waits for them."""


class Pods:
    """Some pods, or one of their containers. Each method returns them again, so that calls can be chained."""

    def __init__(
        self, write: Callable[[dict[str, str]], None], answer: Callable[[Subject, object], None], container: str
    ) -> None:
        self._write = write
        self._answer = answer
        self._suffix = f".{container}" if container else ""

    def slow(
        self, *, start: Duration | None = None, ready: Duration | None = None, stop: Duration | None = None
    ) -> Self:
        """Take this long to start, to turn ready once started, or to stop once deleted. Each may be `"never"`."""
        given = {"start-after": start, "ready-after": ready, "stop-after": stop}
        if all(duration is None for duration in given.values()):
            raise TypeError("slow() needs start, ready or stop")
        return self._set({name: _text(duration) for name, duration in given.items() if duration is not None})

    def unready(self) -> Self:
        """Run, but fail the readiness check."""
        return self.slow(ready="never")

    def crash_loop(self, exit_code: int = 1, *, after: Duration = 0, reason: str = "") -> Self:
        """Exit this long after each start. The pod's restart policy decides what follows."""
        return self._exit(str(exit_code), after, reason, restart="")

    def fail(self, exit_code: int = 1, *, after: Duration = 0, reason: str = "") -> Self:
        """Exit this long after the start and stay down, whatever the restart policy, so that the pod is Failed."""
        if exit_code == 0:
            raise ValueError("a failure needs an exit code other than 0; use complete()")
        return self._exit(str(exit_code), after, reason, restart="never")

    def complete(self, *, after: Duration = 0) -> Self:
        """Like `fail`, with exit code 0: the pod has Succeeded."""
        return self._exit("0", after, "", restart="never")

    def keep_running(self) -> Self:
        """Do not exit, as a Job's pod otherwise does at once."""
        return self._exit("", "never", "", restart="")

    def fail_pull(self, message: str = "not found") -> Self:
        """Fail to pull the image at the next start."""
        return self._set({"pull-error": message})

    def log(self, text: str) -> Self:
        """Have this as the log."""
        return self._set({"log": text})

    def overlook(self, *names: str) -> Self:
        """Start without these Secrets, ConfigMaps or claims, such as `tls`, `secret/tls` or `web-*`; or without any."""
        if not all(name and isinstance(name, str) for name in names):
            raise TypeError(f"overlook() takes each name as an argument of its own, and not {names!r}")
        return self._set({"overlook": ",".join(names) or "*"})

    def on_exec(self, function: Function) -> Self:
        """Answer each exec with this function, which is given an `Exec` and runs in a thread of its own.

        It returns the output, an exit code, both as a pair, or a CompletedProcess. It may also write to the streams.
        """
        return self._run("exec", function)

    def on_attach(self, function: Function) -> Self:
        """Like `on_exec`, for attach. Without it, a client that attaches sees what is added to the log."""
        return self._run("attach", function)

    def forward_port(self, port: int, *, to: int) -> Self:
        """Lead what is forwarded to this port of the pods to a port of 127.0.0.1."""
        for each in (port, to):
            if not isinstance(each, int) or not 0 < each < 2**16:
                raise ValueError(f"{each!r} is not a port from 1 to 65535")
        self._answer(port, to)
        return self

    def recover(self) -> Self:
        """Behave as usual again. The log stays, and so does what is overlooked, answered or forwarded."""
        return self._set({name: "" for name in SETTINGS if name not in ("log", "overlook")})

    def _run(self, subject: Subject, function: Function) -> Self:
        if not callable(function):
            raise TypeError(f"on_{subject}() takes a function, such as `lambda call: {function!r}`")
        self._answer(subject, function)
        return self

    def _exit(self, code: str, after: Duration, reason: str, restart: str) -> Self:
        return self._set({"exit-code": code, "exit-after": _text(after), "exit-reason": reason, "restart": restart})

    def _set(self, settings: dict[str, str]) -> Self:
        for name, text in settings.items():
            if not isinstance(text, str):
                raise TypeError(f"{name} must be text, not {type(text).__name__}")
            if text:
                SETTINGS[name](text)
        self._write({f"{PREFIX}{name}{self._suffix}": text for name, text in settings.items()})
        return self


class Kubelet:
    """Tells pods how to behave, and takes nodes down and up. Call `settle` or advance the clock to see the effect."""

    def __init__(
        self,
        request: _Request,
        parse_selector: Callable[[str], Iterable[Requirement]],
        add_answer: Callable[[Answer], None],
    ) -> None:
        self._add_answer = add_answer
        self._request = request
        self._parse_selector = parse_selector

    def pod(self, name: str, namespace: str = "default", *, container: str = "") -> Pods:
        """One pod that exists. The methods raise LookupError if it does not."""

        key = Key(namespace, name)

        async def annotate(api: Api, annotations: dict[str, str]) -> None:
            pod = await _existing(api, PODS, key)
            if container and container not in (each["name"] for each in containers_in(pod["spec"])):
                raise LookupError(f"Pod {key_of(pod)} has no container {container!r}")
            if annotations:
                await _annotate(api, PODS, pod, _overruled(pod, annotations) | _added_up(pod, annotations))

        def write(annotations: dict[str, str]) -> None:
            self._request(lambda api: annotate(api, annotations))

        def answer(subject: Subject, value: object) -> None:
            write({})  # It checks that the pod and the container exist.
            self._add_answer(Answer(subject, lambda pod, _: key_of(pod) == key, container, value))

        return Pods(write, answer, container)

    def pods(self, labels: str = "", *, image: str = "*", namespace: str = "", container: str = "") -> Pods:
        """All present and future pods that match a selector such as `app=web`, and an image such as `web:2*`."""
        if not isinstance(labels, str):
            raise TypeError(f'pods() takes a selector such as "app=web", not {labels!r}')
        requirements = tuple(self._parse_selector(labels))

        def write(annotations: dict[str, str]) -> None:
            self._request(lambda api: _add_rule(api, Rule(annotations, requirements, image, namespace)))

        def answer(subject: Subject, value: object) -> None:
            self._add_answer(Answer(subject, Rule({}, requirements, image, namespace).covers, container, value))

        return Pods(write, answer, container)

    def node_down(self, name: str) -> None:
        """Silence the node's kubelet. The control plane notices after 50 seconds."""
        self._set_down(name, "true")

    def node_up(self, name: str) -> None:
        self._set_down(name, None)

    def _set_down(self, name: str, value: str | None) -> None:
        async def annotate(api: Api) -> None:
            await _annotate(api, NODES, await _existing(api, NODES, Key("", name)), {DOWN: value})

        self._request(annotate)


async def _add_rule(api: Api, rule: Rule) -> None:
    """Add the rule, and remove the annotations of existing pods that would override it."""
    namespace = await api.get(NAMESPACES, RULES_NAMESPACE)
    rules = [each for each in read_rules(annotations_of(namespace).get(RULES, "")) if each != rule]
    await _annotate(api, NAMESPACES, namespace, {RULES: msgspec.json.encode([*rules, rule]).decode()})
    for pod in await api.list(PODS, rule.namespace):
        is_covered = any(rule.covers(pod, each) for each in containers_in(pod["spec"]))
        if is_covered and (stale := _overruled(pod, rule.annotations)):
            await _annotate(api, PODS, pod, stale)


def _overruled(pod: Obj, annotations: dict[str, str]) -> dict[str, str | None]:
    """A patch that removes the pod's annotations for the same settings and containers."""
    given = {setting_of(each) for each in annotations if not each.startswith(OVERLOOK)}
    return {each: None for each in annotations_of(pod) if given & {setting_of(each), (setting_of(each)[0], "")}}


def _added_up(pod: Obj, annotations: dict[str, str]) -> dict[str, str]:
    """What a pod is told to overlook is added to what it overlooks already."""
    earlier = {name: text for name, text in annotations_of(pod).items() if name.startswith(OVERLOOK)}
    return {name: f"{earlier[name]},{text}" if name in earlier else text for name, text in annotations.items()}


async def _existing(api: Api, resource: Resource, key: Key) -> Obj:
    obj = await api.find(resource, key) if key.name else None
    if obj is None:
        raise LookupError(f"{resource.kind} {key} not found")
    return obj


async def _annotate(api: Api, resource: Resource, obj: Obj, annotations: dict[str, str | None]) -> None:
    await api.patch(resource, key_of(obj), {"metadata": {"annotations": annotations}})


def _text(duration: Duration) -> str:
    if isinstance(duration, str):
        return duration
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    return f"{seconds:f}".rstrip("0").rstrip(".") + "s"
