"""The `conformance` command."""

import click

from conformance.cli import exploring, reporting, running, tools
from schedcore.process.commands import CommandGroup


@click.group(cls=CommandGroup, context_settings={"show_default": True})
@click.version_option(package_name="fakecluster")
def main() -> None:
    """Golden scheduling scenarios: on a fake cluster, on real control-plane binaries, or on kind."""


for _command in (
    running.run,
    exploring.explore,
    reporting.merge,
    tools.list_scenarios,
    tools.doctor,
    tools.new,
    tools.schema,
):
    main.add_command(_command)
