"""Points all that looks for the user's cluster at another, and then puts it back."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

_OTHER_WAYS = ("KUBERNETES_SERVICE_", "KUBERNETES_MASTER", "HELM_KUBE")
"""Variables with these prefixes lead to a cluster without a kubeconfig, or override it."""
_LIBRARIES = ("kubernetes", "kubernetes_asyncio")
_LOCATION = "KUBE_CONFIG_DEFAULT_LOCATION"
"""The libraries read KUBECONFIG once, into this."""
_HOLDERS = [f"{library}.config{module}" for library in _LIBRARIES for module in ("", ".kube_config")]


def environment(kubeconfig: str, base: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in base.items() if not name.startswith(_OTHER_WAYS)}
    return kept | {"KUBECONFIG": kubeconfig, "KUBECACHEDIR": str(Path(kubeconfig).with_name("cache"))}


@contextmanager
def redirected(kubeconfig: str) -> Iterator[None]:
    """A library may be imported before the block or inside it."""
    before, during = dict(os.environ), environment(kubeconfig, os.environ)
    changed = [name for name in before.keys() | during.keys() if before.get(name) != during.get(name)]
    usual = before.get("KUBECONFIG", str(Path("~/.kube/config").expanduser()))
    locations = {name: getattr(sys.modules.get(name), _LOCATION, usual) for name in _HOLDERS}
    defaults = _swap_defaults({})
    with ExitStack() as stack:
        stack.callback(_swap_defaults, defaults)
        stack.callback(_set_variables, {name: before.get(name) for name in changed})
        stack.callback(_set_locations, locations)
        _set_variables({name: during.get(name) for name in changed})
        _set_locations(dict.fromkeys(_HOLDERS, kubeconfig))
        if defaults.get("kubernetes"):  # The program has loaded its configuration, and may never do so again.
            sys.modules["kubernetes.config"].load_kube_config(kubeconfig, persist_config=False)
        yield


def _set_variables(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _set_locations(locations: Mapping[str, str]) -> None:
    for name, location in locations.items():
        if name in sys.modules:
            setattr(sys.modules[name], _LOCATION, location)


def _swap_defaults(defaults: Mapping[str, object]) -> dict[str, object]:
    """The configuration that a client gets if it is given none."""
    replaced = {}
    for library in _LIBRARIES:
        if module := sys.modules.get(f"{library}.client.configuration"):
            replaced[library], module.Configuration._default = module.Configuration._default, defaults.get(library)
    return replaced
