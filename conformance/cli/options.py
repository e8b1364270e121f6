"""What `run` and `explore` have in common: the options for the target, the subject and the processes."""

import os
import re
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal

import click

from conformance.cli import subjects, tools
from conformance.settings import ExtenderSettings, KindSettings, Settings
from conformance.targets.registry import TARGETS, check_workers
from schedcore.process.commands import gathered


def _workers(text: str) -> int | Literal["auto"]:
    if text == "auto":
        return "auto"
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is neither a number of processes nor auto")
    return int(text)


def _cluster_name(text: str) -> str:
    if not re.fullmatch("[a-z0-9]([-a-z0-9]{0,30}[a-z0-9])?", text):
        raise click.BadParameter(f"{text!r} is not a name of up to 32 small letters, digits and hyphens")
    return text


_kind = gathered(
    "kind",
    lambda kind_image, keep, logs: KindSettings(kind_image or "", keep or "", logs),
    ["kind_image", "keep", "logs"],
    tools.kind_image,
    click.option(
        "--kind-keep",
        "keep",
        type=_cluster_name,
        metavar="NAME",
        help="Keep the clusters under this name, and use those kept before.",
    ),
    click.option(
        "--kind-logs",
        "logs",
        default=KindSettings().logs,
        metavar="FOLDER",
        help="Where kind's logs go after a failure.",
    ),
)


def target_and_subject(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `settings` and `workers`. If it is interrupted, it exits with 130."""

    @click.option("--target", type=click.Choice(list(TARGETS)), default="fake", help="Where the scenarios run.")
    @click.option(
        "-n", "--workers", type=_workers, default="1", metavar="N|auto", help="How many processes share the work."
    )
    @click.option(
        "--timeout",
        type=subjects.SECONDS,
        metavar="SECONDS",
        help="How long an expectation may stay unmet.",
        show_default=", ".join(f"{target.timeout} on {name}" for name, target in TARGETS.items()),
    )
    @click.option("--sockets", is_flag=True, help="Reach the fake over HTTPS even if the subject is schedcore.")
    @subjects.extender
    @subjects.descheduler
    @subjects.estimator
    @click.option(
        "--start-timeout",
        type=subjects.SECONDS,
        default=Settings().start_timeout,
        metavar="SECONDS",
        help="How long the program under test may take to start.",
    )
    @_kind
    @wraps(command)
    def with_settings(
        target: str,
        workers: int | Literal["auto"],
        timeout: float | None,
        sockets: bool,
        extender: ExtenderSettings | None,
        descheduler: tuple[str, ...] | None,
        estimator: tuple[str, ...] | None,
        start_timeout: float,
        kind: KindSettings,
        **own: Any,
    ) -> None:
        # A CI job is cancelled with SIGTERM, and a shell starts background jobs with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        tools.refuse_options_of_other_targets(target)
        if workers == "auto":
            workers = 1 if TARGETS[target].is_serial else os.cpu_count() or 1
        check_workers(target, workers)
        settings = Settings(target, timeout, start_timeout, extender, descheduler or (), kind, estimator or (), sockets)
        try:
            command(settings=settings, workers=1 if settings.is_serial else workers, **own)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(130)

    return with_settings


def announce_kubeconfig(settings: Settings) -> None:
    if settings.extender and settings.extender.url:
        click.echo(f"The extender's cluster will be at {settings.extender.kubeconfig}", err=True)
