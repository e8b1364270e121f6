"""What a test can do with any cluster, fake or real."""

import itertools
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from fakecluster import builders
from fakecluster.apiserver.registry.selector_syntax import parse_labels
from fakecluster.cluster.clients import Destination
from fakecluster.cluster.diff import difference
from fakecluster.cluster.environment import OWN_PORTS, ROUTERS, redirected
from fakecluster.cluster.inputs import documents_of
from fakecluster.cluster.kubelet import Kubelet
from fakecluster.runtime import loop
from fakecluster.runtime.credentials import Access, certificates
from fakecluster.runtime.folders import PrivateFolder
from fakecluster.runtime.owner import Owner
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
    """A running cluster. It is a context manager that closes it."""

    def __init__(self) -> None:
        self.kubelet = Kubelet(self._request, parse_labels)
        self._owner = Owner()
        self._is_closed = False
        self._on_loop = AsyncExitStack()
        self._off_loop = ExitStack()
        self._on_enter: Callable[[Cluster], AbstractContextManager[None]] | None = None
        self._lock = threading.Lock()
        self._written: Destination | None = None

    def __enter__(self) -> Self:
        if self._on_enter:
            self._check_usable()
            self._off_loop.enter_context(self._on_enter(self))
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop, and free the port and the kubeconfig. In a forked child this does nothing."""
        if self._owner.is_here:
            with self._lock, self._off_loop:
                self._is_closed = True
                loop.run(self._on_loop.aclose())

    @abstractmethod
    def settle(self, timeout: float = ...) -> None: ...

    @abstractmethod
    async def asettle(self, timeout: float = ...) -> None: ...

    @property
    def kubeconfig(self) -> str:
        """The path of a kubeconfig file that leads to this cluster alone, and lasts as long as it does."""
        return self._destination().kubeconfig

    def as_default(self) -> AbstractContextManager[None]:
        """Inside the block, clients and programs that look for the user's cluster find this one."""
        self._check_usable()
        route = ROUTERS.get(os.getpid())
        return route(self) if route else redirected(self._destination())

    def api_client(self) -> "ApiClient":
        """A new client of the official library, for this cluster alone. It is closed with the cluster."""
        from kubernetes.client import ApiClient, Configuration

        client = ApiClient(self._destination().configure(Configuration()))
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

    def _check_usable(self) -> None:
        self._owner.check()
        if self._is_closed:
            raise RuntimeError("the cluster is closed")

    def _destination(self) -> Destination:
        self._owner.check()  # A child may have inherited the lock while it was held.
        with self._lock:
            self._check_usable()
            if self._written is None:
                access, folder = self._access, PrivateFolder()
                self._off_loop.callback(folder.remove)
                kubeconfig, authority = folder.path / "kubeconfig", folder.path / "ca.crt"
                access.write_kubeconfig(kubeconfig)
                OWN_PORTS.add(access.port)
                authority.write_bytes(certificates().authority_pem)
                self._written = Destination(access.url, access.token, str(kubeconfig), str(authority))
            return self._written

    @property
    @abstractmethod
    def _access(self) -> Access: ...

    @abstractmethod
    def _resource(self, kind: str) -> Resource | None: ...

    @abstractmethod
    def _request(self, work: Callable[[Api], Awaitable[_Result]]) -> _Result: ...

    @abstractmethod
    async def _write(self, manifests: Sequence[Located]) -> _Objects: ...

    @abstractmethod
    async def _nodes(self, api: Api) -> Container[Key]: ...
