"""The full comparison with kube-scheduler: `python -m tests.parity.scheduler`."""

from pathlib import Path

import click

from schedcore.errors import InputError
from tests.parity.scheduler.agreement import Agreement

_AGREEING_SHARE = 0.99
_CASES_FOR_EACH_RULE = 20


@click.command()
@click.option("--seed", default=1, show_default=True, help="That of the first cluster. The others count on from it.")
@click.option("--clusters", type=click.IntRange(1), default=15, show_default=True)
@click.option("--probes", type=click.IntRange(1), default=100, show_default=True, help="Pods for each cluster.")
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), help="Keep the real answers here.")
def main(seed, clusters, probes, cache):
    """Fails under 99% agreement, or if some filter refuses or some score decides in fewer than 20 cases."""
    agreement = Agreement()
    for each in range(seed, seed + clusters):
        try:
            agreement.add_world(each, probes, cache)
        except InputError as error:
            raise click.UsageError(str(error)) from None
        click.echo(f"seed {each}: {len(agreement.differences)} of {agreement.cases} cases differ so far", err=True)
    click.echo(agreement)
    faults = agreement.shortfalls(_CASES_FOR_EACH_RULE)
    if 1 - len(agreement.differences) / agreement.cases < _AGREEING_SHARE:
        faults.append(f"fewer than {_AGREEING_SHARE:.0%} of the cases agree")
    if faults:
        raise click.ClickException("; ".join(faults))


main()
