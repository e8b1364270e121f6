"""Answers every request with the same pod. It shows what aiohttp and TLS cost with no API server behind them."""

from pathlib import Path

import click
import msgspec
from aiohttp import web

from benchmarks import workloads
from fakecluster.apiserver.request import MAX_BODY_BYTES
from fakecluster.runtime.credentials import Access, certificates, new_token
from schedcore.kube.api import JSON
from schedcore.process.commands import forever, run_service, tune_collector
from schedcore.process.serving import read_body, serve

_POD = msgspec.json.encode(workloads.pod(0))


async def _answer(request: web.BaseRequest) -> web.Response:
    if request.body_exists:
        await read_body(request, MAX_BODY_BYTES)
    return web.Response(body=_POD, content_type=JSON)


@click.command()
@click.option("--kubeconfig", type=Path, required=True)
def main(kubeconfig: Path) -> None:
    async def run() -> None:
        async with serve(_answer, tls=certificates().server) as port:
            Access(port, new_token()).write_kubeconfig(kubeconfig)
            click.echo("Ready")
            await forever()

    tune_collector()
    run_service(run())


main()
