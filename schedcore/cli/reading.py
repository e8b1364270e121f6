"""The commands that only read a cluster."""

import asyncio
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import msgspec

from schedcore.cli import options
from schedcore.drain.plan import plan_drain
from schedcore.drain.rules import Options
from schedcore.errors import InputError
from schedcore.inspection import explain as explaining
from schedcore.inspection import sources, text
from schedcore.inventory.settings import Settings
from schedcore.model.objects import Key, Obj
from schedcore.predicates import registry
from schedcore.predicates.verdict import Predicate
from schedcore.process.commands import NumberRange, tune_collector
from schedcore.snapshot import Snapshot
from schedcore.terminal import printable, printable_json

_live = options.file("--kubeconfig", help="A live cluster.")
_dumps = click.option(
    "--from",
    "dumps",
    type=click.Path(allow_dash=True, readable=False, path_type=Path),
    multiple=True,
    help="Manifests or a dump: a file, a folder, or - for standard input. Repeatable.",
)
_output = click.option(
    "-o", "--output", type=click.Choice(["text", "json"]), default="text", help="The form of the answer."
)
_predicates = click.option(
    "--predicates",
    type=options.names,
    metavar="A,B",
    help="The rules to apply.  [default: kube-scheduler's, and the extender's if there is an inventory]",
)


@click.command()
@click.argument("pod")
@click.option("-n", "--namespace", default="default", help="The pod's namespace, unless POD is NAMESPACE/NAME.")
@_live
@_dumps
@_predicates
@options.settings
@_output
def explain(pod: str, namespace: str, predicates: list[str] | None, output: str, **source: Any) -> None:
    """Show which rules refuse a pod on each node."""
    snapshot, (home, _, name) = _snapshot(**source), pod.rpartition("/")
    explanation = explaining.explain(snapshot, Key(home or namespace, name), _rules(predicates, snapshot))
    _show(explanation, text.of_explanation(explanation), output)


@click.command()
@click.argument("node")
@_live
@_dumps
@click.option("--detailed/--fast", default=Options.detailed, help="Look each pod's owner up, or trust that it exists.")
@click.option("--force", is_flag=True, help="Move pods that nothing would replace.")
@click.option(
    "--min-replica-count", type=click.IntRange(0), default=0, help="With --detailed, a smaller ReplicaSet blocks."
)
@options.switch("--skip-nodes-with-system-pods", default=True, help="A kube-system pod with no budget blocks.")
@options.duration("--system-pod-timeout", default="1h", help="The age at which a kube-system pod stops blocking.")
@options.switch("--skip-nodes-with-local-storage", default=True, help="A pod with hostPath or emptyDir blocks.")
@options.switch("--skip-nodes-with-custom-controller-pods", default=True, help="A pod of an unknown controller blocks.")
@click.option(
    "--utilization-threshold",
    type=NumberRange(0),
    default=Options.utilization_threshold,
    help="At or below it, the node is underused.",
)
@click.option("--ignore-daemonsets-utilization", is_flag=True, help="Leave DaemonSet pods out of the utilization.")
@click.option("--ignore-mirror-pods-utilization", is_flag=True, help="Leave mirror pods out of the utilization.")
@_predicates
@options.settings
@_output
def drain(
    node: str,
    kubeconfig: Path | None,
    dumps: tuple[Path, ...],
    predicates: list[str] | None,
    settings: Settings,
    output: str,
    **choices: Any,
) -> None:
    """Plan the drain of a node, and evict nothing. The exit code is 1 if a pod blocks it."""
    snapshot = _snapshot(kubeconfig, dumps, settings, with_owners=choices["detailed"])
    plan = plan_drain(snapshot, node, list(_rules(predicates, snapshot).values()), Options(**choices), time.time())
    _show(plan, text.of_plan(plan), output)
    raise click.exceptions.Exit(0 if plan.drainable else 1)


def _snapshot(
    kubeconfig: Path | None, dumps: tuple[Path, ...], settings: Settings, with_owners: bool = False
) -> Snapshot:
    if bool(kubeconfig) == bool(dumps):
        raise InputError("give either --kubeconfig or --from")
    tune_collector()

    async def listed() -> list[Obj]:
        from schedcore.kube.client import HttpApi

        async with HttpApi(options.endpoint(kubeconfig)) as api:
            return await sources.listed(api, with_owners)

    return Snapshot(sources.dumped(dumps) if dumps else asyncio.run(listed()), settings)


def _rules(names: list[str] | None, snapshot: Snapshot) -> dict[str, Predicate]:
    return registry.named(names, with_scheduler=True) if names else explaining.usual_rules(snapshot)


def _show(answer: msgspec.Struct, lines: Iterable[str], output: str) -> None:
    if output == "json":
        click.echo(printable_json(msgspec.json.format(msgspec.json.encode(answer).decode())))
    else:
        click.echo("\n".join(map(printable, lines)))
