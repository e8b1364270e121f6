"""What a test can do with any cluster, fake or real."""

import asyncio
import itertools
import math
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Container, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from fakecluster import builders
from fakecluster.apiserver.registry.selector_syntax import parse_labels
from fakecluster.cluster import verbs
from fakecluster.cluster.accounts import Account, request_token
from fakecluster.cluster.clients import Destination
from fakecluster.cluster.diff import difference, unmet_condition
from fakecluster.cluster.environment import OWN_PORTS, ROUTERS, redirected
from fakecluster.cluster.inputs import documents_of, patch_of
from fakecluster.cluster.kubelet import Kubelet
from fakecluster.kubelet.answers import Answer
from fakecluster.runtime import loop
from fakecluster.runtime.credentials import Access, certificates
from fakecluster.runtime.folders import PrivateFolder
from fakecluster.runtime.owner import Owner
from fakecluster.runtime.routes import Target, parse_route
from fakecluster.schema.manifests import ManifestChecker
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.kube.api import Api
from schedcore.model.objects import Key, Obj
from schedcore.model.quantity import Quantity
from schedcore.model.resources import Resource
from schedcore.model.times import seconds_of

if TYPE_CHECKING:
    from kubernetes.client import ApiClient

_Objects: TypeAlias = list[Obj]
_Duration: TypeAlias = str | float | timedelta
_Result = TypeVar("_Result")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.001, 0.05


class Cluster(ABC):
    """A running cluster. It is a context manager that closes it."""

    def __init__(self) -> None:
        self.kubelet = Kubelet(self._request, parse_labels, self._answer)
        self._owner = Owner()
        self._is_closed = False
        self._on_loop = AsyncExitStack()
        self._off_loop = ExitStack()
        self._on_enter: Callable[[Cluster], AbstractContextManager[None]] | None = None
        self._lock = threading.Lock()
        self._written: Destination | None = None
        self._accounts: dict[str, Account] = {}
        """By username, the latest that `as_service_account` gave."""
        self._acting: list[tuple[str, str]] = []
        """The arguments of the `as_service_account` blocks that are open."""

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
        return self._as_default(None)

    @contextmanager
    def as_service_account(self, name: str, namespace: str = "default") -> Iterator[Account]:
        """Like `as_default`, but clients and programs act as this ServiceAccount, and find it as they would in a pod.

        The cluster's own methods, `kubeconfig` and `api_client` stay the administrator's. Raises LookupError.
        """
        key = Key(namespace, name)
        token = self._request(lambda api: request_token(api, key))
        account = Account(key, token, self._destination(), self._connect)
        self._accounts[account.username] = account
        self._acting.append((name, namespace))
        try:
            with self._as_default(account):
                yield account
        finally:
            self._acting.pop()

    def _as_default(self, account: Account | None) -> AbstractContextManager[None]:
        self._check_usable()
        if route := ROUTERS.get(os.getpid()):
            return route(self, account)
        return redirected(account._destination if account else self._destination())

    def api_client(self) -> "ApiClient":
        """A new client of the official library, for this cluster alone. It is closed with the cluster."""
        return self._connect(self._destination())

    def _connect(self, destination: Destination) -> "ApiClient":
        from kubernetes.client import ApiClient, Configuration

        self._check_usable()
        client = ApiClient(destination.configure(Configuration()))
        pools = client.rest_client.pool_manager
        pools.connection_pool_kw.update(self._tls_options())
        self._off_loop.callback(pools.clear)
        return self._off_loop.enter_context(client)

    def _tls_options(self) -> dict[str, Any]:
        """What urllib3 is told beside the client's configuration."""
        return {}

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

    def apply(self, source: Any, namespace: str | None = None) -> _Objects:
        """Create objects, or merge them into those that exist, and return them as stored.

        `source` is a file, a folder, YAML text, a dict, a model of the official client, or a list of those.
        With `namespace`, the objects go there, as with `kubectl -n`.
        If any object is refused, InputError names its place and nothing is written.
        """
        manifests = objects_in(documents_of(source))
        checker = ManifestChecker()
        for manifest in manifests:
            checker.check(manifest)
        if namespace:
            manifests = [verbs.in_namespace(manifest, namespace, self._resource) for manifest in manifests]
        return self._request(lambda api: self._write(manifests))

    async def aapply(self, source: Any, namespace: str | None = None) -> _Objects:
        """`apply` for async tests. Their loop keeps running, so it can serve a webhook meanwhile."""
        return await asyncio.to_thread(self.apply, source, namespace)

    def route(self, service: str, url: str) -> None:
        """Send the calls for the webhooks of a Service to `url`, or skip those webhooks if it is `"off"`.

        `service` is `NAMESPACE/NAME`, `NAMESPACE/*`, `*`, or `https://HOST` for a webhook's own URL. Raises InputError.
        """
        self._route(*parse_route(service, url))

    def get(self, kind: str, name: str, namespace: str = "default") -> Obj:
        """One object. `kind` is spelt as for kubectl: `Pod`, `pods`, `po`. Raises LookupError."""
        resource, key = self._locate(kind, name, namespace)
        obj = self._find(resource, key)
        if obj is None:
            raise LookupError(f"{resource.kind} {key} not found")
        return obj

    def list(self, kind: str, namespace: str | None = None, *, labels: str = "") -> _Objects:
        """The objects of one namespace, or of all. `labels` is a selector such as `app=web`."""
        resource = self._known(kind)
        return self._request(lambda api: api.list(resource, namespace or "", labelSelector=labels))

    def patch(self, kind: str, name: str, changes: Any, namespace: str = "default") -> Obj:
        """Change one object, its status too, and return it. Raises LookupError, or InputError for a refusal.

        A mapping is merged into the object, and None removes a field. A list is a JSON patch.
        """
        (resource, key), body = self._locate(kind, name, namespace), patch_of(changes)
        return self._request(lambda api: verbs.patch(api, resource, key, body))

    def delete(
        self,
        kind: str,
        name: str,
        namespace: str = "default",
        *,
        cascade: str = "background",
        grace_period: _Duration | None = None,
    ) -> None:
        """Ask for one object to be deleted, as `kubectl delete --wait=false` does. Raises LookupError or InputError."""
        resource, key = self._locate(kind, name, namespace)
        seconds = None if grace_period is None else math.ceil(seconds_of(grace_period))
        self._request(lambda api: verbs.delete(api, resource, key, cascade, seconds))

    def wait_for(
        self,
        kind: str,
        name: str,
        fields: Obj | None = None,
        *,
        condition: str = "",
        namespace: str = "default",
        timeout: _Duration = 30,
    ) -> Obj:
        """The object, once it exists and has these fields. A mapping may hold more, and None asks for an absent field.

        `condition` is spelt as for `kubectl wait`: `Ready` or `Ready=False`. The kind need not be defined yet.
        It waits in real time, for what a program outside does. Raises AssertionError with a diff.
        """
        __tracebackhide__ = True
        if not (isinstance(fields, Mapping | None) and isinstance(condition, str)):
            raise TypeError('wait_for() takes the fields as a dict, and one condition as in condition="Ready"')

        def fault(obj: Obj | None) -> str:
            if obj is None and not fields:
                return "it does not exist"
            return difference(fields or {}, obj) or (condition and unmet_condition(condition, obj or {}))

        return self._wait(kind, None, Key(namespace, name), fault, timeout) or {}

    def wait_until_gone(self, kind: str, name: str, *, namespace: str = "default", timeout: _Duration = 30) -> None:
        __tracebackhide__ = True
        self._wait(kind, self._known(kind), Key(namespace, name), partial(difference, None), timeout)

    def _wait(
        self, kind: str, resource: Resource | None, key: Key, fault: Callable[[Obj | None], str], timeout: _Duration
    ) -> Obj | None:
        __tracebackhide__ = True
        seconds = timeout if isinstance(timeout, int | float) else seconds_of(timeout)
        deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
        while True:
            problem = f'the cluster has no kind "{kind}"'
            if resource := resource or self._resource(kind):
                kind, key = resource.kind, key if resource.namespaced else Key("", key.name)
                obj = self._find(resource, key)
                if not (problem := fault(obj)):
                    return obj
            if time.monotonic() > deadline:
                raise AssertionError(f"{kind} {key} is not as expected after {seconds:g} s:\n{problem}")
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def _find(self, resource: Resource, key: Key) -> Obj | None:
        return self._request(lambda api: api.find(resource, key))

    def _locate(self, kind: str, name: str, namespace: str) -> tuple[Resource, Key]:
        resource = self._known(kind)
        return resource, Key((namespace or "default") if resource.namespaced else "", name)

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
    def _token(self) -> str:
        """The administrator's."""
        return self._access.token

    @property
    @abstractmethod
    def _access(self) -> Access: ...

    @abstractmethod
    def _route(self, source: str, target: Target) -> None: ...

    @abstractmethod
    def _answer(self, answer: Answer) -> None: ...

    @abstractmethod
    def _resource(self, kind: str) -> Resource | None: ...

    @abstractmethod
    def _request(self, work: Callable[[Api], Awaitable[_Result]]) -> _Result: ...

    @abstractmethod
    async def _write(self, manifests: Sequence[Located]) -> _Objects: ...

    @abstractmethod
    async def _nodes(self, api: Api) -> Container[Key]: ...
