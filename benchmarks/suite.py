"""The golden scenarios, as `conformance run` times them."""

import asyncio
import sys
from collections.abc import AsyncIterator

from benchmarks.figures import Figure
from conformance.reports import record
from fakecluster.real.workspace import Workspace


async def suite(scale: float) -> AsyncIterator[Figure]:
    shard = f"1/{round(1 / scale)}"
    local = await _seconds("--target=local", shard)
    yield Figure("The golden suite, beside `--target local`", await _seconds("--target=fake", shard), local, 20)
    yield Figure("The same with `--sockets`", await _seconds("--sockets", shard), local)


async def _seconds(option: str, shard: str) -> float:
    with Workspace() as workspace:
        report, main = workspace.folder / "report.json", "from conformance.cli import main; main()"
        command = sys.executable, "-c", main, "run", option, f"--shard={shard}", f"--json={report}"
        process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        output, _ = await process.communicate()
        if process.returncode:
            raise RuntimeError(output.decode())
        return record.read(report)[0].seconds
