"""The commands for a Karmada-style fleet."""

import asyncio
import logging
from pathlib import Path

import click

from schedcore.cli import options
from schedcore.commands import forever, run_service
from schedcore.errors import InputError

log = logging.getLogger("schedcore")


def _estimator(text: str) -> tuple[str, str]:
    cluster, equals, address = text.partition("=")
    if not (cluster and equals):
        raise click.BadParameter(f"{text!r} is not CLUSTER=HOST:PORT")
    options.address(address)
    return cluster, address


@click.command()
@options.kubeconfig
@options.log_format
@click.option("--cluster-name", required=True, help="The member cluster's name on the hub.")
@options.listen(default="127.0.0.1:10352")
def estimator(kubeconfig: Path | None, cluster_name: str, listen: tuple[str, int]) -> None:
    """Tell a descheduler how many replicas a member cluster cannot place."""
    from schedcore.estimator.server import serve_estimator
    from schedcore.estimator.unschedulable import FOLLOWED, Estimator
    from schedcore.kube.cache import Cache
    from schedcore.kube.client import HttpApi

    async def run() -> None:
        async with HttpApi(options.endpoint(kubeconfig)) as api, Cache(api, FOLLOWED) as cache:
            await cache.synced()
            async with serve_estimator(Estimator(cache, cluster_name).unschedulable_replicas, *listen) as port:
                log.info("listening on %s:%d", listen[0], port)
                await forever()

    run_service(run())


@click.command()
@options.kubeconfig
@options.log_format
@click.option("--once", is_flag=True, help="Sweep once, and exit with 1 if an update failed.")
@click.option(
    "--estimator",
    "estimators",
    type=_estimator,
    metavar="CLUSTER=HOST:PORT",
    multiple=True,
    help="Where a member's estimator is. Give one for each member.",
)
@options.duration("--descheduling-interval", default="2m", help="The pause between sweeps.")
@options.duration("--unschedulable-threshold", default="5m", help="How long a pod must have been unschedulable.")
@options.duration("--scheduler-estimator-timeout", default="3s", help="How long to wait for an estimator.")
def descheduler(
    kubeconfig: Path | None,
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
        async with HttpApi(options.endpoint(kubeconfig)) as api:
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
