"""Somebody's program, as a process or in a container."""

import asyncio
import os
import re
import secrets
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

from conformance.docker import is_desktop
from conformance.subjects.subject import Program
from fakecluster.cluster.environment import environment
from fakecluster.real.workspace import Workspace
from fakecluster.runtime.credentials import reached_at
from schedcore.errors import InputError
from schedcore.files.atomic import write_file

_LINES = 40
_KUBECONFIG_INSIDE = "/etc/conformance/kubeconfig"


def filled(command: Sequence[str], values: Mapping[str, object]) -> list[str]:
    """With each `{name}` replaced. No shell sees the result, and other braces stay."""
    return [re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), word) for word in command]


@dataclass
class _Process:
    title: str
    workspace: Workspace
    name: str

    def exit_code(self) -> int | None:
        return self.workspace.exit_code(self.name)

    def output(self) -> str:
        return self.workspace.log_tail(self.name, _LINES)


@contextmanager
def process(
    workspace: Workspace, title: str, command: Sequence[str], kubeconfig: bytes, **values: object
) -> Iterator[Program]:
    """Raises InputError if it cannot be started at all."""
    name = secrets.token_hex(4)
    path = workspace.folder / f"{name}.kubeconfig"
    write_file(path, kubeconfig, private=True)
    variables = environment(str(path), os.environ) | {"PYTHONUNBUFFERED": "1"}
    variables |= {"PORT": str(values["port"])} if "port" in values else {}
    workspace.spawn(name, filled(command, {"kubeconfig": path, **values}), variables)
    try:
        yield _Process(title, workspace, name)
    finally:
        workspace.stop(name)


@dataclass
class _Container:
    title: str
    container: Any

    def exit_code(self) -> int | None:
        self.container.reload()
        state = self.container.attrs["State"]
        return None if state["Running"] else int(state["ExitCode"])

    def output(self) -> str:
        return bytes(self.container.logs(tail=_LINES))[-_LINES * 1000 :].decode(errors="replace").rstrip("\n")


@asynccontextmanager
async def container(
    workspace: Workspace, title: str, image: str, arguments: Sequence[str], kubeconfig: bytes, port: int
) -> AsyncIterator[tuple[Program, int]]:
    """Gives the port on which it can be reached from here. Raises InputError.

    Our clusters listen on loopback, so it shares this machine's network. Under Docker Desktop, whose containers run in
    a virtual machine, it reaches loopback by a name instead, and its port is published.
    """
    from docker.errors import DockerException
    from testcontainers.core.container import DockerContainer

    from fakecluster.testing.container import publish

    try:
        name = f"conformance-{secrets.token_hex(4)}"
        box = DockerContainer(image, name=name).with_envs(KUBECONFIG=_KUBECONFIG_INSIDE, PORT=str(port))
        box.with_command(filled(arguments, {"kubeconfig": _KUBECONFIG_INSIDE, "port": port}))
        if is_apart := is_desktop():
            kubeconfig = reached_at(kubeconfig, "host.docker.internal")
            publish(box, port)
        else:
            box.with_kwargs(network_mode="host")
        box.with_copy_into_container(kubeconfig, _KUBECONFIG_INSIDE)
        workspace.if_killed(["docker", "rm", "--force", "--volumes", name])
        try:
            await asyncio.to_thread(box.start)
            yield _Container(title, box.get_wrapped_container()), box.get_exposed_port(port) if is_apart else port
        finally:
            await asyncio.to_thread(box.stop)
    except DockerException as error:
        raise InputError(f"cannot run the image {image}: {getattr(error, 'explanation', error)}") from None
