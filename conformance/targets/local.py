"""Real control-plane binaries on loopback. Planes start when first needed, and are reset between scenarios."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from conformance.settings import Settings
from conformance.targets.real_environment import real_environment
from conformance.targets.target import Cluster, Diagnosis, Environment, Layout, Target, release_warnings
from fakecluster.karmada import hub
from fakecluster.real import binaries
from fakecluster.real.pool import Pool
from fakecluster.real.quiescence import pending_work
from fakecluster.real.stand_ins import WITHOUT_RESIZER, RemoteManager
from schedcore.inventory import crds
from schedcore.model.objects import Obj


class LocalTarget(Target):
    features = frozenset({"multi-cluster", "simulated-nodes"})
    timeout = 45

    def __init__(self, settings: Settings | None = None) -> None:
        super().__init__(settings)
        self._pool = Pool()

    @classmethod
    def check_machine(cls) -> None:
        binaries.require(*binaries.PROGRAMS)

    def diagnose(self) -> Diagnosis:
        installed = list(filter(binaries.find, binaries.PROGRAMS))
        versions = {program: binaries.version(program) for program in installed if program != "etcd"}
        warnings = []
        for version in dict.fromkeys(versions.values()):
            programs = ", ".join(program for program in versions if versions[program] == version)
            warnings += release_warnings(programs, version, f"Install with: {binaries.HOW_TO_INSTALL}")
        if "etcd" in installed and (shortcoming := binaries.etcd_shortcoming()):
            warnings.append(shortcoming)
        return Diagnosis(versions.get("kube-apiserver", ""), warnings)

    async def close(self) -> None:
        await self._pool.close()

    @asynccontextmanager
    async def environment(self, layout: Layout) -> AsyncIterator[Environment]:
        async with AsyncExitStack() as stack:

            async def borrow(scheduler_config: Obj | None) -> Cluster:
                """With no scheduler configuration it is a hub."""
                if scheduler_config is None:
                    lent = self._pool.lend(hub.CRDS_PATH, controllers=False)
                else:
                    lent = self._pool.lend(crds.PATH, scheduler_config=scheduler_config)
                plane = await stack.enter_async_context(lent)
                return Cluster(plane.api, plane.access.kubeconfig)

            main = await borrow(None if layout.members else layout.scheduler_config)
            members = {name: await borrow(layout.member_configs.get(name, {})) for name in layout.members}
            async with real_environment(
                main,
                members,
                layout.hub_controllers,
                partial(RemoteManager.stand_in, controllers=WITHOUT_RESIZER),
                pending_work,
            ) as environment:
                yield environment
