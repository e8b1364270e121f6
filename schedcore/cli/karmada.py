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
    health_probe_bind_address: tuple[str, int] | None
    metrics_bind_address: tuple[str, int] | None

    def api(self) -> "HttpApi":
        from schedcore.kube.client import HttpApi
        from schedcore.kube.rate_limit import RateLimiter

        return HttpApi(options.endpoint(self.kubeconfig), throttle=RateLimiter(self.kube_api_qps, self.kube_api_burst))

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

    return click.option(flag, type=address, metavar="HOST:PORT", default=f"127.0.0.1:{port}", help="0 for none.")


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
        _bind_address("--health-probe-bind-address", health_port),
        _bind_address("--metrics-bind-address", _METRICS_PORT),
        click.option("-v", "--v", type=int, expose_value=False, help="Accepted, and ignored."),
    )
