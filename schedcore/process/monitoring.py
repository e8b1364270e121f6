"""What every service tells its operators: health, readiness and Prometheus metrics."""

from collections.abc import Callable
from typing import TypeVar

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

_Metric = TypeVar("_Metric", Counter, Gauge, Histogram)
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Monitor:
    def __init__(self, prefix: str, unready: Callable[[], str | None]) -> None:
        """`unready` gives the reason, or None when the service is ready."""
        self._prefix = prefix
        self._unready = unready
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.metric(Gauge, "ready", "1 while the service is ready.").set_function(lambda: not unready())

    def metric(self, kind: type[_Metric], name: str, meaning: str, *labels: str) -> _Metric:
        return kind(f"{self._prefix}_{name}", meaning, labels, registry=self._registry)

    def answer(self, request: web.BaseRequest) -> web.Response | None:
        """None if the path is not one of ours."""
        match request.path:
            case "/readyz" if why := self._unready():
                return web.Response(text=f"not ready: {why}", status=503)
            case "/healthz" | "/readyz":
                return web.Response(text="ok")
            case "/metrics":
                return web.Response(body=generate_latest(self._registry), headers={"Content-Type": _METRICS_TYPE})
        return None

    async def handle(self, request: web.BaseRequest) -> web.Response:
        """For a port that serves nothing else."""
        response = self.answer(request)
        return (
            web.Response(text="this port has /healthz, /readyz and /metrics", status=404)
            if response is None
            else response
        )
