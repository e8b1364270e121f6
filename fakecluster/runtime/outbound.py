"""Calls that leave the process, and who waits for them."""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import AbstractAsyncContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import aiohttp
from yarl import URL

from fakecluster.runtime.routes import Routes


@dataclass(slots=True)
class Caller:
    """A controller, with all the tasks that it starts."""

    calls_in_flight: int = 0


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def waiting() -> Iterator[None]:
    """Put it around each wait for something outside the process, so that the manager need not wait too."""
    caller = CALLER.get() or Caller()
    caller.calls_in_flight += 1
    try:
        yield
    finally:
        caller.calls_in_flight -= 1


class Outbound:
    """One cluster's connections to its webhooks. They are opened on first use."""

    def __init__(self, routes: Routes | None = None, is_trial: bool = False) -> None:
        self.routes = routes or Routes()
        self.is_trial = is_trial
        self.calls = 0
        """How many have been started, or in a trial left out."""
        self._session: aiohttp.ClientSession | None = None

    def post(
        self, url: URL, body: bytes, headers: Mapping[str, str], tls: ssl.SSLContext, server_name: str
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """It has no time-out, and follows no redirect. The server's certificate must be for `server_name`."""
        self.calls += 1
        # Calls that hang would use up any limit on connections, and stall the others.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session.post(
            url, data=body, headers=headers, ssl=tls, server_hostname=server_name, allow_redirects=False
        )

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()
