"""The servers that are compared, each in processes of its own. All but kmock speak TLS."""

import asyncio
import ssl
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

from fakecluster.real.plane import control_plane
from fakecluster.real.workspace import Workspace
from schedcore.kube.client import HttpApi
from schedcore.kube.endpoint import Endpoint

_Item = TypeVar("_Item")
_CLIENTS = 8
_ROOT = Path(__file__).parents[1]


class Server(NamedTuple):
    api: HttpApi
    processes: Sequence[psutil.Process]
    start_seconds: float


@asynccontextmanager
async def program(*arguments: str) -> AsyncIterator[tuple[psutil.Process, str]]:
    """A Python module that is running, and the first line that it printed."""
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", *arguments, stdout=asyncio.subprocess.PIPE, cwd=_ROOT
    )
    try:
        assert process.stdout
        line = await process.stdout.readline()
        if not line:
            raise RuntimeError(f"{arguments[0]} did not start")
        yield psutil.Process(process.pid), line.decode().strip()
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


@asynccontextmanager
async def _with_kubeconfig(*command: str) -> AsyncIterator[Server]:
    with Workspace() as workspace:
        kubeconfig, started = workspace.folder / "kubeconfig", time.perf_counter()
        async with program(*command, "--kubeconfig", str(kubeconfig)) as (process, _):
            seconds = time.perf_counter() - started
            async with HttpApi(Endpoint.from_kubeconfig(kubeconfig)) as api:
                yield Server(api, [process], seconds)


def ours(controllers: str) -> AbstractAsyncContextManager[Server]:
    return _with_kubeconfig("fakecluster", "serve", f"--controllers={controllers}")


def bare() -> AbstractAsyncContextManager[Server]:
    return _with_kubeconfig("benchmarks.bare_server")


@asynccontextmanager
async def reference(*, scheduler: bool) -> AsyncIterator[Server]:
    """The real control plane. The start time leaves out the scheduler, whose rate limit is 1000 requests a second."""
    before, started = set(psutil.Process().children()), time.perf_counter()
    async with control_plane(controllers=False) as plane:
        seconds = time.perf_counter() - started
        if scheduler:
            plane.start_scheduler()
        children = set(psutil.Process().children()) - before
        yield Server(plane.api, [each for each in children if each.name().startswith(("etcd", "kube-"))], seconds)


@asynccontextmanager
async def kmock() -> AsyncIterator[Server]:
    started = time.perf_counter()
    async with program("benchmarks.kmock_server") as (process, url):
        seconds = time.perf_counter() - started
        async with HttpApi(Endpoint(url, ssl.create_default_context(), lambda: None)) as api:
            yield Server(api, [process], seconds)


async def each_of(items: Iterable[_Item], work: Callable[[_Item], Awaitable[object]]) -> None:
    """Do the work for all items, as a few clients would that each have one request under way."""
    waiting = iter(items)

    async def client() -> None:
        for item in waiting:
            await work(item)

    await asyncio.gather(*(client() for _ in range(_CLIENTS)))
