"""The golden scenarios, as `conformance run` times them."""

import asyncio
import sys
from collections.abc import AsyncIterator

from benchmarks.figures import Figure
from conformance.reports import record
from fakecluster.real.workspace import Workspace

_MAIN_FAMILIES = ("network-ip", "pvc-sizing", "replica-eviction")


async def suite(scale: float) -> AsyncIterator[Figure]:
    local = await _seconds(scale, "--target=local")
    yield Figure("The golden suite, beside `--target local`", await _seconds(scale), local)
    yield Figure("The same with `--sockets`", await _seconds(scale, "--sockets"), local)


async def kind(scale: float) -> AsyncIterator[Figure]:
    """It needs Docker and kind, and the time includes that of making the clusters."""
    on_kind = await _seconds(scale, "--target=kind", *_MAIN_FAMILIES)
    yield Figure("The three main families, beside `--target kind`", await _seconds(scale, *_MAIN_FAMILIES), on_kind)


async def _seconds(scale: float, *arguments: str) -> float:
    shard = f"1/{round(1 / scale)}"
    with Workspace() as workspace:
        report, main = workspace.folder / "report.json", "from conformance.cli import main; main()"
        command = sys.executable, "-c", main, "run", *arguments, f"--shard={shard}", f"--json={report}"
        process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        output, _ = await process.communicate()
        if process.returncode:
            raise RuntimeError(output.decode())
        return record.read(report)[0].seconds
