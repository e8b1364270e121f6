"""What is left to do for a pod once it has a node. As `bindingCycle` of `pkg/scheduler/schedule_one.go`."""

from collections import deque
from collections.abc import Iterable

from fakecluster.scheduler.extenders import ExtenderClient
from fakecluster.scheduler.framework import AssumedPod, PluginError, Wait
from schedcore.kube.api import Api, ApiError
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.objects import key_of
from schedcore.state import ClusterState


class Outdated(Exception):
    """An object has changed since it was reserved, so the pod must be scheduled again."""


class BindingCycle:
    def __init__(self, assumed: AssumedPod, state: ClusterState) -> None:
        """Run the reserve plugins. What they change counts in `state` at once. Raises PluginError."""
        self.assumed = assumed
        self.unwritten = deque(write for reserve in assumed.profile.reserve for write in reserve(assumed, state))
        self._state = state
        state.assume(assumed.pod)
        for write in self.unwritten:
            state.observe(write.resource, write.old, write.new)

    async def write_next(self, api: Api, lister: Lister) -> None:
        """Write one reserved object. Raises PluginError or Outdated."""
        write = self.unwritten[0]
        stored = lister.get(write.resource, key_of(write.old))
        if stored is None or stored["metadata"]["resourceVersion"] != write.old["metadata"]["resourceVersion"]:
            raise Outdated
        try:
            await api.update(write.resource, write.new)
        except ApiError as error:
            raise PluginError(f'running PreBind plugin "{write.plugin}": {error}') from None
        self.unwritten.popleft()

    def pre_bind(self, now: float) -> Wait | None:
        """What the pod must still wait for. Raises PluginError."""
        waits = (pre_bind(self.assumed, self._state, now) for pre_bind in self.assumed.profile.pre_bind)
        return next(filter(None, waits), None)

    async def bind(self, api: Api, extenders: Iterable[ExtenderClient]) -> None:
        """Raises PluginError or ExtenderError."""
        pod = self.assumed.pod
        if extender := next((each for each in extenders if each.config.bind_verb and each.is_interested(pod)), None):
            await extender.bind(pod, pods.node_of(pod))
        else:
            await self.assumed.profile.bind(pod, api)
