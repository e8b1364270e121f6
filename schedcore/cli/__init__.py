"""The `schedcore` command. Each service is imported when it is asked for, so that `--help` is quick."""

import click

from schedcore.cli import extender, fleet, reading
from schedcore.process.commands import CommandGroup

_COMMANDS = [
    *(extender.extender, extender.crds, extender.manifests),
    *(reading.explain, reading.drain, fleet.descheduler, fleet.estimator),
]


@click.group(cls=CommandGroup, commands=_COMMANDS, context_settings={"show_default": True})
@click.version_option(package_name="fakecluster")
def main() -> None:
    """Scheduling services and tools that work against any Kubernetes API."""
