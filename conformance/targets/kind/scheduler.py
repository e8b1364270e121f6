"""Gives a kind cluster's own scheduler a configuration.

This happens once the cluster is up, so that no extender is asked about the system's pods.
"""

import hashlib
import json
from contextlib import AsyncExitStack

import yaml
from yarl import URL

from conformance.targets.kind import commands
from conformance.targets.kind.tunnel import tunnel
from fakecluster.real.plane import scheduler_document
from fakecluster.real.workspace import Workspace
from schedcore.kube.api import Api
from schedcore.model.objects import Key, Obj, annotations_of, has_condition
from schedcore.model.resources import PODS

_MANIFEST = "/etc/kubernetes/manifests/kube-scheduler.yaml"
_CONFIG = "/etc/kubernetes/conformance-scheduler.json"
_KUBECONFIG = "/etc/kubernetes/scheduler.conf"
_DIGEST = "conformance.schedcore.dev/configuration"
_PORT = 18897


class Scheduler:
    def __init__(self, workspace: Workspace, api: Api, node: str, stack: AsyncExitStack) -> None:
        self._workspace = workspace
        self._api = api
        self._node = node
        self._stack = stack
        self._relay_port = 0

    async def configure(self, config: Obj) -> None:
        """Its extender, if it has one, is on our loopback. The scheduler restarts only if something has changed."""
        extenders = []
        for extender in config.get("extenders", ()):
            url, has_tunnel = URL(extender["urlPrefix"]), bool(self._relay_port)
            self._relay_port = url.port or 0
            if not has_tunnel:
                prefix = ("docker", "exec", "--interactive", self._node)
                await self._stack.enter_async_context(tunnel(prefix, _PORT, lambda: self._relay_port))
            extenders.append(extender | {"urlPrefix": str(url.with_port(_PORT))})
        document = scheduler_document(config | {"extenders": extenders}, _KUBECONFIG)
        digest = hashlib.sha256(json.dumps(document).encode()).hexdigest()

        async def is_running() -> bool:
            pod = await self._api.find(PODS, Key("kube-system", f"kube-scheduler-{self._node}")) or {}
            return annotations_of(pod).get(_DIGEST) == digest and has_condition(pod, "Ready")

        if not await is_running():
            await self._write(_CONFIG, document)
            await self._write(_MANIFEST, _configured(yaml.safe_load(await self._in_node("cat", _MANIFEST)), digest))
            await commands.until(is_running, f"the scheduler of {self._node}")

    async def _write(self, path: str, document: Obj) -> None:
        await self._in_node(
            "sh", "-c", 'printf %s "$1" >"$2.new" && mv "$2.new" "$3"', "-", json.dumps(document), _CONFIG, path
        )

    async def _in_node(self, *command: str) -> str:
        return await commands.run(
            self._workspace, ["docker", "exec", self._node, *command], "configuring the scheduler"
        )


def _configured(pod: Obj, digest: str) -> Obj:
    """The static pod, with our configuration. Its probes are dropped, as they would delay readiness by ten seconds."""
    files = {"kubeconfig": _KUBECONFIG, "config": _CONFIG}
    container = {
        **{key: value for key, value in pod["spec"]["containers"][0].items() if key in ("name", "image", "resources")},
        "command": ["kube-scheduler", f"--config={_CONFIG}", "--secure-port=0"],
        "volumeMounts": [{"name": name, "mountPath": path, "readOnly": True} for name, path in files.items()],
    }
    volumes = [{"name": name, "hostPath": {"path": path, "type": "File"}} for name, path in files.items()]
    metadata = pod["metadata"] | {"annotations": {_DIGEST: digest}}
    return pod | {"metadata": metadata, "spec": pod["spec"] | {"containers": [container], "volumes": volumes}}
