"""Which plugins a profile enables at each extension point. As `pkg/scheduler/apis/config/v1/default_plugins.go`."""

from collections.abc import Mapping
from typing import Annotated

import msgspec

from fakecluster.scheduler.framework import FILTERING, SCORING, Strict
from fakecluster.scheduler.plugins.registry import PLUGINS
from fakecluster.scheduler.profile import PluginSet

MULTI_POINT = "multiPoint"
POINTS = (
    "preEnqueue",
    "queueSort",
    *FILTERING,
    "postFilter",
    *SCORING,
    "reserve",
    "permit",
    "preBind",
    "bind",
    "postBind",
)
_PREPARED_AT = {"filter": "preFilter", "score": "preScore", "preBind": "reserve"}


class Entry(Strict, frozen=True):
    name: str
    weight: Annotated[int, msgspec.Meta(ge=0)] = 0


class Switches(Strict, frozen=True):
    enabled: tuple[Entry, ...] = ()
    disabled: tuple[Entry, ...] = ()
    """As in kube-scheduler, a name that it does not know is harmless here."""

    def kept(self, plugins: PluginSet) -> PluginSet:
        names = {entry.name for entry in self.disabled}
        return {} if "*" in names else {name: weight for name, weight in plugins.items() if name not in names}


class BadSwitch(Exception):
    def __init__(self, cause: str, *path: str | int) -> None:
        super().__init__(cause)
        self.path = path


def enabled_plugins(switches: Mapping[str, Switches]) -> dict[str, PluginSet]:
    """The plugins at each extension point. Raises BadSwitch."""
    enabled = {point: _enabled(point, each) for point, each in switches.items()}
    defaults = {name: plugin.weight for name, plugin in PLUGINS.items()}
    everywhere = switches.get(MULTI_POINT, Switches()).kept(defaults) | enabled.get(MULTI_POINT, {})
    by_point = {}
    for point in POINTS:
        own = enabled.get(point, {})
        general = switches.get(point, Switches()).kept(everywhere)
        inherited = [name for name in general if point in PLUGINS[name].points]
        # A plugin that is enabled both here and in general moves to the front.
        order = [*(name for name in own if name in inherited), *inherited, *own]
        by_point[point] = {name: (general | own)[name] or 1 for name in order}
    _check_complete(by_point)
    return by_point


def _enabled(point: str, switches: Switches) -> PluginSet:
    if point not in (MULTI_POINT, *POINTS):
        raise BadSwitch(f"is no extension point; choose from {', '.join((MULTI_POINT, *POINTS))}", point)
    plugins: PluginSet = {}
    for index, entry in enumerate(switches.enabled):
        path = point, "enabled", index
        if entry.name not in PLUGINS:
            raise BadSwitch(f"fakecluster has no plugin {entry.name}; choose from {', '.join(PLUGINS)}", *path)
        if point not in (MULTI_POINT, *PLUGINS[entry.name].points):
            raise BadSwitch(f"{entry.name} is no {point} plugin", *path)
        if entry.name in plugins:
            raise BadSwitch(f"{entry.name} is enabled twice", *path)
        plugins[entry.name] = entry.weight
    return plugins


def _check_complete(by_point: Mapping[str, PluginSet]) -> None:
    for point in ("queueSort", "bind"):
        if not by_point[point]:
            (name,) = (name for name, plugin in PLUGINS.items() if point in plugin.points)
            raise BadSwitch(f"a profile needs {name}, the only {point} plugin", point)
    for point, earlier in _PREPARED_AT.items():
        for name in by_point[point]:
            unprepared = earlier in PLUGINS[name].points and name not in by_point[earlier]
            if unprepared and point not in PLUGINS[name].self_contained:
                raise BadSwitch(f"fakecluster does not model {name} at {point} without it at {earlier}", earlier)
