"""An extender in the test's own process, called over HTTP."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp

from schedcore.extender.service import Extender
from schedcore.extender.touch import ANNOTATION
from schedcore.process.serving import serve
from tests.support.objects import IP, NETWORK
from tests.support.services import connect

WANTS = {NETWORK: "net"}


@asynccontextmanager
async def extender(cluster, synced=True, client=None, **options):
    async with client or connect(cluster) as api, aiohttp.ClientSession() as session:
        running = Extender(api, **options)
        async with serve(running.handle) as port, running:

            async def call(route, body=None, method="POST"):
                data = body if isinstance(body, bytes) else json.dumps(body)
                async with session.request(method, f"http://127.0.0.1:{port}{route}", data=data) as response:
                    return response.status, await response.text()

            async def post(verb, body):
                status, text = await call(f"/k8s/{verb}", body)
                assert status == 200, text
                return json.loads(text)

            async def bind(name, on="a", **more):
                request = {"PodName": name, "PodNamespace": "default", "Node": on, **more}
                return (await post("bind", request))["Error"]

            async def offer(name, nodes=("a", "b")):
                return await post("predicates", {"Pod": cluster.get("pod", name), "NodeNames": list(nodes)})

            running.call, running.post, running.bind, running.offer, running.api = call, post, bind, offer, api
            if synced:
                await until(lambda: not running.unready())
            yield running


def addresses(cluster):
    return [each["metadata"]["annotations"][IP] for each in cluster.list("pods") if "nodeName" in each["spec"]]


def retried(cluster):
    listed = (each["metadata"] for each in cluster.list("pods"))
    return [metadata["name"] for metadata in listed if ANNOTATION in metadata.get("annotations", ())]


async def stall_watch(cluster, resource):
    """The extender stays ready, but hears of no further change to the resource."""
    await until(lambda: cluster.requests.matching("watch", resource.plural))
    cluster.faults.delay("1h", verb="watch", resource=resource.plural)
    cluster.faults.cut_watches(resource=resource.plural)
    await until(lambda: len(cluster.requests.matching("watch", resource.plural)) > 1)


async def until(probe):
    """The test's own time-out ends a wait that is in vain."""
    while not probe():
        await asyncio.sleep(0.01)
