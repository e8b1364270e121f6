"""Serves kmock's emulator, which stores objects without defaults, validation or TLS, and prints its URL."""

import asyncio

from kmock import KubernetesEmulator, Server

from schedcore.process.commands import forever


async def main() -> None:
    async with KubernetesEmulator() as emulator, Server(emulator) as server:
        print(str(server.url).rstrip("/"), flush=True)
        await forever()


if __name__ == "__main__":
    asyncio.run(main())
