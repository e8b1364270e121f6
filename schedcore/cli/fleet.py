"""The commands for a Karmada-style fleet."""

import logging
from contextlib import AsyncExitStack
from pathlib import Path

import click

from schedcore.cli import karmada, options
from schedcore.descheduler.naming import Naming
from schedcore.errors import InputError
from schedcore.inventory.settings import Settings
from schedcore.kube.leader_election import LeaderElectionConfig
from schedcore.model.objects import Key
from schedcore.process.commands import forever, gathered, run_service

log = logging.getLogger("schedcore")

_ESTIMATOR_HEALTH, _DESCHEDULER_HEALTH = 10351, 10358
_PORT = click.IntRange(0, 65535)


def _estimator(text: str) -> tuple[str, str]:
    cluster, equals, address = text.partition("=")
    if not (cluster and equals):
        raise click.BadParameter(f"{text!r} is not CLUSTER=HOST:PORT")
    options.address(address)
    return cluster, address


@karmada.command(short_help="Serve a member cluster's replica estimates.")
@karmada.common(_ESTIMATOR_HEALTH)
@click.option("--cluster-name", required=True, help="The member cluster's name on the hub.")
@options.listen(show_default=f"the host of --health-probe-bind-address, port {Naming.port}")
@click.option("--server-port", type=_PORT, help="Replaces the port of --listen.")
@options.file("--grpc-auth-cert-file", "certificate", help="Serve TLS with this certificate.")
@options.file("--grpc-auth-key-file", "key", help="The key of that certificate.")
@options.file("--grpc-client-ca-file", "client_ca", help="Admit only clients with a certificate of this authority.")
@options.switch(
    "--insecure-skip-grpc-client-verify", "admits_all", default=False, help="Admit clients without a certificate too."
)
@options.settings
@karmada.estimator_tuning
def estimator(
    common: karmada.Common,
    cluster_name: str,
    listen: tuple[str, int] | None,
    server_port: int | None,
    admits_all: bool,
    settings: Settings,
    **files: Path | None,
) -> None:
    """Tell how many replicas a member cluster cannot place, and how many more it has room for."""
    from prometheus_client import Gauge

    from schedcore.estimator import credentials, sources
    from schedcore.estimator.service import EstimatorService
    from schedcore.process.monitoring import Monitor

    tls = credentials.of_server(files["certificate"], files["key"], None if admits_all else files["client_ca"])
    # Karmada's manifests give the pod's address only for the health port.
    host, port = listen or (common.own_host, Naming.port)
    port = port if server_port is None else server_port

    async def run() -> None:
        async with common.api() as api, sources.follow(api) as informers, AsyncExitStack() as stack:
            monitor = Monitor("schedcore_estimator", informers.unready)
            blind = monitor.metric(Gauge, "forbidden_resources", "Resources that it may not read, which limit room.")
            blind.set_function(lambda: len(informers.forbidden()))
            await common.serve(stack, monitor)
            await informers.synced()
            if forbidden := ", ".join(resource.name for resource in informers.forbidden()):
                log.warning("room may be overstated without %s; `schedcore manifests estimator` grants them", forbidden)
            server = EstimatorService(api, informers, cluster_name, settings).serve(host, port, tls)
            log.info("listening on %s:%d", host, await stack.enter_async_context(server))
            await forever()

    run_service(run())


@karmada.command(short_help="Take stuck replicas from member clusters.")
@karmada.common(_DESCHEDULER_HEALTH)
@click.option("--once", is_flag=True, help="Sweep once, with no Lease and no port. Exit with 1 if an update failed.")
@click.option("--dry-run", is_flag=True, help="Log what would change, and write nothing, not even the Lease.")
@options.duration("--descheduling-interval", "interval", default="2m", help="The pause between sweeps.")
@options.duration(
    "--unschedulable-threshold", "threshold", default="5m", help="How long a pod must have been unschedulable."
)
@gathered(
    "naming",
    lambda fixed, **rest: Naming(dict(fixed), **rest),
    ["fixed", "prefix", "namespace", "port"],
    click.option(
        "--estimator",
        "fixed",
        type=_estimator,
        metavar="CLUSTER=HOST:PORT",
        multiple=True,
        help="Where a member's estimator is, in place of its Service.",
    ),
    click.option(
        "--scheduler-estimator-service-prefix",
        "prefix",
        default=Naming.prefix,
        help="A member's Service is PREFIX-CLUSTER.",
    ),
    click.option(
        "--scheduler-estimator-service-namespace",
        "namespace",
        type=options.namespace,
        metavar="NAME",
        default=Naming.namespace,
        help="The namespace of the estimators' Services.",
    ),
    click.option(
        "--scheduler-estimator-port",
        "port",
        type=_PORT,
        default=Naming.port,
        help="The port of the estimators' Services.",
    ),
)
@options.duration("--scheduler-estimator-timeout", "timeout", default="3s", help="How long to wait for an estimator.")
@options.file("--scheduler-estimator-ca-file", "ca", help="Use TLS, and trust this authority.")
@options.file("--scheduler-estimator-cert-file", "certificate", help="Show estimators this certificate.")
@options.file("--scheduler-estimator-key-file", "key", help="The key of that certificate.")
@options.switch("--insecure-skip-estimator-verify", "trusts_all", default=False, hidden=True)
@options.election(Key("karmada-system", "karmada-descheduler"))
def descheduler(
    common: karmada.Common,
    once: bool,
    dry_run: bool,
    interval: float,
    threshold: float,
    naming: Naming,
    timeout: float,
    trusts_all: bool,
    election: LeaderElectionConfig | None,
    **files: Path | None,
) -> None:
    """Take replicas that a member cluster cannot place out of the hub's ResourceBindings."""
    from schedcore.descheduler.directory import Directory
    from schedcore.descheduler.service import Service
    from schedcore.descheduler.sweep import Descheduler
    from schedcore.estimator import credentials
    from schedcore.estimator.client import Estimators
    from schedcore.kube.api import ApiError

    if trusts_all:
        raise InputError("--insecure-skip-estimator-verify is not supported; give --scheduler-estimator-ca-file")
    tls = credentials.of_client(**files)

    async def run() -> None:
        async with common.api() as api, AsyncExitStack() as stack:
            directory = Directory(api, stack.enter_context(Estimators({}, timeout, tls)), naming)
            sweeper = Descheduler(api, directory.ask, threshold, dry_run=dry_run)
            if once:
                try:
                    raise click.exceptions.Exit(0 if await sweeper.sweep() else 1)
                except ApiError as error:
                    raise InputError(f"cannot list ResourceBindings: {error}") from None
            service = Service(api, sweeper, interval, None if dry_run else election)
            await common.serve(stack, service.monitor)
            async with directory.clusters:
                await service.run()

    run_service(run())
