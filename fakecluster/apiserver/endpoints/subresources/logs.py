"""The `log` subresource. No container runs, so the text is what the pod's annotations say."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from fakecluster import errors
from fakecluster.apiserver.endpoints.streaming import containers, upgrades
from fakecluster.apiserver.handler import Result, TextStream, Upgrade, WebSocket
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.apiserver.storage.store import Store
from fakecluster.validation.field import Field
from schedcore.model import pods
from schedcore.model.objects import Obj, annotations_of, dig, name_of
from schedcore.model.times import timestamp

LOG_ANNOTATION = "fakecluster.dev/log"
_WAITING = {"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}


async def read(registry: Registry, request: RoutedRequest) -> Result:
    raw, pod = request.raw, registry.get(request).load()
    limits = Field({name: raw.number(name) for name in ("tailLines", "limitBytes")})
    limits["tailLines"].at_least(0)
    limits["limitBytes"].at_least(1, "must be greater than 0")
    if limits.causes:
        raise errors.invalid_kind("PodLogOptions", name_of(pod), limits.causes)
    container = containers.chosen(pod, request.query.get("container", ""))["name"]
    if not pods.node_of(pod):
        return Response(204, b"", request.warnings)
    status = _started(pod, container, raw.flag("previous"))
    if request.query.keys() & {"sinceSeconds", "sinceTime"}:
        request.warnings.append(not_modelled("the times of a log's lines", "this is all of the text"))

    def shown(lines: list[bytes], time: str) -> bytes:
        return b"".join(f"{time} ".encode() + line for line in lines) if raw.flag("timestamps") else b"".join(lines)

    lines, limit = _text(pod, container).splitlines(keepends=True), limits["limitBytes"].value
    if (tail := limits["tailLines"].value) is not None:
        lines = lines[max(len(lines) - tail, 0) :]
    present = shown(lines, dig(status, "state", "running", "startedAt") or pod["metadata"]["creationTimestamp"])[:limit]
    follows = raw.flag("follow") and not raw.flag("previous") and containers.run_of(pod, container) is not None

    async def chunks() -> AsyncGenerator[bytes]:
        yield present
        left = None if limit is None else limit - len(present)
        async with aclosing(additions(registry.store, pod, container)) as added:
            while follows and left != 0 and (text := await anext(added, None)):
                yield (chunk := shown(text.splitlines(keepends=True), timestamp(registry.now()))[:left])
                left = None if left is None else left - len(chunk)

    if upgrades.is_websocket(raw):
        return Upgrade(upgrades.negotiate(raw, ("binary.k8s.io", "")), partial(_send, chunks()))
    return TextStream(chunks(), request.warnings) if follows else Response(200, present, request.warnings, "text/plain")


async def additions(store: Store, pod: Obj, container: str) -> AsyncGenerator[bytes]:
    """What the container logs from this version of the pod on, until it ends.

    A new text that begins with the old one adds the rest. Any other is added whole.
    """
    known, run = _text(pod, container), containers.run_of(pod, container)
    async with aclosing(containers.versions(store, pod)) as versions:
        async for latest in versions:
            text = _text(latest, container) or known  # It is absent for a moment while a rule replaces it.
            if added := text.removeprefix(known):
                yield added
            known = text
            if containers.run_of(latest, container) != run:
                return


async def _send(chunks: AsyncGenerator[bytes], socket: WebSocket) -> None:
    async def send() -> None:
        await socket.send(b"")  # It says that all is set up.
        async with aclosing(chunks):
            async for chunk in chunks:
                await socket.send(chunk)

    async def receive() -> None:
        while await socket.receive() is not None:
            pass

    await upgrades.first_of(send(), receive())


def _text(pod: Obj, container: str) -> bytes:
    annotations = annotations_of(pod)
    return annotations.get(f"{LOG_ANNOTATION}.{container}", annotations.get(LOG_ANNOTATION, "")).encode()


def _started(pod: Obj, container: str, wants_previous: bool) -> Obj:
    """The status of a container that has a log. The refusals are the kubelet's."""
    status, subject = containers.status_of(pod, container), f'container "{container}" in pod "{name_of(pod)}"'
    if not status:
        raise errors.bad_request(f"{subject} is not available")
    has_run_before = dig(status, "lastState", "terminated")
    if wants_previous and not has_run_before:
        raise errors.bad_request(f"previous terminated {subject} not found")
    if "waiting" in status["state"] and not has_run_before:
        reason = status["state"]["waiting"].get("reason", "")
        raise errors.bad_request(f"{subject} is waiting to start: {_WAITING.get(reason, reason)}")
    return status
