"""The options that several commands have."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import click

from schedcore.inventory.settings import Settings
from schedcore.kube.endpoint import Endpoint
from schedcore.kube.leader_election import LeaderElectionConfig
from schedcore.model.objects import Key
from schedcore.model.times import parse_duration
from schedcore.process import logs
from schedcore.process.commands import Decorator, gathered


def address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) <= 65535):
        raise click.BadParameter(f"{text!r} is not HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def namespace(text: str) -> str:
    if not re.fullmatch("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", text):
        raise click.BadParameter(f"{text!r} is not the name of a namespace")
    return text


def _seconds(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def endpoint(kubeconfig: Path | None, server: str | None = None) -> Endpoint:
    if kubeconfig:
        return Endpoint.from_kubeconfig(kubeconfig, server)
    return Endpoint.of_server(server) if server else Endpoint.in_cluster()


duration = partial(click.option, type=_seconds, metavar="DURATION")
file = partial(click.option, type=click.Path(path_type=Path), metavar="FILE")
switch = partial(click.option, type=bool, is_flag=False, flag_value=True, metavar="[=BOOL]")
"""As in Go programs: `--flag`, or `--flag=false`."""
listen = partial(click.option, "--listen", type=address, metavar="HOST:PORT", help="Where to serve.")
kubeconfig = file("--kubeconfig", help="The cluster to work on. In a pod, the default is its own.")


def log_format(*aliases: str) -> Decorator:
    """It is read first, so that it holds for what the other options log."""
    return click.option(
        "--log-format",
        *aliases,
        type=click.Choice(list(logs.FORMATS)),
        default="text",
        is_eager=True,
        expose_value=False,
        callback=lambda context, option, form: logs.configure(form),
        help="The form of the log on standard error.",
    )


def _settings(**chosen: Any) -> Settings:
    limit = os.environ.get("KUBE_MAX_PD_VOLS", "")
    return Settings(**chosen, max_volumes=int(limit) if re.fullmatch("[0-9]{1,9}", limit) else 0)


settings = gathered(
    "settings",
    _settings,
    ["network_annotation", "ip_annotation", "storage_class"],
    click.option("--network-annotation", default=Settings.network_annotation, help="Names a pod's network."),
    click.option("--ip-annotation", default=Settings.ip_annotation, help="Holds a pod's address."),
    click.option("--storage-class", default=Settings.storage_class, help="The class of local volumes."),
)


def election(lease: Key) -> Decorator:
    """The flags of Kubernetes' own components. The command gets `election`, which is None if it is off."""

    def terms(is_on: bool, home: str, lease_name: str, **seconds: float) -> LeaderElectionConfig | None:
        return LeaderElectionConfig(Key(home, lease_name), **seconds) if is_on else None

    return gathered(
        "election",
        terms,
        ["is_on", "home", "lease_name", "duration", "renew_deadline", "retry_period"],
        switch("--leader-elect", "is_on", default=True, help="Act only while holding a Lease."),
        click.option(
            "--leader-elect-resource-namespace",
            "home",
            type=namespace,
            metavar="NAME",
            default=lease.namespace,
            help="The namespace of the Lease.",
        ),
        click.option(
            "--leader-elect-resource-name",
            "lease_name",
            metavar="NAME",
            default=lease.name,
            help="The name of the Lease.",
        ),
        duration(
            "--leader-elect-lease-duration", "duration", default="15s", help="How long others wait for a silent leader."
        ),
        duration(
            "--leader-elect-renew-deadline",
            "renew_deadline",
            default="10s",
            help="How long a leader acts without renewing.",
        ),
        duration("--leader-elect-retry-period", "retry_period", default="2s", help="The pause between attempts."),
    )
