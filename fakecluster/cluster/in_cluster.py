"""Makes the in-cluster loaders of the Python clients find a service account that is not in /var/run.

`site/sitecustomize.py` loads this file into other interpreters, so it imports only the standard library.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

VARIABLE = "FAKECLUSTER_ACCOUNT"
"""Holds the path of the account's kubeconfig. Its token and `ca.crt` are beside it."""
SITE = str(Path(__file__).with_name("site"))
"""On PYTHONPATH, this folder brings the replacements to a Python program."""
_GENERATED = [f"{name}.config.incluster_config" for name in ("kubernetes", "kubernetes.aio", "kubernetes_asyncio")]
MODULES = (*_GENERATED, "lightkube.config.kubeconfig", "kr8s._auth", "kopf", "schedcore.kube.endpoint")


def token_file(kubeconfig: str) -> Path:
    return Path(kubeconfig).with_suffix(".token")


def replacements(module: ModuleType, kubeconfig: str) -> Iterator[tuple[Any, str, object]]:
    """Each owner, attribute and new value. A loader that has no constant for its paths reads the kubeconfig."""

    async def load_for_kr8s(auth: Any) -> None:
        auth._kubeconfig_path_or_dict = kubeconfig
        await auth._load_kubeconfig()

    if module.__name__ in _GENERATED:
        yield module, "SERVICE_TOKEN_FILENAME", str(token_file(kubeconfig))
        yield module, "SERVICE_CERT_FILENAME", str(Path(kubeconfig).with_name("ca.crt"))
    elif module.__name__ == "lightkube.config.kubeconfig":
        yield module.KubeConfig, "from_service_account", classmethod(lambda cls, *_, **__: cls.from_file(kubeconfig))
    elif module.__name__ == "kr8s._auth":
        yield module.KubeAuth, "_load_service_account", load_for_kr8s
    elif module.__name__ == "kopf":
        yield module, "login_with_service_account", module.login_with_kubeconfig
    elif module.__name__ == "schedcore.kube.endpoint":
        yield module.Endpoint, "in_cluster", classmethod(lambda cls: cls.from_kubeconfig(Path(kubeconfig)))
