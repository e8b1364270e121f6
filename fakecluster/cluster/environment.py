"""Points all that looks for the user's cluster at another, and then puts it back.

The pytest plugin uses this in every test run, so it imports nothing heavy.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from fakecluster.cluster import in_cluster
from fakecluster.cluster.clients import LOOPBACK, ClientDefaults, Destination

_OTHER_WAYS = ("KUBERNETES_SERVICE_", "KUBERNETES_MASTER", "HELM_KUBE", in_cluster.VARIABLE)
"""Variables with these prefixes lead to a cluster without a kubeconfig, or override it."""
_NO_PROXY = ("no_proxy", "NO_PROXY")
_PROXIES = ("https_proxy", "all_proxy")
_MANAGED = (*_OTHER_WAYS, *_NO_PROXY, "KUBECONFIG", "KUBECACHEDIR")

PROCESS_VARIABLES = os.environ
"""Programs inherit these, even after a test has bound `os.environ` to a plain copy."""
ROUTERS: dict[int, Callable[[Any, Any], AbstractContextManager[None]]] = {}
"""By process id, what the pytest plugin does in the place of `redirected`, given a cluster and an Account or None."""
OWN_PORTS: set[int] = set()
"""Of the clusters that this process has given out a kubeconfig or a client for."""


def environment(kubeconfig: str, base: Mapping[str, str]) -> dict[str, str]:
    """The variables of a program that is to find the cluster of this kubeconfig, and no other."""
    kept = {name: value for name, value in base.items() if not name.startswith(_OTHER_WAYS)}
    if any(name.lower() in _PROXIES for name in base):
        for name in _NO_PROXY:
            hosts = base.get(name) or base.get(name.swapcase(), "")
            if not {"*", LOOPBACK} & set(hosts.split(",")):
                kept[name] = f"{hosts},{LOOPBACK}".lstrip(",")
    return kept | {"KUBECONFIG": kubeconfig, "KUBECACHEDIR": str(_cache_folder(kubeconfig))}


class Redirection:
    """Of this process's variables and client libraries. It can be applied and undone any number of times."""

    def __init__(self, destination: Destination) -> None:
        self.usual: dict[str, str] = {}
        """While it is in force, the variables that `undo` brings back."""
        self.is_in_force = False
        self.destination = destination
        self._applied: dict[str, str] = {}
        self._clients = ClientDefaults(destination)

    def apply(self, destination: Destination | None = None) -> None:
        """If it is in force already, this overrules what the program has changed since.

        `destination` leads to the same server as another user, until the next one is given.
        """
        self.destination = destination or self.destination
        found = {name: os.environ[name] for name in os.environ if name.startswith(_MANAGED) or name.lower() in _PROXIES}
        current = _managed(found)
        if not self.is_in_force:
            self.usual, self.is_in_force = current, True
        self._applied = _managed(environment(self.destination.kubeconfig, found)) | _of_a_pod(self.destination)
        _set_variables(self._applied, current)
        self._clients.apply(self.destination)

    def adopt(self) -> None:
        """Have `undo` keep what the program has changed since `apply`."""
        current = _managed(os.environ)
        for name in self._applied.keys() - current.keys():
            self.usual.pop(name, None)
        self.usual.update(current.items() - self._applied.items())
        self._clients.adopt()

    def undo(self) -> None:
        if self.is_in_force:
            self.is_in_force = False
            _set_variables(self.usual, _managed(os.environ))
            self._clients.undo(self.usual.get("KUBECONFIG"))

    def forget_discovery(self) -> None:
        """Clients cache the resources of a server by its address. Call this when another cluster takes it."""
        shutil.rmtree(_cache_folder(self.destination.kubeconfig), ignore_errors=True)
        self._clients.forget_discovery()


@contextmanager
def redirected(destination: Destination) -> Iterator[None]:
    redirection = Redirection(destination)
    try:
        redirection.apply()
        yield
    finally:
        redirection.undo()


def _of_a_pod(destination: Destination) -> dict[str, str]:
    if not destination.is_account:
        return {}
    address = {"KUBERNETES_SERVICE_HOST": LOOPBACK, "KUBERNETES_SERVICE_PORT": destination.url.rpartition(":")[2]}
    return address | {in_cluster.VARIABLE: destination.kubeconfig}


@lru_cache(maxsize=16)
def _cache_folder(kubeconfig: str) -> Path:
    return Path(kubeconfig).with_name("cache")


def _managed(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: variables[name] for name in variables if name.startswith(_MANAGED)}


def _set_variables(values: Mapping[str, str], current: Mapping[str, str]) -> None:
    """`current` has the managed variables of `os.environ`. Each look through that takes as long as a request."""
    targets = [(os.environ, current)]
    if os.environ is not PROCESS_VARIABLES:
        targets.append((PROCESS_VARIABLES, _managed(PROCESS_VARIABLES)))
    for variables, present in targets:
        for name in present.keys() - values.keys():
            del variables[name]
        variables.update(values)
        _set_python_path(variables)


def _set_python_path(variables: MutableMapping[str, str]) -> None:
    """Our `sitecustomize` is on it just while there is an account. The rest of it is the user's."""
    folders = variables["PYTHONPATH"].split(os.pathsep) if variables.get("PYTHONPATH") else []
    if in_cluster.VARIABLE in variables and in_cluster.SITE not in folders:
        variables["PYTHONPATH"] = os.pathsep.join([in_cluster.SITE, *folders])
    elif in_cluster.VARIABLE not in variables and in_cluster.SITE in folders:
        folders.remove(in_cluster.SITE)
        del variables["PYTHONPATH"]
        variables.update({"PYTHONPATH": os.pathsep.join(folders)} if folders else {})
