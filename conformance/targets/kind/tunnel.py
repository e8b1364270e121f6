"""Brings connections from a node's loopback to ours, through `docker exec`.

So the scheduler needs no route to this machine, which it lacks on Docker Desktop or behind a firewall, and nothing
here listens beyond loopback. The far end is in Perl, the one language that every Debian-based node image has.
"""

import asyncio
import struct
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from schedcore.errors import InputError
from schedcore.process.serving import LOOPBACK

_FAR_END = Path(__file__).with_name("tunnel.pl")
_HEADER = struct.Struct("!II")


@asynccontextmanager
async def tunnel(prefix: Sequence[str], far_port: int, near_port: Callable[[], int]) -> AsyncIterator[None]:
    """`prefix` runs a command on the far side. That end stops when its input does, even if we are killed."""
    pipe = asyncio.subprocess.PIPE
    command = (*prefix, "perl", "-e", _FAR_END.read_text(encoding="ascii"), str(far_port))
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )
    assert process.stdin
    assert process.stdout
    try:
        await process.stdout.readexactly(_HEADER.size)
    except asyncio.IncompleteReadError:
        _, complaint = await process.communicate()
        raise InputError(f"cannot listen in the node, with perl: {complaint.decode(errors='replace')}") from None
    carrying = asyncio.create_task(_carry(process.stdout, process.stdin, near_port))
    try:
        yield
    finally:
        carrying.cancel()
        await asyncio.gather(carrying, return_exceptions=True)
        process.stdin.close()
        await process.communicate()


async def _carry(frames: asyncio.StreamReader, back: asyncio.StreamWriter, port: Callable[[], int]) -> None:
    near: dict[int, asyncio.StreamWriter] = {}

    async def reply(number: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(ConnectionError):
                while data := await reader.read(2**16):
                    back.write(_HEADER.pack(number, len(data)) + data)
            back.write(_HEADER.pack(number, 0))
        finally:
            del near[number]
            writer.close()

    async with asyncio.TaskGroup() as replies:
        while True:
            number, length = _HEADER.unpack(await frames.readexactly(_HEADER.size))
            data = await frames.readexactly(length)
            if data and number not in near:
                try:
                    reader, near[number] = await asyncio.open_connection(LOOPBACK, port())
                except OSError:
                    back.write(_HEADER.pack(number, 0))
                    continue
                replies.create_task(reply(number, reader, near[number]))
            if data:
                near[number].write(data)
            elif number in near:
                near[number].close()
