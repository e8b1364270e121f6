"""The `fakecluster` command."""

import math
import shlex
from pathlib import Path

import click

from schedcore.commands import CommandGroup, forever, run_service
from schedcore.files.atomic import write_file

_PATH = click.Path(path_type=Path)


@click.group(cls=CommandGroup, context_settings={"show_default": True})
@click.version_option(package_name="fakecluster")
def main() -> None:
    """An in-memory Kubernetes cluster."""


@main.command()
@click.option("--kubeconfig", type=_PATH, required=True, help="Written once the cluster is ready.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="On 127.0.0.1; 0 takes a free one.")
@click.option("--nodes", type=click.IntRange(0, 100_000), default=0, help="Each has 4 CPUs and 8Gi of memory.")
@click.option("--load", type=_PATH, multiple=True, help="Manifests to apply: a file or a folder. Repeatable.")
@click.option("--controllers", default="all", metavar="all|none|A,B|all,-A", help="Which controllers run.")
@click.option("--scheduler-config", type=_PATH, help="A KubeSchedulerConfiguration.")
def serve(
    kubeconfig: Path,
    port: int,
    nodes: int,
    load: tuple[Path, ...],
    controllers: str,
    scheduler_config: Path | None,
) -> None:
    """Serve a cluster until interrupted."""
    from fakecluster.access import check_replaceable
    from fakecluster.cluster import FakeCluster

    check_replaceable(kubeconfig)

    async def run() -> None:
        with FakeCluster(controllers=controllers, scheduler_config=scheduler_config, port=port) as cluster:
            cluster.add_nodes(nodes)
            cluster.apply(load)
            await cluster.asettle(timeout=math.inf)
            write_file(kubeconfig, Path(cluster.kubeconfig).read_bytes(), private=True)
            click.echo(f"Ready. Use it with: export KUBECONFIG={shlex.quote(str(kubeconfig.absolute()))}")
            await forever()

    run_service(run())
