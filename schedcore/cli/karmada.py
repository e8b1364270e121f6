"""The flags that Karmada's descheduler and estimator share, under Karmada's names."""

import logging
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from schedcore.cli import options
from schedcore.errors import InputError
from schedcore.process.commands import Decorator, NumberRange, gathered

if TYPE_CHECKING:
    from schedcore.kube.client import HttpApi
    from schedcore.process.monitoring import Monitor

log = logging.getLogger("schedcore")

_METRICS_PORT = 8080
_IGNORED_SWITCHES = (
    *("enable-pprof", "logtostderr", "alsologtostderr", "legacy-stderr-threshold-behavior", "add-dir-header"),
    *("one-output", "skip-headers", "skip-log-headers", "log-json-split-stream", "log-text-split-stream"),
)
_IGNORED_SETTINGS = (
    *("profiling-bind-address", "vmodule", "stderrthreshold", "alsologtostderrthreshold", "log-backtrace-at"),
    *("log-dir", "log-file", "log-file-max-size", "log-flush-frequency"),
    *("log-json-info-buffer-size", "log-text-info-buffer-size"),
)
_ALWAYS_ON = ("ResourceQuotaEstimate", "SchedulingOvercommitProtection")

command = partial(
    click.command,
    context_settings={"token_normalize_func": lambda flag: flag.replace("_", "-")},  # As in Karmada: --log_dir.
    epilog="Karmada's flags for verbosity, log files and profiling are accepted, and have no effect.",
)


@dataclass(frozen=True)
class Common:
    kubeconfig: Path | None
    master: str | None
    kube_api_qps: float
    kube_api_burst: int
    health_probe_bind_address: tuple[str, int] | None
    metrics_bind_address: tuple[str, int] | None

    def api(self) -> "HttpApi":
        from schedcore.kube.client import HttpApi
        from schedcore.kube.rate_limit import RateLimiter

        endpoint = options.endpoint(self.kubeconfig, self.master)
        return HttpApi(endpoint, throttle=RateLimiter(self.kube_api_qps, self.kube_api_burst))

    @property
    def own_host(self) -> str:
        """The address at which the program is told to be reachable, or else loopback."""
        return self.health_probe_bind_address[0] if self.health_probe_bind_address else "127.0.0.1"

    async def serve(self, stack: AsyncExitStack, monitor: "Monitor") -> None:
        """Serve health and metrics until the stack closes. Raises InputError if a port is taken."""
        from schedcore.process.serving import serve

        addresses = {"health-probe": self.health_probe_bind_address, "metrics": self.metrics_bind_address}
        for purpose, address in addresses.items():
            if address is None:
                continue
            try:
                port = await stack.enter_async_context(serve(monitor.handle, *address))
            except InputError as error:
                raise InputError(f"{error}; give --{purpose}-bind-address another address, or 0 for none") from None
            log.info("%s on %s:%d", purpose.removesuffix("-probe"), address[0], port)


def _bind_address(flag: str, port: int) -> Decorator:
    def address(text: str) -> tuple[str, int] | None:
        return None if text == "0" else options.address(text)

    return click.option(
        flag,
        type=address,
        metavar="HOST:PORT",
        default=f"127.0.0.1:{port}",
        help="Where to serve it, or 0 for nowhere.",
    )


def _verbosity(text: str) -> int:
    """Click leaves the equals sign of `-v=4` in the value."""
    try:
        return int(text.removeprefix("="))
    except ValueError:
        raise ValueError(f"{text!r} is not an integer") from None


def _say_ignored(context: click.Context, option: click.Parameter, value: Any) -> None:
    if context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE:
        log.warning("%s has no effect here", option.opts[0])


_IGNORED: dict[str, Any] = {"hidden": True, "expose_value": False, "callback": _say_ignored}


def _check_gates(context: click.Context, option: click.Parameter, lists: tuple[str, ...]) -> None:
    """Any name is taken, as each release of Karmada has new ones."""
    for gate in filter(str.strip, ",".join(lists).split(",")):
        name, _, value = map(str.strip, gate.partition("="))
        if not (name and value):
            raise click.BadParameter(f"{gate!r} is not NAME=true or NAME=false")
        if not click.BOOL.convert(value, option, context) and name in _ALWAYS_ON:
            log.warning("the feature gate %s has no effect here: what it turns on is always done", name)


def estimator_tuning(run: Callable[..., None]) -> Callable[..., None]:
    """The flags that only Karmada's estimator has, and ours does not need."""
    gates = click.option("--feature-gates", multiple=True, hidden=True, expose_value=False, callback=_check_gates)
    return gates(click.option("--parallelism", type=int, **_IGNORED)(run))


def common(health_port: int) -> Decorator:
    """The command gets `common`."""
    return gathered(
        "common",
        Common,
        list(Common.__annotations__),
        options.kubeconfig,
        click.option("--master", metavar="URL", help="The API server, in place of the kubeconfig's."),
        options.log_format("--logging-format"),
        click.option("--kube-api-qps", type=NumberRange(0.001), default=40, help="Requests a second, at most."),
        click.option("--kube-api-burst", type=click.IntRange(1), default=60, help="Requests at once, at most."),
        _bind_address("--health-probe-bind-address", health_port),
        _bind_address("--metrics-bind-address", _METRICS_PORT),
        click.option("-v", "--v", type=_verbosity, expose_value=False, hidden=True),
        *(options.switch(f"--{name}", **_IGNORED) for name in _IGNORED_SWITCHES),
        *(click.option(f"--{name}", **_IGNORED) for name in _IGNORED_SETTINGS),
    )
