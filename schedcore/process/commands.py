"""What the project's commands have in common."""

import asyncio
import gc
import io
import math
import signal
import sys
import traceback
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import wraps
from typing import Any, TypeAlias

import click

from schedcore.errors import InputError
from schedcore.process import logs
from schedcore.terminal import printable_lines

_Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[_Command], _Command]


class _BadInput(click.ClickException):
    exit_code = 2


class CommandGroup(click.Group):
    """Reports an InputError as one message, with exit code 2 and no traceback. No report can steer the terminal."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Users' text may hold more than the locale can show.
            sys.stdout.reconfigure(errors="backslashreplace")
        logs.show_warnings()
        sys.excepthook = _show_crash
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from None


def _show_crash(kind: type[BaseException], error: BaseException, trace: object) -> None:
    click.echo(printable_lines("".join(traceback.format_exception(error))), err=True, nl=False)


def number(text: str | float) -> float:
    """Like `float`, but NaN is refused: it is within every range, and as a time-out it never passes."""
    if math.isnan(value := float(text)):
        raise ValueError(f"{text!r} is not a number")
    return value


class NumberRange(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return super().convert(number(value), param, ctx)
        except ValueError:
            self.fail(f"{value!r} is not a number", param, ctx)


def gathered(name: str, build: Callable[..., object], fields: list[str], *options: Decorator) -> Decorator:
    """Adds the options, and gives the command one argument that is built from their values."""

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def run(**given: Any) -> None:
            built = build(**{field: given.pop(field) for field in fields})
            command(**given, **{name: built})

        for option in reversed(options):
            option(run)
        return run

    return decorate


def tune_collector() -> None:
    """For a process of our own, once its imports are done. Decoded JSON has no cycles, but sets off collections."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 100)
    gc.enable()


def stop_signals() -> list[signal.Signals]:
    """SIGHUP comes when the terminal closes. Under nohup it stays ignored."""
    hangup = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hangup]


def run_service(service: Coroutine[Any, Any, None]) -> None:
    """Run until the service returns, or until a stop signal cancels it."""

    async def main() -> None:
        task = asyncio.create_task(service)
        for number in stop_signals():
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    tune_collector()
    asyncio.run(main())


async def forever() -> None:
    await asyncio.Event().wait()
