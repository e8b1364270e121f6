"""kube-scheduler's plugins, and how a profile switches them on and off."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple, TypeAlias

import msgspec

from fakecluster.scheduler.settings import Strict

Lineup: TypeAlias = dict[str, int]
"""The plugins of one extension point in order, each with its weight."""


class Plugin(NamedTuple):
    points: tuple[str, ...]
    weight: int = 0


_FILTER, _SCORE = ("preFilter", "filter"), ("preScore", "score")
PLUGINS = {
    "SchedulingGates": Plugin(("preEnqueue",)),
    "PrioritySort": Plugin(("queueSort",)),
    "NodeUnschedulable": Plugin(("filter",)),
    "NodeName": Plugin(("filter",)),
    "TaintToleration": Plugin(("filter", *_SCORE), weight=3),
    "NodeAffinity": Plugin((*_FILTER, *_SCORE), weight=2),
    "NodePorts": Plugin(_FILTER),
    "NodeResourcesFit": Plugin((*_FILTER, *_SCORE), weight=1),
    "VolumeRestrictions": Plugin(_FILTER),
    "NodeVolumeLimits": Plugin(_FILTER),
    "VolumeBinding": Plugin((*_FILTER, *_SCORE, "reserve", "preBind")),
    "VolumeZone": Plugin(_FILTER),
    "PodTopologySpread": Plugin((*_FILTER, *_SCORE), weight=2),
    "InterPodAffinity": Plugin((*_FILTER, *_SCORE), weight=2),
    "DynamicResources": Plugin(("preEnqueue", *_FILTER, "postFilter", "reserve", "preBind")),
    "DefaultPreemption": Plugin(("preEnqueue", "postFilter")),
    "NodeResourcesBalancedAllocation": Plugin(_SCORE, weight=1),
    "ImageLocality": Plugin(("score",), weight=1),
    "DefaultBinder": Plugin(("bind",)),
}
"""In the default order."""

MULTI_POINT = "multiPoint"
POINTS = (
    "preEnqueue",
    "queueSort",
    *_FILTER,
    "postFilter",
    *_SCORE,
    "reserve",
    "permit",
    "preBind",
    "bind",
    "postBind",
)
_PREPARED_AT = {"filter": "preFilter", "score": "preScore", "preBind": "reserve"}
_NEEDS_NO_PREPARING = {
    ("filter", "NodeAffinity"),
    ("filter", "NodeVolumeLimits"),
    ("filter", "VolumeZone"),
    ("score", "NodeResourcesFit"),
}


class Entry(Strict, frozen=True):
    name: str
    weight: Annotated[int, msgspec.Meta(ge=0)] = 0


class Switches(Strict, frozen=True):
    enabled: tuple[Entry, ...] = ()
    disabled: tuple[Entry, ...] = ()
    """As in kube-scheduler, a name that it does not know is harmless here."""

    def kept(self, lineup: Lineup) -> Lineup:
        names = {entry.name for entry in self.disabled}
        return {} if "*" in names else {name: weight for name, weight in lineup.items() if name not in names}


class BadSwitch(Exception):
    def __init__(self, cause: str, *path: str | int) -> None:
        super().__init__(cause)
        self.path = path


def line_up(switches: Mapping[str, Switches]) -> dict[str, Lineup]:
    """The plugins at each extension point. Raises BadSwitch."""
    enabled = {point: _enabled(point, each) for point, each in switches.items()}
    defaults = {name: plugin.weight for name, plugin in PLUGINS.items()}
    everywhere = switches.get(MULTI_POINT, Switches()).kept(defaults) | enabled.get(MULTI_POINT, {})
    lineups = {}
    for point in POINTS:
        own = enabled.get(point, {})
        general = switches.get(point, Switches()).kept(everywhere)
        inherited = [name for name in general if point in PLUGINS[name].points]
        # A plugin that is enabled both here and in general moves to the front.
        order = [*(name for name in own if name in inherited), *inherited, *own]
        lineups[point] = {name: (general | own)[name] or 1 for name in order}
    _check_complete(lineups)
    return lineups


def _enabled(point: str, switches: Switches) -> Lineup:
    if point not in (MULTI_POINT, *POINTS):
        raise BadSwitch(f"is no extension point; choose from {', '.join((MULTI_POINT, *POINTS))}", point)
    lineup: Lineup = {}
    for index, entry in enumerate(switches.enabled):
        path = point, "enabled", index
        if entry.name not in PLUGINS:
            raise BadSwitch(f"fakecluster has no plugin {entry.name}; choose from {', '.join(PLUGINS)}", *path)
        if point not in (MULTI_POINT, *PLUGINS[entry.name].points):
            raise BadSwitch(f"{entry.name} is no {point} plugin", *path)
        if entry.name in lineup:
            raise BadSwitch(f"{entry.name} is enabled twice", *path)
        lineup[entry.name] = entry.weight
    return lineup


def _check_complete(lineups: Mapping[str, Lineup]) -> None:
    for point, name in (("queueSort", "PrioritySort"), ("bind", "DefaultBinder")):
        if not lineups[point]:
            raise BadSwitch(f"a profile needs {name}, the only {point} plugin", point)
    for point, earlier in _PREPARED_AT.items():
        for name in lineups[point]:
            unprepared = earlier in PLUGINS[name].points and name not in lineups[earlier]
            if unprepared and (point, name) not in _NEEDS_NO_PREPARING:
                raise BadSwitch(f"fakecluster does not model {name} at {point} without it at {earlier}", earlier)
