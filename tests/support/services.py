"""schedcore's async parts, attached to a fake cluster from a synchronous test."""

from contextlib import asynccontextmanager
from pathlib import Path

from schedcore.kube.client import HttpApi
from schedcore.kube.endpoint import Endpoint


class MeddlingApi(HttpApi):
    """`meddle(method, path, send)` stands between a service and its cluster, and may call `send` or not."""

    meddle = None

    async def send(self, method, path, *rest):
        def send():
            return HttpApi.send(self, method, path, *rest)

        return await (self.meddle(method, path, send) if self.meddle else send())


@asynccontextmanager
async def connect(cluster):
    async with MeddlingApi(Endpoint.from_kubeconfig(Path(cluster.kubeconfig))) as api:
        yield api
