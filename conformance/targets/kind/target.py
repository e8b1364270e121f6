"""kind clusters, which start when first needed and are reset between scenarios."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from conformance.settings import Settings
from conformance.targets.kind import commands, diagnosis
from conformance.targets.kind.cluster import KindCluster, kind_cluster, save_logs
from conformance.targets.kind.translated_api import Translated
from conformance.targets.kind.translation import Translation, choose_factors
from conformance.targets.kind.workers import Room, is_systems
from conformance.targets.real_environment import real_environment
from conformance.targets.target import Diagnosis, Environment, Layout, Target, Unsupported
from fakecluster.controllers.provisioner import Provisioner, Reclaimer
from fakecluster.real.quiescence import pending_work
from fakecluster.real.stand_ins import RemoteManager
from fakecluster.real.workspace import Workspace
from schedcore.errors import InputError
from schedcore.kube.api import ApiError, WatchingApi
from schedcore.model import pods
from schedcore.model.objects import Obj, dig, has_condition, key_of, name_of
from schedcore.model.resources import NODES, PODS

MAX_WORKERS = 9
"""The tenth would not sort after the ninth, and a scenario may rely on the order of its nodes."""
_HUB = -1


class KindTarget(Target):
    """Clusters are numbered: a scenario's one cluster, or its first member, is number 0."""

    features = frozenset({"multi-cluster"})
    timeout = 90
    is_serial = True

    def __init__(self, settings: Settings | None = None) -> None:
        super().__init__(settings)
        self._name = self.settings.kind.keep or f"conformance-{secrets.token_hex(3)}"
        self._sizes: dict[int, int] = {}
        self._running: dict[int, tuple[KindCluster, AsyncExitStack]] = {}
        self._stack = AsyncExitStack()
        self._broken: InputError | None = None

    @classmethod
    def check_machine(cls) -> None:
        commands.check_machine()

    def diagnose(self) -> Diagnosis:
        return diagnosis.diagnose(self.settings.kind.image)

    def plan_for(self, layout: Layout) -> None:
        for number, size in enumerate(map(len, _nodes(layout).values())):
            if size <= MAX_WORKERS:
                self._sizes[number] = max(self._sizes.get(number, 1), size)

    async def close(self) -> None:
        await self._stack.aclose()

    @asynccontextmanager
    async def environment(self, layout: Layout) -> AsyncIterator[Environment]:
        nodes = _nodes(layout)
        if max(map(len, nodes.values())) > MAX_WORKERS:
            raise Unsupported(f"needs more-nodes, which kind lacks: a cluster has at most {MAX_WORKERS} workers")
        self.plan_for(layout)
        numbers = {member: number for number, member in enumerate(nodes)} | ({None: _HUB} if layout.members else {})
        clusters = {member: await self._cluster(number) for member, number in numbers.items()}
        translated = await _assign_workers(layout, nodes, clusters)
        main = translated.pop(None)
        members = {str(name): lister for name, lister in translated.items()}
        try:
            async with real_environment(
                main, members, layout.hub_controllers, _provision, _pending_work
            ) as environment:
                yield replace(environment, save_logs=partial(self._save_logs, clusters))
        finally:
            if not ((task := asyncio.current_task()) and task.cancelling()):
                await asyncio.gather(*map(self._reset, numbers.values()))

    @cached_property
    def _workspace(self) -> Workspace:
        return self._stack.enter_context(Workspace())

    async def _cluster(self, number: int) -> KindCluster:
        if self._broken:  # Do not wait for the same failure once for each scenario.
            raise self._broken
        size = self._sizes.get(number)
        if number in self._running and len(self._running[number][0].workers) < (size or 0):
            await self._running.pop(number)[1].aclose()
        if number not in self._running:
            name = self._name + {0: "", _HUB: "-hub"}.get(number, f"-{number + 1}")
            starting = kind_cluster(self._workspace, name, size, self.settings.kind)
            stack = await self._stack.enter_async_context(AsyncExitStack())
            try:
                self._running[number] = await stack.enter_async_context(starting), stack
            except InputError as error:
                self._broken = error
                raise
        return self._running[number][0]

    async def _reset(self, number: int) -> None:
        cluster, stack = self._running.pop(number)
        try:
            if await cluster.baseline.restore():
                self._running[number] = cluster, stack
        except ApiError:
            pass
        if number not in self._running:
            await stack.aclose()

    async def _save_logs(self, clusters: Mapping[str | None, KindCluster], scenario: str) -> str:
        folder = Path(self.settings.kind.logs) / re.sub(r"[^\w-]", "_", scenario)
        await asyncio.gather(
            *(save_logs(self._workspace, each.name, folder / (member or "main")) for member, each in clusters.items())
        )
        return str(folder)


def _nodes(layout: Layout) -> dict[str | None, dict[str, Room]]:
    """For each cluster that runs pods."""
    members: Sequence[str | None] = layout.members
    return {member: _sizes(layout.manifests.get(member, ())) for member in members or [None]}


def _sizes(manifests: Iterable[Obj]) -> dict[str, Room]:
    """The size of each node as first written, in the order of their names."""
    nodes: dict[str, Room] = {}
    for node in (each for each in manifests if each["kind"] == NODES.kind):
        size = dig(node, "status", "allocatable") or dig(node, "status", "capacity")
        nodes.setdefault(name_of(node), Room.of(pods.amounts(size)))
    return dict(sorted(nodes.items()))


async def _assign_workers(
    layout: Layout, nodes: Mapping[str | None, Mapping[str, Room]], clusters: Mapping[str | None, KindCluster]
) -> dict[str | None, Translated]:
    """Give each node a worker that has just the node's allocatable CPU and memory left. Raises Unsupported."""
    parts = {member: dict(zip(nodes[member], clusters[member].workers.free, strict=False)) for member in nodes}
    rooms = (
        (nodes[member][node], clusters[member].workers.free[worker])
        for member in nodes
        for node, worker in parts[member].items()
    )
    factors = choose_factors(rooms, [list(each) for each in layout.manifests.values()])

    async def arrange(member: str | None) -> None:
        cluster, sizes = clusters[member], nodes[member]
        config = layout.scheduler_config if member is None else layout.member_configs.get(member, {})
        wanted = {
            worker: Room(sizes[node].cpu // factors["cpu"], sizes[node].memory // factors["memory"])
            for node, worker in parts[member].items()
        }
        await cluster.workers.park_all()
        await asyncio.gather(cluster.scheduler.configure(config), cluster.workers.leave_room(wanted))

    await asyncio.gather(*map(arrange, nodes))
    everywhere = {node: worker for part in parts.values() for node, worker in part.items()}
    pause = clusters[next(iter(nodes))].workers.pause_image
    return {
        member: Translated(
            each.api,
            each.kubeconfig.read_bytes,
            Translation(parts.get(member, everywhere), factors, pause),
            each.workers,
        )
        for member, each in clusters.items()
    }


class _FolderProvisioner(Provisioner):
    def source(self, volume: str) -> Obj:
        return {"hostPath": {"path": f"/var/lib/conformance/{volume}", "type": "DirectoryOrCreate"}}


async def _provision(manager: RemoteManager, api: WatchingApi) -> None:
    await manager.stand_in(api, (_FolderProvisioner, Reclaimer))


async def _pending_work(api: WatchingApi) -> str | None:
    """A pod that has been placed must run, which also shows that its volumes can be mounted."""
    if work := await pending_work(api, is_systems):  # First, or a pod that is placed between the lists would be missed.
        return work
    for pod in await api.list(PODS):
        if pods.node_of(pod) and pods.is_active(pod) and not is_systems(pod) and not has_condition(pod, "Ready"):
            return f"pod {key_of(pod)} is not running yet"
    return None
