"""The `exec` and `attach` subresources. As `k8s.io/kubelet/pkg/cri/streaming/remotecommand`."""

import shlex
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import msgspec

from fakecluster import errors
from fakecluster.apiserver.endpoints.streaming import containers, upgrades
from fakecluster.apiserver.endpoints.streaming.channels import V4, V4_BASE64, V5, Channels, SpdyChannels
from fakecluster.apiserver.endpoints.streaming.process import STDERR, STDIN, STDOUT, Process
from fakecluster.apiserver.endpoints.subresources import logs
from fakecluster.apiserver.handler import Result, Upgrade, WebSocket
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.apiserver.storage.store import Store
from fakecluster.kubelet.answers import Answers, Function
from fakecluster.kubelet.container import KILLED
from schedcore.model.objects import Obj, key_of

_STATUS, _RESIZE = 3, 4
_WITH_STATUS = (V5, V4, V4_BASE64)
"""The older protocols send only the text of a failure."""
_PROTOCOLS = (*_WITH_STATUS, "channel.k8s.io", "base64.channel.k8s.io", "")
_STREAMS = {STDIN: "stdin", STDOUT: "stdout", STDERR: "stderr"}
_Channels: TypeAlias = Channels | SpdyChannels


async def connect(answers: Answers, registry: Registry, request: RoutedRequest) -> Result:
    raw, is_exec = request.raw, request.subresource == "exec"
    options: Obj = {name: raw.flag(name) for name in (*_STREAMS.values(), "tty")}
    options["container"] = request.query.get("container", "")
    options["command"] = [value for name, value in request.query.items() if name == "command" and is_exec]
    pod = await upgrades.admitted_pod(registry, request, options)
    container = containers.chosen(pod, options["container"])
    upgrades.check_reachable(registry, request, pod)
    function = answers.find("exec" if is_exec else "attach", pod, [container])
    session = _Session(registry.store, pod, container["name"], options, is_exec, function)
    # The API server itself speaks version 5, and calls the kubelet only after the handshake.
    is_translated = upgrades.is_websocket(raw) and V5 in upgrades.offered_protocols(raw)
    if refusal := session.refusal():
        if not is_translated:
            return upgrades.kubelet_refusal(*refusal)
        session.failure = f"unable to upgrade connection: {refusal[1]}"
    elif is_exec and function is None:
        session.failure = _unanswered(pod, container["name"], options["command"])
        # The official client hides a failure that follows the handshake, and kr8s the text of a refused handshake.
        if not raw.agent.startswith("kr8s"):
            raise errors.bad_request(session.failure)
    if upgrades.asks_for_spdy(raw, V4):
        return Upgrade(V4, session.serve_spdy, is_spdy=True)
    protocol = V5 if is_translated else upgrades.negotiate(raw, _PROTOCOLS)
    return Upgrade(protocol, partial(session.serve, protocol))


def _unanswered(pod: Obj, container: str, command: list[str]) -> str:
    namespace, name = key_of(pod)
    return (
        f"fakecluster runs no container, and nothing answers `{shlex.join(command)}` in container {container} of pod "
        f"{namespace}/{name}. Answer it with cluster.kubelet.pod({name!r}, {namespace!r}).on_exec(function), or for "
        "many pods with cluster.kubelet.pods(selector).on_exec(function)"
    )


@dataclass
class _Session:
    store: Store
    pod: Obj
    container: str
    options: Obj
    is_exec: bool
    function: Function | None
    failure: str = ""
    """If set, it is all that the client is told."""

    def refusal(self) -> tuple[int, str] | None:
        """The kubelet's code and text."""
        if not any(map(self.options.get, _STREAMS.values())):
            return 400, "you must specify at least 1 of stdin, stdout, stderr"
        if containers.run_of(self.pod, self.container) is not None:
            return None
        if self.is_exec:
            return 500, f'container not found ("{self.container}")'
        namespace, name = key_of(self.pod)
        return 500, f"container {self.container} not found in pod {name}_{namespace}"

    async def serve(self, protocol: str, socket: WebSocket) -> None:
        channels = Channels(socket, protocol)
        await channels.send(next(filter(self._wants, (STDOUT, STDERR)), _STATUS), b"")  # It says that all is set up.
        await self._answer(protocol, channels)

    async def serve_spdy(self, socket: WebSocket) -> None:
        channels = SpdyChannels(socket)
        wanted = {name: channel for channel, name in _STREAMS.items() if self._wants(channel)}
        if await channels.accept(wanted | {"error": _STATUS} | ({"resize": _RESIZE} if self.options["tty"] else {})):
            await self._answer(V4, channels)
            await channels.finish()
            while await socket.receive():  # To close with unread input would reset the connection, and lose output.
                pass

    async def _answer(self, protocol: str, channels: _Channels) -> None:
        outcome = self.failure or await self._run(channels)
        if outcome is None:
            return
        status = self._status(outcome, protocol)
        if protocol in _WITH_STATUS:
            await channels.send(_STATUS, msgspec.json.encode({"metadata": {}, **status}))
        elif "message" in status:
            await channels.send(_STATUS, status["message"].encode())

    async def _run(self, channels: _Channels) -> int | str | None:
        """The exit code, or why there is none. None if the client has left."""
        send = partial(self._send, channels)
        if self.function is None:
            return await upgrades.first_of(self._follow_log(send), self._receive(channels, None))
        with Process(self.function, self.options["command"], self.pod, self.container, self.options["tty"]) as process:
            if not self._wants(STDIN):
                await process.feed(None)
            return await upgrades.first_of(process.wait(send), self._until_killed(), self._receive(channels, process))

    async def _receive(self, channels: _Channels, process: Process | None) -> None:
        async for channel, data in channels.messages():
            if process and channel == STDIN:
                await process.feed(data)

    async def _send(self, channels: _Channels, channel: int, data: bytes) -> None:
        if self._wants(channel):
            await channels.send(channel, data.replace(b"\n", b"\r\n") if self.options["tty"] else data)

    async def _follow_log(self, send: Callable[[int, bytes], Awaitable[None]]) -> int:
        async with aclosing(logs.additions(self.store, self.pod, self.container)) as additions:
            async for text in additions:
                await send(STDOUT, text)
        return 0

    async def _until_killed(self) -> int:
        run = containers.run_of(self.pod, self.container)
        await containers.wait_while(self.store, self.pod, lambda pod: containers.run_of(pod, self.container) == run)
        return KILLED

    def _wants(self, channel: int) -> bool:
        return bool(self.options[_STREAMS[channel]]) and not (channel == STDERR and self.options["tty"])

    def _status(self, outcome: int | str, protocol: str) -> Obj:
        if isinstance(outcome, str):
            message, details = f"Internal error occurred: {outcome}", {"causes": [{"message": outcome}]}
            return {"status": "Failure", "message": message, "reason": "InternalError", "details": details, "code": 500}
        if outcome == 0 or not self.is_exec:
            return {"status": "Success"}
        command = " ".join(self.options["command"])
        cause = "command terminated with" if protocol == V5 else f"error executing command [{command}],"
        return {
            "status": "Failure",
            "message": f"command terminated with non-zero exit code: {cause} exit code {outcome}",
            "reason": "NonZeroExitCode",
            "details": {"causes": [{"reason": "ExitCode", "message": str(outcome)}]},
        }
