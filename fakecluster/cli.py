"""The `fakecluster` command."""

import gc
import math
import os
import shlex
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from fakecluster.runtime.kubeconfig import NAME
from schedcore.errors import InputError
from schedcore.files.atomic import check_writable, write_file
from schedcore.process.commands import CommandGroup, forever, run_service, stop_signals, tune_collector

if TYPE_CHECKING:
    from fakecluster.cluster.fake import FakeCluster

_Members: TypeAlias = dict[str, "FakeCluster"]
_PATH = click.Path(path_type=Path)


def _account(context: click.Context, option: click.Parameter, value: str | None) -> tuple[str, str] | None:
    if value is None:
        return None
    namespace, _, name = value.partition("/")
    if not (namespace and name) or "/" in name:
        raise click.BadParameter(f"expected NAMESPACE/ACCOUNT, such as default/operator, and not {value!r}")
    return name, namespace


_CLUSTER_OPTIONS = (
    click.option(
        "--as",
        "account",
        callback=_account,
        metavar="NAMESPACE/ACCOUNT",
        help="Act as this ServiceAccount, and not as the administrator. --load must have made it.",
    ),
    click.option("--host", type=click.Choice(["127.0.0.1", "0.0.0.0"]), default="127.0.0.1", help="Where to listen."),
    click.option("--port", type=click.IntRange(0, 65535), default=0, help="0 takes a free one."),
    click.option(
        "--members",
        metavar="A,B",
        help="Run a Karmada hub with these member clusters. The kubeconfig has a context for each.",
    ),
    click.option("--hub-scheduler/--no-hub-scheduler", default=True, help="Whether the hub divides replicas itself."),
    click.option("--nodes", type=click.IntRange(0, 100_000), default=0, help="Each has 4 CPUs and 8Gi of memory."),
    click.option("--like-kind", is_flag=True, help="Start with kind's node, default StorageClass and user name."),
    click.option(
        "--load", type=_PATH, multiple=True, help="Manifests, a dump or a snapshot: a file, a folder or -. Repeatable."
    ),
    click.option("--save", type=_PATH, help="Write a snapshot here at the end."),
    click.option("--controllers", default="all", metavar="all|none|A,B|all,-A", help="Which controllers run."),
    click.option(
        "--route",
        multiple=True,
        metavar="NAMESPACE/SERVICE=URL|off",
        help="Where a Service's webhooks are called, or off to skip them. * stands for every Service. Repeatable.",
    ),
    click.option("--scheduler-config", type=_PATH, help="A KubeSchedulerConfiguration."),
)


def _cluster_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_CLUSTER_OPTIONS):
        option(command)
    return command


@contextmanager
def _cluster(
    kubeconfig: Path | None,
    nodes: int,
    load: tuple[Path, ...],
    save: Path | None,
    route: tuple[str, ...],
    members: str | None,
    hub_scheduler: bool,
    **options: Any,
) -> Iterator[tuple["FakeCluster", _Members]]:
    """The cluster, or a hub and its members. Once they have settled, pass them to `_published`."""
    if members is None and not hub_scheduler:
        raise InputError("--no-hub-scheduler needs --members")
    if members is not None and save:
        raise InputError("--save cannot go with --members, because a snapshot holds one cluster")
    if save:  # At the end it would be too late to say so.
        _check_save(save, kubeconfig)
    gc.disable()  # Imports make much that lasts, and no garbage.
    _import_aiohttp()
    from fakecluster.cluster.fake import FakeCluster
    from fakecluster.runtime.credentials import check_replaceable

    tune_collector()
    if kubeconfig:
        check_replaceable(kubeconfig)
        check_writable(kubeconfig)
    with ExitStack() as stack:
        named: _Members = {}
        if members is None:
            cluster = stack.enter_context(FakeCluster(**options))
        else:
            cluster, named = stack.enter_context(_fleet(members.split(","), hub_scheduler, **options))
        for part in (cluster, *named.values()):
            for service, _, url in (each.partition("=") for each in route):
                part.route(service, url)
        for part in named.values() or [cluster]:
            part.add_nodes(nodes)
        cluster.load(load)
        try:
            yield cluster, named
        finally:
            if save:
                cluster.save(save)


def _import_aiohttp() -> None:
    """On import it would read the system's authorities twice, which is a tenth of our start.

    They are for the calls that bring no TLS context of their own, and a cluster makes none.
    """
    usual, os.environ["SSL_CERT_FILE"] = os.environ.get("SSL_CERT_FILE"), os.devnull
    try:
        import aiohttp  # noqa: F401
    finally:
        del os.environ["SSL_CERT_FILE"]
        os.environ.update({} if usual is None else {"SSL_CERT_FILE": usual})


@contextmanager
def _fleet(
    names: list[str], hub_scheduler: bool, host: str, port: int, **options: Any
) -> Iterator[tuple["FakeCluster", _Members]]:
    from fakecluster.cluster.fleet import FakeFleet

    if NAME in names:
        raise InputError(f"--members: {NAME!r} is the name of the hub's context")
    with FakeFleet(hub_scheduler=hub_scheduler, host=host, port=port) as fleet:
        for name in names:
            try:
                fleet.add_member(name, **options)
            except ValueError as error:
                raise InputError(f"--members: {error}") from None
        yield fleet.hub, fleet.members


def _check_save(save: Path, kubeconfig: Path | None) -> None:
    check_writable(save)
    if not save.parent.is_dir():
        raise InputError(f"{save}: cannot write it: there is no folder {save.parent}")
    if kubeconfig and save.resolve() == kubeconfig.resolve():
        raise InputError(f"{save}: --save and --kubeconfig name the same file")


@contextmanager
def _published(
    cluster: "FakeCluster", members: _Members, kubeconfig: Path | None, account: tuple[str, str] | None
) -> Iterator[None]:
    """Write the kubeconfig. Inside the block, the programs that we start find the cluster, as the same user."""
    from fakecluster.runtime.credentials import with_contexts

    with ExitStack() as stack:
        try:
            user = stack.enter_context(cluster.as_service_account(*account) if account else cluster.as_default())
        except LookupError as error:
            raise InputError(f"--as: {error}; give its manifest to --load") from None
        own = Path((user or cluster).kubeconfig)
        if members:
            others = {name: Path(member.kubeconfig).read_bytes() for name, member in members.items()}
            write_file(own, with_contexts(own.read_bytes(), others), private=True)
        if kubeconfig:
            write_file(kubeconfig, own.read_bytes(), private=True)
        yield


@click.group(cls=CommandGroup, context_settings={"show_default": True})
@click.version_option(package_name="fakecluster")
def main() -> None:
    """An in-memory Kubernetes cluster."""


@main.command()
@click.option("--kubeconfig", type=_PATH, required=True, help="Written once the cluster is ready.")
@_cluster_options
def serve(kubeconfig: Path, account: tuple[str, str] | None, **options: Any) -> None:
    """Serve a cluster until interrupted."""
    from fakecluster.runtime.pod_limit import TooManyPods

    async def run() -> None:
        with _cluster(kubeconfig, **options) as (cluster, members):
            with suppress(TooManyPods):  # It has been logged, and kubectl can scale the workload down.
                await cluster.asettle(timeout=math.inf)
            with _published(cluster, members, kubeconfig, account):
                if account:
                    click.echo(f"The administrator's kubeconfig is {shlex.quote(cluster.kubeconfig)}")
                click.echo(f"Ready. Use it with: export KUBECONFIG={shlex.quote(str(kubeconfig.absolute()))}")
                await forever()

    run_service(run())


@main.command(short_help="Run a command against a new cluster.", context_settings={"allow_interspersed_args": False})
@click.option("--kubeconfig", type=_PATH, help="Also write the kubeconfig here.")
@_cluster_options
@click.argument("command", nargs=-1, required=True)
def run(command: tuple[str, ...], kubeconfig: Path | None, account: tuple[str, str] | None, **options: Any) -> None:
    """Run COMMAND with KUBECONFIG set to a new cluster, and exit with its code."""
    with _cluster(kubeconfig, **options) as (cluster, members):
        cluster.settle(timeout=math.inf)
        with _published(cluster, members, kubeconfig, account):
            code = _wait_for(command)
    raise click.exceptions.Exit(code if code >= 0 else 128 - code)


def _wait_for(command: tuple[str, ...]) -> int:
    """Signals go to the command, so that the cluster stays up while it cleans up."""
    early: list[int] = []
    forward: Callable[[int], None] = early.append
    for number in stop_signals():
        signal.signal(number, lambda received, frame: forward(received))
    try:
        child = subprocess.Popen(command)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    forward = child.send_signal
    for received in early:
        forward(received)
    return child.wait()
