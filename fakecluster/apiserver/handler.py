"""The handler interface, which transports call and filters wrap."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.request import Request, Response

Result: TypeAlias = Response | WatchStream
Handler: TypeAlias = Callable[[Request], Awaitable[Result]]
"""A refusal is a Response too. The one exception that transports must handle is Disconnect."""


class Disconnect(Exception):
    """The connection is to be closed without an answer."""
