"""Creates a kind cluster or finds a kept one, and makes it as empty as a scenario expects."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from conformance.settings import KindSettings
from conformance.targets.kind import commands
from conformance.targets.kind.scheduler import Scheduler
from conformance.targets.kind.workers import BALLAST, PARKED, Workers, is_systems
from fakecluster import builders
from fakecluster.karmada import hub
from fakecluster.real.plane import USER_AGENT
from fakecluster.real.reset import Baseline
from fakecluster.real.workspace import Workspace
from schedcore.errors import InputError
from schedcore.inventory import crds
from schedcore.kube.api import Api
from schedcore.kube.client import HttpApi
from schedcore.kube.discovery import install_definitions
from schedcore.kube.endpoint import Endpoint
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, has_condition
from schedcore.model.resources import CONFIG_MAPS, NAMESPACES, NODES, PODS, SERVICE_ACCOUNTS, STORAGE_CLASSES, Resource

_RECORD = Key(BALLAST, "baseline")
"""It marks a cluster as ours, and lists what the cluster held before any scenario."""
_ALIVE = ("nodes", "csinodes", "certificatesigningrequests")


@dataclass(frozen=True)
class KindCluster:
    name: str
    api: HttpApi
    kubeconfig: Path
    baseline: Baseline
    workers: Workers
    scheduler: Scheduler


@asynccontextmanager
async def kind_cluster(
    workspace: Workspace, name: str, workers: int | None, settings: KindSettings
) -> AsyncIterator[KindCluster]:
    """With `workers` None it is a hub, which runs no workloads. Raises InputError."""
    kubeconfig = workspace.folder / f"{name}.kubeconfig"
    which = "--name", name, "--kubeconfig", str(kubeconfig)
    exists = name in (await commands.run(workspace, commands.kind("get", "clusters"), "listing clusters")).split()
    async with AsyncExitStack() as stack, AsyncExitStack() as connections:
        if exists:
            await commands.run(workspace, commands.kind("export", "kubeconfig", *which), f"finding the cluster {name}")
        else:
            delete = commands.kind("delete", "cluster", *which)
            if not settings.keep:
                workspace.if_killed(delete)
            stack.push_async_callback(commands.run, workspace, delete, f"deleting the cluster {name}")
            await _create(workspace, name, which, workers, settings)
        api = await connections.enter_async_context(HttpApi(Endpoint.from_kubeconfig(kubeconfig), USER_AGENT))
        baseline = await (_adopt(api, name) if exists else _prepare(api, name, workers))
        found = await Workers.find(api)
        if len(found) < (workers or 0):
            raise InputError(
                f"the kept cluster {name} has {len(found)} workers, and {workers} are needed;"
                f" remove it with: kind delete cluster --name {name}"
            )
        if settings.keep:
            stack.pop_all()
        scheduler = Scheduler(workspace, api, f"{name}-control-plane", connections)
        yield KindCluster(name, api, kubeconfig, baseline, found, scheduler)
        if settings.keep and workers is not None:
            with suppress(InputError):
                await scheduler.configure({})  # Its extender is about to go.


async def save_logs(workspace: Workspace, name: str, folder: Path) -> None:
    """What kind can gather. It fails if any one source does, so the failure is noted beside the rest."""
    try:
        await commands.run(workspace, commands.kind("export", "logs", "--name", name, str(folder)), "saving logs")
    except InputError as error:
        if folder.is_dir():
            (folder / "incomplete.txt").write_text(str(error), encoding="utf-8")


async def _create(
    workspace: Workspace, name: str, which: tuple[str, ...], workers: int | None, settings: KindSettings
) -> None:
    config = workspace.folder / f"{name}.json"
    config.write_text(json.dumps(_config(workers)))
    image = ("--image", settings.image) if settings.image else ()
    command = commands.kind("create", "cluster", "--retain", "--config", str(config), *which, *image)
    try:
        await commands.run(workspace, command, f"creating the cluster {name}")
    except InputError as error:
        await save_logs(workspace, name, folder := Path(settings.logs) / name)
        raise InputError(f"{error}\nThe nodes' logs are in {folder}" if folder.is_dir() else str(error)) from None


def _config(workers: int | None) -> Obj:
    flags = {
        "leader-elect": "false",
        "kube-api-qps": "1000",
        "kube-api-burst": "1000",
        "pvclaimbinder-sync-period": "1s",
    }
    if workers is None:
        flags["controllers"] = "serviceaccount,root-ca-cert-publisher"
    forms = {"v1beta3": flags, "v1beta4": [{"name": name, "value": value} for name, value in flags.items()]}
    patches = [
        {
            "apiVersion": f"kubeadm.k8s.io/{version}",
            "kind": "ClusterConfiguration",
            "controllerManager": {"extraArgs": form},
        }
        for version, form in forms.items()
    ]
    # Workers are tainted from the start, which keeps DNS and the like on the control plane.
    parked = json.dumps({"kind": "JoinConfiguration", "nodeRegistration": {"taints": [PARKED]}})
    return {
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "kind": "Cluster",
        "kubeadmConfigPatches": list(map(json.dumps, patches)),
        "nodes": [{"role": "control-plane"}, *[{"role": "worker", "kubeadmConfigPatches": [parked]}] * (workers or 0)],
    }


async def _prepare(api: Api, name: str, workers: int | None) -> Baseline:
    async def is_up() -> bool:
        nodes, all_pods = await asyncio.gather(api.list(NODES), api.list(PODS))
        ready = sum(has_condition(node, "Ready") for node in nodes)
        return ready == 1 + (workers or 0) and all(map(pods.node_of, all_pods))

    async def has_accounts() -> bool:
        wanted = ((SERVICE_ACCOUNTS, "default"), (CONFIG_MAPS, "kube-root-ca.crt"))
        return all([await api.find(kind, Key(where, each)) for where in ("default", BALLAST) for kind, each in wanted])

    await api.create(NAMESPACES, builders.namespace(BALLAST))
    await install_definitions(api, hub.CRDS_PATH if workers is None else crds.PATH)
    for storage_class in await api.list(STORAGE_CLASSES):  # A default one would be given to claims that name none.
        await api.delete(STORAGE_CLASSES, storage_class)
    await commands.until(has_accounts, f"the default service account of {name}")
    if workers is not None:
        await commands.until(is_up, f"the nodes and the system pods of {name}")
    baseline = await Baseline.take(api, _is_ignored)
    await api.create(CONFIG_MAPS, {"metadata": _RECORD._asdict(), "data": {"writes": json.dumps(baseline.writes)}})
    return baseline


async def _adopt(api: Api, name: str) -> Baseline:
    record = await api.find(CONFIG_MAPS, _RECORD)
    if record is None:
        raise InputError(
            f"the kind cluster {name} was not made by conformance, so it is left alone; choose another name"
        )
    baseline = Baseline(api, json.loads(record["data"]["writes"]), _is_ignored)
    if not await baseline.restore():
        raise InputError(
            f"the kept cluster {name} cannot be emptied; remove it with: kind delete cluster --name {name}"
        )
    return baseline


def _is_ignored(resource: Resource, obj: Obj) -> bool:
    return is_systems(obj) or resource.plural in _ALIVE
