"""Makes the clusters of a pytest session."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, cast

from fakecluster.cluster.base import Cluster
from fakecluster.cluster.fake import FakeCluster, Template
from fakecluster.cluster.inputs import is_path
from fakecluster.real.pool import Pool
from fakecluster.runtime import gaps, loop
from fakecluster.runtime.owner import Owner
from fakecluster.testing.isolation import switch
from fakecluster.testing.local import LocalCluster, skip
from schedcore.errors import InputError
from schedcore.files.paths import files_at
from schedcore.process.serving import LOOPBACK


class ClusterFactory:
    """The value of the `fake_cluster_factory` fixture. Clusters that are still open are closed with it."""

    def __init__(self, target: str) -> None:
        self._pool = Pool() if target == "local" else None
        self._templates: dict[str, tuple[list[bytes], Template, list[str]]] = {}
        """By the arguments: the digests of the files that they name, the cluster made of those, and its warnings."""
        self._open: set[Cluster] = set()
        self._owner = Owner()

    def __call__(
        self,
        *,
        nodes: int | Mapping[str, Any] = 0,
        manifests: object = (),
        controllers: str = "all",
        scheduler_config: object = None,
        seed: int = 0,
        frozen_clock: bool = False,
        like_kind: bool = False,
        port: int = 0,
        host: str = LOOPBACK,
    ) -> FakeCluster:
        """A new cluster. `nodes` is a count, or the arguments of `add_nodes`, and `manifests` is what `load` takes.

        The other options are those of FakeCluster. Nodes and manifests are written once for each set of arguments
        and each content of the files, and later clusters are forks.
        """
        switch.current().isolate()
        options: dict[str, Any] = {
            "controllers": controllers,
            "scheduler_config": scheduler_config,
            "seed": seed,
            "frozen_clock": frozen_clock,
            "like_kind": like_kind,
        }
        if self._pool:
            self._owner.check()
            asked = {
                "controllers": controllers != "all",
                "scheduler_config": scheduler_config is not None,
                "frozen_clock": frozen_clock,
                "like_kind": like_kind,
                "port": port,
                "host": host != LOOPBACK,
            }
            for name in filter(asked.get, asked):
                skip(f"the option {name}")
            # It stands in for a FakeCluster, and skips the test that reaches for what it lacks.
            cluster = self._keep(cast(FakeCluster, LocalCluster(self._pool)))
            _set_up(cluster, nodes, manifests, cluster.apply)
            return cluster
        if not (nodes or manifests or like_kind):
            return self._keep(FakeCluster(**options, port=port, host=host))
        return self._keep(self._template(nodes, manifests, options).start(port, host))

    def close(self) -> None:
        with ExitStack() as stack:
            if (pool := self._pool) and self._owner.is_here:
                stack.callback(lambda: loop.run(pool.close()))
            for cluster in self._open:
                stack.callback(cluster.close)

    def _template(self, nodes: int | Mapping[str, Any], manifests: object, options: dict[str, Any]) -> Template:
        key, digests = repr((nodes, manifests, options)), list(_digests([manifests, options["scheduler_config"]]))
        if key not in self._templates or self._templates[key][0] != digests:
            with FakeCluster(**options) as cluster, gaps.collecting() as warnings:
                _set_up(cluster, nodes, manifests, cluster.load)
                self._templates[key] = digests, cluster._template(), warnings
        _, template, warnings = self._templates[key]
        gaps.warn(warnings)
        return template

    def _keep(self, cluster: FakeCluster) -> FakeCluster:
        self._open.add(cluster)
        cluster._off_loop.callback(self._open.discard, cluster)
        cluster._on_enter = switch.current().as_fallback
        return cluster


def _set_up(
    cluster: Cluster, nodes: int | Mapping[str, Any], manifests: object, write: Callable[[Any], object]
) -> None:
    arguments: Mapping[str, Any] = {"count": nodes} if isinstance(nodes, int) else nodes
    cluster.add_nodes(**arguments)
    cluster.settle()
    write(manifests)
    cluster.settle()


def _digests(source: Any) -> Iterator[bytes]:
    """Of the names and contents of the files that `source` names. A file's time can stay the same when it changes."""
    if isinstance(source, list | tuple):
        for each in source:
            yield from _digests(each)
    elif is_path(source):
        with suppress(InputError, OSError):  # Loading will report a path that cannot be read.
            for file in filter(Path.is_file, files_at(Path(source))):
                with file.open("rb") as content:
                    yield bytes(file) + hashlib.file_digest(content, "sha256").digest()
