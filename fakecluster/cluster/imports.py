"""Runs code right after a module is imported.

`site/sitecustomize.py` loads this file into other interpreters, so it imports only the standard library.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


class ImportWatcher:
    """Calls back with each of the named modules: at once if it is imported, and otherwise when it is."""

    def __init__(self, names: Collection[str], callback: Callable[[ModuleType], None]) -> None:
        self._names = names
        self._callback = callback

    def start(self) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        for module in imported(self._names):
            self._callback(module)

    def stop(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._names:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name and self in sys.meta_path:
                    self._callback(module)

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def imported(names: Collection[str]) -> list[ModuleType]:
    return [module for name in names if (module := sys.modules.get(name))]
