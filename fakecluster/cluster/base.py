"""What a test can do with any cluster, fake or real."""

import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from fakecluster import builders
from fakecluster.apiserver.registry.selector_syntax import parse_labels
from fakecluster.cluster.diff import difference
from fakecluster.cluster.environment import redirected
from fakecluster.cluster.inputs import documents_of
from fakecluster.cluster.kubelet import Kubelet
from fakecluster.schema.manifests import ManifestChecker
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.kube.api import Api
from schedcore.model.objects import Key, Obj
from schedcore.model.quantity import Quantity
from schedcore.model.resources import Resource

if TYPE_CHECKING:
    from kubernetes.client import ApiClient

_Objects: TypeAlias = list[Obj]
_Result = TypeVar("_Result")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.001, 0.05


class Cluster(ABC):
    def __init__(self) -> None:
        self.kubelet = Kubelet(self._request, parse_labels)
        self._off_loop = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def settle(self, timeout: float = ...) -> None: ...

    @property
    @abstractmethod
    def kubeconfig(self) -> str: ...

    def as_default(self) -> AbstractContextManager[None]:
        """Inside the block, clients and programs that look for the user's cluster find this one."""
        return redirected(self.kubeconfig)

    def api_client(self) -> "ApiClient":
        """A new client of the official library. It is closed with the cluster."""
        from kubernetes import config

        client = config.new_client_from_config(self.kubeconfig, persist_config=False)
        self._off_loop.callback(client.rest_client.pool_manager.clear)
        return self._off_loop.enter_context(client)

    def add_nodes(
        self,
        count: int = 1,
        *,
        cpu: Quantity = "4",
        memory: Quantity = "8Gi",
        pods: int = 110,
        labels: Mapping[str, str] | None = None,
    ) -> _Objects:
        """Add nodes under the first free names of `node-1`, `node-2` and so on."""

        async def add(api: Api) -> _Objects:
            taken = await self._nodes(api)
            names = (name for number in itertools.count(1) if Key("", name := f"node-{number}") not in taken)
            nodes = [builders.node(next(names), cpu=cpu, memory=memory, pods=pods, labels=labels) for _ in range(count)]
            return await self._write([Located.of(node, "add_nodes") for node in nodes])

        return self._request(add)

    def apply(self, source: Any) -> _Objects:
        """Create objects, or merge them into those that exist, and return them as stored.

        `source` is a file, a folder, YAML text, a dict, a model of the official client, or a list of those.
        If any object is refused, InputError names its place and nothing is written.
        """
        manifests = objects_in(documents_of(source))
        checker = ManifestChecker()
        for manifest in manifests:
            checker.check(manifest)
        return self._request(lambda api: self._write(manifests))

    def get(self, kind: str, name: str, namespace: str = "default") -> Obj:
        """One object. `kind` is spelt as for kubectl: `Pod`, `pods`, `po`. Raises LookupError."""
        resource = self._known(kind)
        key = Key(namespace if resource.namespaced else "", name)
        obj = self._request(lambda api: api.find(resource, key))
        if obj is None:
            raise LookupError(f"{resource.kind} {key} not found")
        return obj

    def list(self, kind: str, namespace: str | None = None, *, labels: str = "") -> _Objects:
        """The objects of one namespace, or of all. `labels` is a selector such as `app=web`."""
        resource = self._known(kind)
        return self._request(lambda api: api.list(resource, namespace or "", labelSelector=labels))

    def wait_for(
        self, kind: str, name: str, fields: Obj | None = None, *, namespace: str = "default", timeout: float = 30
    ) -> Obj:
        """The object, once it exists and has these fields. A mapping may hold more, and None asks for an absent field.

        It waits in real time, for what a program outside does. Raises AssertionError with a diff.
        """
        __tracebackhide__ = True
        return self._wait(kind, Key(namespace, name), fields or {}, timeout) or {}

    def wait_until_gone(self, kind: str, name: str, *, namespace: str = "default", timeout: float = 30) -> None:
        __tracebackhide__ = True
        self._wait(kind, Key(namespace, name), None, timeout)

    def _wait(self, kind: str, key: Key, fields: Obj | None, timeout: float) -> Obj | None:
        __tracebackhide__ = True
        resource, deadline, pause = self._known(kind), time.monotonic() + timeout, _FIRST_PAUSE
        key = key if resource.namespaced else Key("", key.name)
        while True:
            obj = self._request(lambda api: api.find(resource, key))
            if not (diff := difference(fields, obj)):
                return obj
            if time.monotonic() > deadline:
                raise AssertionError(f"{resource.kind} {key} is not as expected after {timeout:g} s:\n{diff}")
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def _known(self, kind: str) -> Resource:
        if resource := self._resource(kind):
            return resource
        raise LookupError(f'the cluster has no kind "{kind}"')

    @abstractmethod
    def _resource(self, kind: str) -> Resource | None: ...

    @abstractmethod
    def _request(self, work: Callable[[Api], Awaitable[_Result]]) -> _Result: ...

    @abstractmethod
    async def _write(self, manifests: Sequence[Located]) -> _Objects: ...

    @abstractmethod
    async def _nodes(self, api: Api) -> Container[Key]: ...
