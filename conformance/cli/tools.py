"""The commands that run no scenario."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click
from click.core import ParameterSource

from conformance.docker import require_testcontainers
from conformance.reports.results import printable
from conformance.scenario.selection import select
from conformance.scenario.shape import SCHEMA_PATH
from conformance.settings import KindSettings, Settings
from conformance.targets.registry import TARGETS
from conformance.targets.target import Diagnosis
from schedcore.errors import InputError
from schedcore.files.atomic import write_file

_STARTERS = Path(__file__).with_name("starters")

selectors = click.argument("selectors", nargs=-1, metavar="[PATH or FAMILY]...")
profile = click.option("--profile", type=click.Choice(["core", "hardened"]), help="Only scenarios of this profile.")
kind_image = click.option(
    "--kind-image", metavar="IMAGE", envvar="CONFORMANCE_KIND_IMAGE", help="In place of kind's own node image."
)


def refuse_options_of_other_targets(target: str) -> None:
    """A target's own options begin with its name. A variable may stay set, as it is not about this run."""
    context = click.get_current_context()
    for option in context.command.params:
        owner = option.opts[0].removeprefix("--").partition("-")[0]
        is_given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if is_given and owner in TARGETS and owner != target:
            raise click.UsageError(f"{option.opts[0]} has no meaning with --target {target}; it needs --target {owner}")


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


@click.command(short_help="Check what each target lacks on this machine.")
@click.option(
    "--target", type=click.Choice(list(TARGETS)), help="Check only this one, and exit with 2 if it is not ready."
)
@kind_image
def doctor(target: str | None, kind_image: str | None) -> None:
    """Say which Kubernetes each target runs, what it lacks on this machine, and how to install it."""
    settings = Settings(kind=KindSettings(kind_image or ""))
    if target:
        refuse_options_of_other_targets(target)
    for name in [target] if target else TARGETS:
        each = TARGETS[name](settings)
        if not _examine(name, each.check_machine, each.diagnose) and target:
            sys.exit(2)
    if not target:
        _examine("--extender-image", require_testcontainers, lambda: Diagnosis(""))


def _examine(name: str, check: Callable[[], None], diagnose: Callable[[], Diagnosis]) -> bool:
    """Print the findings, and say whether it is ready. A warning does not make it unready."""
    faults: Sequence[str] = ()
    diagnosis = Diagnosis("")
    try:
        diagnosis = diagnose()
        check()
    except InputError as error:
        faults = str(error).splitlines()
    state = "not ready" if faults else "ready"
    version = f", with Kubernetes {diagnosis.kubernetes}" if diagnosis.kubernetes else ""
    warnings = (f"warning: {warning}" for warning in diagnosis.warnings)
    click.echo(printable("\n  ".join([f"{name}: {state}{version}", *faults, *warnings])))
    return not faults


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
