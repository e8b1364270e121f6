"""What the project's commands have in common."""

import asyncio
import io
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import click

from schedcore.errors import InputError


class _BadInput(click.ClickException):
    exit_code = 2


class CommandGroup(click.Group):
    """Reports an InputError as one message, with exit code 2 and no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Users' text may hold more than the locale can show.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from None


def run_service(service: Coroutine[Any, Any, None]) -> None:
    """Run until the service returns, or until SIGINT or SIGTERM cancels it."""

    async def main() -> None:
        task = asyncio.create_task(service)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(main())


async def forever() -> None:
    await asyncio.Event().wait()
