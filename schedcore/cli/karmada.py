"""The flags that Karmada's descheduler and estimator share, under Karmada's names."""

import logging
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from schedcore.cli import options
from schedcore.errors import InputError
from schedcore.process.commands import Decorator, NumberRange, gathered

if TYPE_CHECKING:
    from schedcore.kube.client import HttpApi
    from schedcore.process.monitoring import Monitor

log = logging.getLogger("schedcore")

_METRICS_PORT = 8080


@dataclass(frozen=True)
class Common:
    kubeconfig: Path | None
    kube_api_qps: float
    kube_api_burst: int
    health_probe_bind_address: str | None
    metrics_bind_address: str | None

    def api(self) -> "HttpApi":
        from schedcore.kube.client import HttpApi
        from schedcore.kube.rate_limit import RateLimiter

        return HttpApi(options.endpoint(self.kubeconfig), throttle=RateLimiter(self.kube_api_qps, self.kube_api_burst))

    async def serve(self, stack: AsyncExitStack, monitor: "Monitor", health_port: int) -> None:
        """A port that was asked for must be free. A default one that is taken is only reported."""
        from schedcore.process.serving import serve

        ports = {
            "health": (self.health_probe_bind_address, health_port),
            "metrics": (self.metrics_bind_address, _METRICS_PORT),
        }
        for purpose, (asked, default) in ports.items():
            if asked == "0":
                continue
            host, port = options.address(asked or f":{default}")
            try:
                port = await stack.enter_async_context(serve(monitor.handle, host, port))
                log.info("%s on %s:%d", purpose, host, port)
            except InputError as error:
                if asked:
                    raise
                log.warning("no port for %s: %s", purpose, error)


def _address(text: str) -> str:
    options.address(text)
    return text


def common(health_port: int) -> Decorator:
    """The command gets `common`."""
    return gathered(
        "common",
        Common,
        list(Common.__annotations__),
        options.kubeconfig,
        options.log_format,
        click.option("--kube-api-qps", type=NumberRange(0.001), default=40, help="Requests a second, at most."),
        click.option("--kube-api-burst", type=click.IntRange(1), default=60, help="Requests at once, at most."),
        click.option(
            "--health-probe-bind-address",
            type=_address,
            metavar="HOST:PORT",
            help=f"0 for none.  [default: 127.0.0.1:{health_port}]",
        ),
        click.option(
            "--metrics-bind-address",
            type=_address,
            metavar="HOST:PORT",
            help=f"0 for none.  [default: 127.0.0.1:{_METRICS_PORT}]",
        ),
        click.option("-v", "--v", type=int, expose_value=False, help="Accepted, and ignored."),
    )
