"""The commands that run no scenario."""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

import click

from conformance.docker import require_testcontainers
from conformance.reports.results import printable
from conformance.scenario.selection import select
from conformance.scenario.shape import SCHEMA_PATH
from conformance.targets.registry import TARGETS
from schedcore.errors import InputError
from schedcore.files.atomic import write_file

_STARTERS = Path(__file__).with_name("starters")

selectors = click.argument("selectors", nargs=-1, metavar="[PATH or FAMILY]...")
profile = click.option("--profile", type=click.Choice(["core", "hardened"]), help="Only scenarios of this profile.")


@click.command(name="list")
@selectors
@profile
def list_scenarios(selectors: tuple[str, ...], profile: str | None) -> None:
    """Show each scenario's name, profile, features and purpose."""
    for scenario in select(selectors, profile):
        tags = ", ".join([scenario.profile, *sorted(scenario.features)])
        click.echo(printable(f"{scenario.name}  [{tags}]\n    {scenario.purpose}"))


@click.command()
def schema() -> None:
    """Print the JSON Schema of a scenario, for editors."""
    click.echo(SCHEMA_PATH.read_text(encoding="utf-8"), nl=False)


@click.command()
@click.option(
    "--target", type=click.Choice(list(TARGETS)), help="Check only this one, and exit with 2 if it is not ready."
)
def doctor(target: str | None) -> None:
    """Say what each target lacks on this machine, and how to install it."""
    checks: dict[str, Callable[[], None]] = {name: each.check_machine for name, each in TARGETS.items()}
    checks = {target: checks[target]} if target else checks | {"--extender-image": require_testcontainers}
    for name, check in checks.items():
        try:
            check()
        except InputError as error:
            click.echo(printable("\n  ".join([f"{name}: not ready", *str(error).splitlines()])))
            if target:
                sys.exit(2)
        else:
            click.echo(f"{name}: ready")


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--family",
    type=click.Choice(sorted(path.stem for path in _STARTERS.glob("*.yaml"))),
    help="What it is about.  [default: its folder's name if that is one of these, or network-ip]",
)
def new(path: Path, family: str | None) -> None:
    """Write a scenario to start from, which passes as it is. Its folder is its family."""
    if not path.name or path.is_dir():
        raise InputError(f"{path}: this is a folder; name a file in it")
    path = path if path.suffix.lower() in (".yaml", ".yml") else path.with_name(f"{path.name}.yaml")
    if os.path.lexists(path):
        raise InputError(f"{path}: it exists already")
    starter = _STARTERS / f"{family or path.absolute().parent.name}.yaml"
    write_file(path, (starter if starter.exists() else _STARTERS / "network-ip.yaml").read_bytes())
    click.echo(printable(f"Wrote {path}. Run it with: conformance run {shlex.quote(str(path))}"))
