"""The `schedcore` command. Each service is imported when it is asked for, so that `--help` is quick."""

import asyncio
import logging
from functools import partial
from pathlib import Path

import click

from schedcore.commands import CommandGroup, forever, run_service
from schedcore.errors import InputError
from schedcore.inventory import crds as inventory_crds
from schedcore.inventory.settings import Settings
from schedcore.kube.endpoint import Endpoint
from schedcore.model.times import parse_duration
from schedcore.predicates import registry

log = logging.getLogger("schedcore")


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) <= 65535):
        raise click.BadParameter(f"{text!r} is not HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


def _seconds(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _estimator(text: str) -> tuple[str, str]:
    cluster, equals, address = text.partition("=")
    if not (cluster and equals):
        raise click.BadParameter(f"{text!r} is not CLUSTER=HOST:PORT")
    _address(address)
    return cluster, address


_duration = partial(click.option, type=_seconds, metavar="DURATION")
_listen = partial(click.option, "--listen", type=_address, metavar="HOST:PORT", help="Where to serve.")
_kubeconfig = click.option(
    "--kubeconfig",
    type=click.Path(path_type=Path),
    metavar="FILE",
    required=True,
    help="The cluster to work on.",
)


@click.group(cls=CommandGroup, context_settings={"show_default": True})
@click.version_option(package_name="fakecluster")
def main() -> None:
    """Scheduling services that work against any Kubernetes API."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")


@main.command()
def crds() -> None:
    """Print the CustomResourceDefinitions of Host and Network."""
    click.echo(inventory_crds.PATH.read_text(encoding="utf-8"), nl=False)


@main.command()
@_kubeconfig
@_listen(default="127.0.0.1:8897")
@click.option(
    "--predicates",
    metavar="A,B",
    default=",".join(registry.EXTENDER_DEFAULT),
    help=f"The rules to apply, in order, from: {', '.join(registry.PREDICATES)}.",
)
@click.option("--network-annotation", default=Settings.network_annotation, help="Names a pod's network.")
@click.option("--ip-annotation", default=Settings.ip_annotation, help="Holds a pod's address.")
@click.option("--storage-class", default=Settings.storage_class, help="The class of local volumes.")
def extender(kubeconfig: Path, listen: tuple[str, int], predicates: str, **settings: str) -> None:
    """Serve kube-scheduler's filter, prioritize and bind calls."""
    from schedcore.extender.service import Extender
    from schedcore.kube.client import HttpApi
    from schedcore.serving import serve

    async def run() -> None:
        async with HttpApi(Endpoint.from_kubeconfig(kubeconfig)) as api:
            service = Extender(api, [name.strip() for name in predicates.split(",")], Settings(**settings))
            async with serve(service.handle, *listen) as port, service.cache:
                log.info("listening on %s:%d", listen[0], port)
                await forever()

    run_service(run())


@main.command()
@_kubeconfig
@click.option("--cluster-name", required=True, help="The member cluster's name on the hub.")
@_listen(default="127.0.0.1:10352")
def estimator(kubeconfig: Path, cluster_name: str, listen: tuple[str, int]) -> None:
    """Tell a descheduler how many replicas a member cluster cannot place."""
    from schedcore.estimator.server import serve_estimator
    from schedcore.estimator.unschedulable import FOLLOWED, Estimator
    from schedcore.kube.cache import Cache
    from schedcore.kube.client import HttpApi

    async def run() -> None:
        async with HttpApi(Endpoint.from_kubeconfig(kubeconfig)) as api, Cache(api, FOLLOWED) as cache:
            await cache.synced()
            async with serve_estimator(Estimator(cache, cluster_name).unschedulable_replicas, *listen) as port:
                log.info("listening on %s:%d", listen[0], port)
                await forever()

    run_service(run())


@main.command()
@_kubeconfig
@click.option("--once", is_flag=True, help="Sweep once, and exit with 1 if an update failed.")
@click.option(
    "--estimator",
    "estimators",
    type=_estimator,
    metavar="CLUSTER=HOST:PORT",
    multiple=True,
    help="Where a member's estimator is. Give one for each member.",
)
@_duration("--descheduling-interval", default="2m", help="The pause between sweeps.")
@_duration("--unschedulable-threshold", default="5m", help="How long a pod must have been unschedulable.")
@_duration("--scheduler-estimator-timeout", default="3s", help="How long to wait for an estimator.")
def descheduler(
    kubeconfig: Path,
    once: bool,
    estimators: tuple[tuple[str, str], ...],
    descheduling_interval: float,
    unschedulable_threshold: float,
    scheduler_estimator_timeout: float,
) -> None:
    """Take replicas that a member cluster cannot place out of the hub's ResourceBindings."""
    from schedcore.descheduler.sweep import Descheduler
    from schedcore.estimator.client import Estimators
    from schedcore.kube.api import ApiError
    from schedcore.kube.client import HttpApi

    async def run() -> None:
        async with HttpApi(Endpoint.from_kubeconfig(kubeconfig)) as api:
            with Estimators(dict(estimators), scheduler_estimator_timeout) as clients:
                service = Descheduler(api, clients.ask, unschedulable_threshold)
                while True:
                    try:
                        succeeded = await service.sweep()
                    except ApiError as error:
                        if once:
                            raise InputError(f"cannot list ResourceBindings: {error}") from None
                        log.error("cannot list ResourceBindings: %s", error)
                    if once:
                        raise click.exceptions.Exit(0 if succeeded else 1)
                    await asyncio.sleep(descheduling_interval)

    run_service(run())
