"""A cluster's own port."""

import asyncio
from contextlib import AsyncExitStack

from fakecluster.apiserver.transports.http import HttpTransport
from fakecluster.runtime.credentials import Access, certificates
from schedcore.errors import InputError
from schedcore.process.serving import serve

_LAST_PORT = 65535


class Listener:
    """It opens when somebody first asks for the address. A test that uses the default cluster never does."""

    def __init__(self, http: HttpTransport, token: str, host: str, port: int) -> None:
        if not 0 <= port <= _LAST_PORT:
            raise InputError(f"a port is from 0 to {_LAST_PORT}, not {port}")
        self._http, self._token, self._host, self._port = http, token, host, port
        self._access: Access | None = None
        self._is_closed = False
        self._changing = asyncio.Lock()
        self._serving = AsyncExitStack()

    async def open(self) -> Access:
        """Raises InputError if the port is taken."""
        async with self._changing:
            if self._is_closed:
                raise RuntimeError("the cluster is closed")
            if self._access is None:
                serving = serve(self._http.handle, self._host, self._port, certificates().server)
                self._access = Access(await self._serving.enter_async_context(serving), self._token)
            return self._access

    async def aclose(self) -> None:
        async with self._changing:
            self._is_closed = True
            await self._serving.aclose()
