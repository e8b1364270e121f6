"""The commands that run and deploy the extender."""

import logging
from contextlib import AsyncExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import click

from schedcore.cli import options
from schedcore.extender import LEASE
from schedcore.inventory import crds as inventory_crds
from schedcore.inventory.settings import Settings
from schedcore.kube.leader_election import LeaderElectionConfig
from schedcore.predicates import registry
from schedcore.process.commands import forever, run_service

log = logging.getLogger("schedcore")


@click.command()
def crds() -> None:
    """Print the CustomResourceDefinitions of Host and Network."""
    click.echo(inventory_crds.PATH.read_text(encoding="utf-8"), nl=False)


@click.command(short_help="Print a deployment of the extender, or the estimator's account.")
@click.argument("service", type=click.Choice(["extender", "estimator"]), default="extender")
@click.option(
    "--namespace", type=options.namespace, metavar="NAME", default="schedcore", help="The namespace to run in."
)
@click.option(
    "--image", help="The extender's image, built from the project's Dockerfile.  [default: schedcore:VERSION]"
)
@click.option(
    "--scheduler-image",
    default="registry.k8s.io/kube-scheduler:v1.34.3",
    help="kube-scheduler's image. Match the cluster's version.",
)
def manifests(image: str | None, **values: str) -> None:
    """Print all that runs a second scheduler, named schedcore, with the extender beside it.

    With `estimator`, print an account with the rules that the estimator needs in a member cluster.
    """
    from schedcore import deploy
    from schedcore.files.writer import to_yaml

    click.echo(to_yaml(*deploy.manifests(image=image or f"schedcore:{version('fakecluster')}", **values)), nl=False)


@click.command(short_help="Serve kube-scheduler's extender calls.")
@options.kubeconfig
@options.listen(default="127.0.0.1:8897")
@click.option(
    "--health-listen",
    type=options.address,
    metavar="HOST:PORT",
    help="Also serve health and metrics here, without TLS.",
)
@click.option(
    "--predicates",
    type=options.names,
    metavar="A,B",
    default=",".join(registry.EXTENDER_DEFAULT),
    help=f"The rules to apply, in order, from: {', '.join(registry.PREDICATES)}, and those of installed packages.",
)
@click.option(
    "--scoring",
    type=click.Choice(["spread", "pack"]),
    default=Settings.scoring,
    help="Prefer the host with the most left, or the least.",
)
@options.settings
@options.file("--tls-cert-file", help="Serve HTTPS with this certificate.")
@options.file("--tls-private-key-file", help="The key of that certificate.")
@options.file("--client-ca-file", help="Admit only clients with a certificate of this authority.")
@options.election(LEASE)
@options.log_format()
def extender(
    kubeconfig: Path | None,
    listen: tuple[str, int],
    health_listen: tuple[str, int] | None,
    predicates: list[str],
    scoring: str,
    settings: Settings,
    election: LeaderElectionConfig | None,
    **files: Path | None,
) -> None:
    """Serve kube-scheduler's filter, prioritize, preempt and bind calls."""
    from schedcore.extender.service import Extender
    from schedcore.kube.client import HttpApi
    from schedcore.process.serving import serve, server_tls

    tls = server_tls(files["tls_cert_file"], files["tls_private_key_file"], files["client_ca_file"])

    async def run() -> None:
        async with HttpApi(options.endpoint(kubeconfig)) as api, AsyncExitStack() as stack:
            service = Extender(api, predicates, replace(settings, scoring=scoring), election)
            port = await stack.enter_async_context(serve(service.handle, *listen, tls))
            if health_listen:
                health_port = await stack.enter_async_context(serve(service.monitor.handle, *health_listen))
                log.info("health and metrics on %s:%d", health_listen[0], health_port)
            async with service:
                log.info("listening on %s:%d", listen[0], port)
                await forever()

    run_service(run())
