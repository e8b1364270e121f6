"""Binds a pod through the API server. As `plugins/defaultbinder`."""

from fakecluster.scheduler.framework import Plugin, PluginError
from schedcore.kube.api import Api, ApiError
from schedcore.model import pods
from schedcore.model.objects import Obj


async def _bind(pod: Obj, api: Api) -> None:
    try:
        await api.bind(pod, pods.node_of(pod))
    except ApiError as error:
        raise PluginError(f'running Bind plugin "{PLUGIN.name}": {error}') from None


PLUGIN = Plugin("DefaultBinder", ("bind",), bind=_bind)
