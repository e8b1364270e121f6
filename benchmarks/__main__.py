"""Runs the benchmarks, and prints a Markdown table."""

import asyncio
import compileall
import os
import platform
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import click

from benchmarks import dumps, filtering, growth, serving, starting, suite
from benchmarks.figures import HEADING, Figure
from schedcore.errors import InputError
from schedcore.process.commands import NumberRange

_BENCHMARKS: dict[str, Callable[[float], AsyncIterator[Figure]]] = {
    each.__name__: each
    for each in (
        *(starting.start, starting.fork, serving.requests, serving.starts, serving.scheduling, suite.suite),
        *(filtering.filtering, filtering.addresses, dumps.dumps),
        *(growth.growth, growth.lives, growth.limit, growth.writes),
        suite.kind,
    )
}
_ONLY_IF_NAMED = {"kind"}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(_BENCHMARKS)))
@click.option("--scale", type=NumberRange(0.01, 1), default=1, help="Less than 1 is quick, but not comparable.")
def main(names: tuple[str, ...], scale: float) -> None:
    """Measure ours and the reference in one run."""

    async def run() -> None:
        for name in names or [each for each in _BENCHMARKS if each not in _ONLY_IF_NAMED]:
            async for figure in _BENCHMARKS[name](scale):
                click.echo(figure.row())

    for package in ("conformance", "fakecluster", "schedcore"):  # As an installation does.
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    click.echo(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n\n{HEADING}")
    try:
        asyncio.run(run())
    except InputError as error:
        raise click.ClickException(str(error)) from None


main(prog_name="python -m benchmarks")
