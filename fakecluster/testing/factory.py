"""Makes the clusters of a pytest session."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from fakecluster.cluster.base import Cluster
from fakecluster.cluster.fake import FakeCluster
from fakecluster.real.pool import Pool
from fakecluster.runtime import loop
from fakecluster.testing.local import LocalCluster, skip


class ClusterFactory:
    """Call it for a new cluster. Those that are still open are closed with it."""

    def __init__(self, target: str) -> None:
        self._pool = Pool() if target == "local" else None
        self._moulds: dict[str, Callable[[], FakeCluster]] = {}
        self._open: set[Cluster] = set()

    def __call__(self, *, nodes: int | Mapping[str, Any] = 0, manifests: Any = (), **options: Any) -> Any:
        """`nodes` is a count, or the arguments of `add_nodes`. The other options are those of FakeCluster.

        Nodes and manifests are written once for each set of arguments, and later clusters are forks.
        """
        cluster: Cluster
        if self._pool:
            for name, value in options.items():
                if name != "seed" and (name, value) not in (("controllers", "all"), ("frozen_clock", False)):
                    skip(f"the option {name}")
            cluster = self._keep(LocalCluster(self._pool))
            _set_up(cluster, nodes, manifests, cluster.apply)
            return cluster
        if not (nodes or manifests):
            return self._keep(FakeCluster(**options))
        if (key := repr((nodes, manifests, sorted(options.items())))) not in self._moulds:
            with FakeCluster(**options) as template:
                _set_up(template, nodes, manifests, template.load)
                self._moulds[key] = template._template()
        return self._keep(self._moulds[key]())

    def close(self) -> None:
        with ExitStack() as stack:
            if pool := self._pool:
                stack.callback(lambda: loop.run(pool.close()))
            for cluster in self._open:
                stack.callback(cluster.close)

    def _keep(self, cluster: Cluster) -> Cluster:
        self._open.add(cluster)
        cluster._off_loop.callback(self._open.discard, cluster)
        return cluster


def _set_up(cluster: Cluster, nodes: int | Mapping[str, Any], manifests: Any, write: Callable[[Any], object]) -> None:
    arguments: Mapping[str, Any] = {"count": nodes} if isinstance(nodes, int) else nodes
    cluster.add_nodes(**arguments)
    cluster.settle()
    write(manifests)
    cluster.settle()
