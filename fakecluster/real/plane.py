"""Starts etcd, kube-apiserver, kube-scheduler and kube-controller-manager."""

import asyncio
import json
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme

from fakecluster.real import binaries
from fakecluster.real.tunnel import CLOSED_PROXY, SOCKET, Tunnel
from fakecluster.real.workspace import Workspace
from fakecluster.runtime.credentials import Access, certificates, new_token
from schedcore.errors import InputError
from schedcore.kube.api import JSON, ApiError
from schedcore.kube.client import HttpApi
from schedcore.model.objects import Obj
from schedcore.process.serving import LOOPBACK

USER_AGENT = "fakecluster"
"""The API server records it as the manager of whatever is written through `ControlPlane.api`."""

_SCHEDULER = "kube-scheduler"
_START_SECONDS = 120
_SYSTEM_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease")
# etcd has no authentication, so it listens on sockets in our private folder. It wants a port even there.
_ETCD, _ETCD_PEER = "unix://etcd:0", "unix://etcd-peer:0"

# The API server must dial nothing but loopback. What it sends to nodes, pods and Services goes to the socket of a
# `Tunnel`. Until a Service is routed that does not exist, and its name is the explanation that the user sees.
_EGRESS = {
    "apiVersion": "apiserver.k8s.io/v1beta1",
    "kind": "EgressSelectorConfiguration",
    "egressSelections": [
        {
            "name": "cluster",
            "connection": {
                "proxyProtocol": "HTTPConnect",
                "transport": {"uds": {"udsName": SOCKET}},
            },
        }
    ],
}
# A webhook's URL is called through this proxy, on a port where nothing can listen. Go exempts loopback from a proxy.
_CLOSED_PROXY = f"http://{CLOSED_PROXY}"


@dataclass(frozen=True)
class ControlPlane:
    access: Access
    api: HttpApi
    kubeconfig: Path
    workspace: Workspace
    tunnel: Tunnel

    def start_scheduler(self, *flags: str) -> None:
        """For a plane without `controllers`. It reads the cluster as it is now before it tries its first pod."""
        program = binaries.require(_SCHEDULER)[_SCHEDULER]
        self.workspace.spawn(_SCHEDULER, [program, *_flags(self.access.port)[_SCHEDULER], *flags])

    def scheduler_log(self) -> str:
        return self.workspace.log_tail(_SCHEDULER, lines=100_000)


@asynccontextmanager
async def control_plane(
    *, controllers: bool = True, scheduler_config: Obj | None = None
) -> AsyncIterator[ControlPlane]:
    """A ready control plane. Without `controllers` it is only etcd and the API server. Raises InputError."""
    programs = binaries.require(*binaries.PROGRAMS)
    with Workspace() as workspace, socket.socket() as reservation:
        # Bound but not listening: the port stays ours, and the API server gets every connection.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        reservation.bind((LOOPBACK, 0))
        access = Access(reservation.getsockname()[1], new_token())
        _write_files(workspace.folder, access, scheduler_config or {})
        flags = _flags(access.port)
        if not controllers:  # Nothing would make the accounts that this plugin demands.
            flags["kube-apiserver"].append("--disable-admission-plugins=ServiceAccount")
        async with HttpApi(access.endpoint(certificates().new_client()), USER_AGENT) as api:
            plane = ControlPlane(access, api, workspace.folder / "kubeconfig", workspace, Tunnel(api, workspace.folder))
            for name in ("etcd", "kube-apiserver"):
                workspace.spawn(name, [programs[name], *flags[name]], HTTPS_PROXY=_CLOSED_PROXY)
            await _until_served(plane, "kube-apiserver", "/readyz")
            if controllers:
                for name in (_SCHEDULER, "kube-controller-manager"):
                    workspace.spawn(name, [programs[name], *flags[name]])
                for namespace in _SYSTEM_NAMESPACES:
                    for path in ("serviceaccounts/default", "configmaps/kube-root-ca.crt"):
                        await _until_served(plane, "kube-controller-manager", f"/api/v1/namespaces/{namespace}/{path}")
            yield plane


def _write_files(folder: Path, access: Access, scheduler_config: Obj) -> None:
    access.write_kubeconfig(folder / "kubeconfig")
    (folder / "server.crt").write_bytes(certificates().certificate_pem)
    (folder / "server.key").write_bytes(certificates().key_pem)
    clients = trustme.CA()  # Its own, so that no other plane accepts the certificates that this one signs.
    (folder / "clients.crt").write_bytes(clients.cert_pem.bytes())
    (folder / "clients.key").write_bytes(clients.private_key_pem.bytes())
    (folder / "tokens.csv").write_text(f"{access.token},admin,admin,system:masters\n")
    (folder / "egress.json").write_text(json.dumps(_EGRESS))
    (folder / "scheduler.json").write_text(json.dumps(scheduler_document(scheduler_config, "kubeconfig")))


def scheduler_document(config: Obj, kubeconfig: str) -> Obj:
    """For a scheduler that runs alone, and as fast as it can."""
    return {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        **config,
        "clientConnection": {"kubeconfig": kubeconfig, "qps": 1000, "burst": 1000},
        "leaderElection": {"leaderElect": False},
    }


def _flags(port: int) -> dict[str, list[str]]:
    """Each flag of etcd is one that 3.4, 3.5 and 3.6 all have."""
    return {
        "etcd": [
            "--data-dir=data",
            f"--listen-client-urls={_ETCD}",
            f"--advertise-client-urls={_ETCD}",
            f"--listen-peer-urls={_ETCD_PEER}",
            f"--initial-advertise-peer-urls={_ETCD_PEER}",
            f"--initial-cluster=default={_ETCD_PEER}",
            "--enable-grpc-gateway=false",
            "--unsafe-no-fsync",
        ],
        "kube-apiserver": [
            f"--etcd-servers={_ETCD}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={port}",
            "--permit-port-sharing",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--token-auth-file=tokens.csv",
            "--client-ca-file=clients.crt",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=server.key",
            "--service-account-signing-key-file=server.key",
            "--service-cluster-ip-range=198.51.100.0/24",
            "--allow-privileged",
            "--egress-selector-config-file=egress.json",
            "--kubelet-preferred-address-types=InternalIP",  # By default it looks a node's name up in DNS.
        ],
        _SCHEDULER: ["--config=scheduler.json", "--secure-port=0"],
        "kube-controller-manager": [
            "--kubeconfig=kubeconfig",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
            "--service-account-private-key-file=server.key",
            "--cluster-signing-cert-file=clients.crt",
            "--cluster-signing-key-file=clients.key",
            "--pvclaimbinder-sync-period=1s",
            "--flex-volume-plugin-dir=flex-volumes",
        ],
    }


async def _until_served(plane: ControlPlane, program: str, path: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while True:
        plane.workspace.check()
        try:
            await plane.api.send("GET", path, {}, b"", JSON)
        except ApiError:
            if time.monotonic() > deadline:
                log = plane.workspace.log_tail(program)
                raise InputError(f"{program} was not ready after {_START_SECONDS} s:\n{log}") from None
            await asyncio.sleep(0.05)
        else:
            return
