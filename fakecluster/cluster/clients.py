"""What the Python client libraries remember of their default cluster. None of them is imported here."""

import hashlib
import inspect
import sys
import tempfile
from copy import copy
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn, TypeAlias
from weakref import WeakValueDictionary

from fakecluster.cluster import in_cluster
from fakecluster.cluster.imports import ImportWatcher, imported

GENERATED = ("kubernetes", "kubernetes.aio", "kubernetes_asyncio")
"""The libraries that are generated from the OpenAPI document. They are all laid out alike."""
LOOPBACK = "127.0.0.1"
"""Also in `schedcore.process.serving`, which is too heavy to import in every test run."""
DEFAULT_KUBECONFIG = "~/.kube/config"

_LOCATION = "KUBE_CONFIG_DEFAULT_LOCATION"
"""The generated libraries read KUBECONFIG once, into this."""
_LOCATION_HOLDERS = [f"{library}.config{module}" for library in GENERATED for module in ("", ".kube_config")]
_DEFAULT_HOLDERS = [f"{library}.client.{module}" for library in GENERATED for module in ("configuration", "api_client")]
_LIGHTKUBE, _KR8S = "lightkube.config.kubeconfig", "kr8s._api"

_Kr8sClients: TypeAlias = "WeakValueDictionary[tuple[str, object], Any]"


class Destination(NamedTuple):
    """A server on loopback, and the files that lead to it."""

    url: str
    token: str
    kubeconfig: str
    authority: str
    """The path of the certificate that the server's is checked against."""
    is_account: bool = False
    """Whether the token is a service account's. Clients are then told that they run in a pod."""

    def configure(self, configuration: Any) -> Any:
        """Fill in a `Configuration` of a generated library."""
        configuration.host, configuration.ssl_ca_cert, configuration.no_proxy = self.url, self.authority, LOOPBACK
        # The key's name depends on the library's version.
        configuration.api_key = dict.fromkeys(("BearerToken", "authorization"), f"Bearer {self.token}")
        return configuration


class ClientDefaults:
    """Points the libraries at a destination, whether they are imported before or meanwhile."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._watcher = ImportWatcher([*_DEFAULT_HOLDERS, _LIGHTKUBE], self._replace_default)
        self._pod_watcher = ImportWatcher(in_cluster.MODULES, self._replace_loader)
        self._outside_pod: dict[tuple[Any, str], object] = {}
        self._usual: dict[tuple[Any, str], object] = {}
        """The earlier value of each attribute that was replaced."""
        self._installed: dict[Any, object] = {}
        self._configurations: dict[Any, tuple[Destination, Any, dict[str, Any]]] = {}
        """By class: the last `Configuration` that was made, what for, and the settings that it had then."""
        self._usual_kr8s: _Kr8sClients | None = None
        self._own_kr8s: _Kr8sClients = WeakValueDictionary()

    def apply(self, destination: Destination) -> None:
        """Only the user may differ from that of the first destination."""
        self._leave_pod()
        self._destination = destination
        for module in imported(_LOCATION_HOLDERS):
            if getattr(module, _LOCATION, None) != self._destination.kubeconfig:
                self._replace(module, _LOCATION, self._destination.kubeconfig)
        self._watcher.start()
        if destination.is_account:
            self._pod_watcher.start()
        if self._usual_kr8s is None:
            self._usual_kr8s = _kr8s_clients()
        _set_kr8s_clients(self._own_kr8s)

    def adopt(self) -> None:
        """Take the defaults that the program has set since `apply` as its usual ones."""
        for owner, installed in self._installed.items():
            if owner._default is not installed:
                self._usual[owner, "_default"] = owner._default
        for key, client in _kr8s_clients().items():
            if client.auth.server == self._destination.url:
                self._own_kr8s[key] = client
            elif self._usual_kr8s is not None:
                self._usual_kr8s[key] = client

    def undo(self, usual_kubeconfig: str | None) -> None:
        self._leave_pod()
        self._watcher.stop()
        for module in imported(_LOCATION_HOLDERS):
            self._usual.setdefault((module, _LOCATION), usual_kubeconfig or str(Path(DEFAULT_KUBECONFIG).expanduser()))
        for (owner, attribute), value in self._usual.items():
            setattr(owner, attribute, value)
        _set_kr8s_clients(self._usual_kr8s or WeakValueDictionary())
        self._usual, self._installed, self._usual_kr8s = {}, {}, None

    def forget_discovery(self) -> None:
        """Empty the caches in which the dynamic clients and kr8s keep the destination's resources."""
        digest = hashlib.md5(self._destination.url.encode(), usedforsecurity=False).hexdigest()
        Path(tempfile.gettempdir(), f"osrcp-{digest}.json").unlink(missing_ok=True)
        for module in imported([_KR8S]):
            inspect.getclosurevars(module.Api.async_api_resources).nonlocals.get("cache", {}).clear()

    def _replace_default(self, module: ModuleType) -> None:
        if module.__name__ == _LIGHTKUBE:
            # lightkube prefers a pod's service account to KUBECONFIG, and goes on to that only after this error.
            def refuse(*arguments: object, **options: object) -> NoReturn:
                raise module.exceptions.ConfigError("the service account is hidden while a test cluster is the default")

            self._replace(module.KubeConfig, "from_service_account", refuse)
            return
        is_configuration = module.__name__.endswith(".configuration")
        owner = module.Configuration if is_configuration else module.ApiClient
        if hasattr(owner, "_default"):
            self._installed[owner] = self._configuration(owner) if is_configuration else None
            self._replace(owner, "_default", self._installed[owner])

    def _configuration(self, kind: Any) -> Any:
        """A new one takes longer than a cluster, so the last one is used again unless somebody has changed it."""
        destination, configuration, settings = self._configurations.get(kind, (None, None, None))
        if destination != self._destination or vars(configuration) != settings:
            configuration = self._destination.configure(kind())
            settings = {
                name: copy(it) if isinstance(it, dict | list) else it for name, it in vars(configuration).items()
            }
            self._configurations[kind] = self._destination, configuration, settings
        return configuration

    def _replace_loader(self, module: ModuleType) -> None:
        for owner, attribute, value in in_cluster.replacements(module, self._destination.kubeconfig):
            self._outside_pod.setdefault((owner, attribute), vars(owner).get(attribute))
            setattr(owner, attribute, value)

    def _leave_pod(self) -> None:
        self._pod_watcher.stop()
        while self._outside_pod:
            (owner, attribute), value = self._outside_pod.popitem()
            setattr(owner, attribute, value)

    def _replace(self, owner: Any, attribute: str, value: object) -> None:
        self._usual.setdefault((owner, attribute), vars(owner).get(attribute))
        setattr(owner, attribute, value)


def _kr8s_cache() -> dict[str, "WeakValueDictionary[object, Any]"]:
    """`kr8s.api()` returns any client that is in here for its thread, whatever KUBECONFIG says."""
    return sys.modules[_KR8S].Api._instances if _KR8S in sys.modules else {}


def _kr8s_clients() -> _Kr8sClients:
    threads = list(_kr8s_cache().items())
    return WeakValueDictionary({(thread, key): client for thread, each in threads for key, client in each.items()})


def _set_kr8s_clients(clients: _Kr8sClients) -> None:
    cache = _kr8s_cache()
    for each in list(cache.values()):
        each.clear()
    for (thread, key), client in clients.items():
        cache.setdefault(thread, WeakValueDictionary())[key] = client
