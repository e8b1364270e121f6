"""Python runs this at the start of a program that acts as a service account. That Python need not have fakecluster."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_HERE = Path(__file__).parent


def _run(name: str, folders: "list[str]") -> Any:
    """The module, which stays out of `sys.modules`. None if there is none."""
    spec = PathFinder.find_spec(name, folders)
    if spec is None or spec.loader is None:
        return None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _replace(module: ModuleType) -> None:
    for owner, attribute, value in _in_cluster.replacements(module, _kubeconfig):
        setattr(owner, attribute, value)


_in_cluster = _run("in_cluster", [str(_HERE.parent)])
_kubeconfig = os.environ.get(_in_cluster.VARIABLE)
if _kubeconfig:
    _run("imports", [str(_HERE.parent)]).ImportWatcher(_in_cluster.MODULES, _replace).start()
_hidden = _run("sitecustomize", sys.path[[*map(Path, sys.path)].index(_HERE) + 1 :])
"""The one that Python would have run in the place of this."""
