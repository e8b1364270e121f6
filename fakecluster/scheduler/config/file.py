"""The part of KubeSchedulerConfiguration that the simulated scheduler honours. The rest is refused by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec

from fakecluster.scheduler.config.decoding import convert, refusal
from fakecluster.scheduler.config.extension_points import BadSwitch, Switches, enabled_plugins
from fakecluster.scheduler.extenders import ExtenderConfig
from fakecluster.scheduler.framework import Args, Percent, Strict
from fakecluster.scheduler.plugins import node_resources_fit
from fakecluster.scheduler.plugins.registry import PLUGINS
from fakecluster.scheduler.profile import PluginSet, Profile
from fakecluster.schema.paths import Path
from schedcore.files.documents import Located
from schedcore.model.objects import Obj
from schedcore.model.pods import DEFAULT_SCHEDULER

_Positive = Annotated[int, msgspec.Meta(ge=1)]
_DEFAULT_PROFILE = Profile(PLUGINS, enabled_plugins({}))
_ARGS = {name: PLUGINS[name].args for name in sorted(PLUGINS) if PLUGINS[name].args is not Args}


class _PluginConfig(Strict, frozen=True):
    name: str
    args: dict[str, Any] = msgspec.field(default_factory=dict)


class _Profile(Strict, frozen=True):
    scheduler_name: Annotated[str, msgspec.Meta(min_length=1)] = DEFAULT_SCHEDULER
    percentage_of_nodes_to_score: Percent | None = None
    plugins: dict[str, Any] = msgspec.field(default_factory=dict)
    plugin_config: tuple[_PluginConfig, ...] = ()


class _File(Strict, frozen=True):
    api_version: Literal["kubescheduler.config.k8s.io/v1"] = "kubescheduler.config.k8s.io/v1"
    kind: Literal["KubeSchedulerConfiguration"] = "KubeSchedulerConfiguration"
    profiles: tuple[_Profile, ...] = ()
    extenders: tuple[ExtenderConfig, ...] = ()
    percentage_of_nodes_to_score: Percent = 0
    pod_initial_backoff_seconds: _Positive = 1
    pod_max_backoff_seconds: _Positive = 10
    # These concern the scheduler's process, and have no bearing on where pods go.
    client_connection: Any = None
    leader_election: Any = None
    parallelism: _Positive = 16
    enable_profiling: bool = True
    enable_contention_profiling: bool = True
    delay_cache_until_active: bool = False


@dataclass(frozen=True)
class SchedulerConfig:
    names: tuple[str, ...] = (DEFAULT_SCHEDULER,)
    extenders: tuple[ExtenderConfig, ...] = ()
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    """A name that is not here has the default profile."""
    initial_backoff: int = 1
    max_backoff: int = 10

    def profile(self, name: str) -> Profile:
        return self.profiles.get(name, _DEFAULT_PROFILE)

    def why_not_tried(self, pod: Obj) -> str:
        """Why the scheduler leaves the pod alone. Empty if it does not."""
        name = pod["spec"]["schedulerName"]
        if name not in self.names:
            return f"no profile has the schedulerName {name}"
        return next(filter(None, (hold(pod) for hold in self.profile(name).pre_enqueue)), "")

    @classmethod
    def read(cls, document: Located) -> "SchedulerConfig":
        """Raises InputError."""
        file = convert(document.value, _File, document)
        if sum(bool(extender.bind_verb) for extender in file.extenders) > 1:
            raise document["extenders"].error("only one extender can implement bind")
        first, longest = file.pod_initial_backoff_seconds, file.pod_max_backoff_seconds
        if longest < first:
            raise refusal(document, ("podMaxBackoffSeconds",), "must be at least podInitialBackoffSeconds")
        profiles: dict[str, Profile] = {}
        for index, entry in enumerate(file.profiles or [_Profile()]):
            path = "profiles", index
            if entry.scheduler_name in profiles:
                raise refusal(document, path, f"another profile has the name {entry.scheduler_name}")
            percent = entry.percentage_of_nodes_to_score
            profiles[entry.scheduler_name] = Profile(
                PLUGINS,
                _plugins(entry, document, (*path, "plugins")),
                _with_ignored_resources(file.extenders, _arguments(entry, document, (*path, "pluginConfig"))).values(),
                file.percentage_of_nodes_to_score if percent is None else percent,
            )
        return cls(tuple(profiles), file.extenders, profiles, first, longest)


def _plugins(profile: _Profile, document: Located, path: Path) -> dict[str, PluginSet]:
    switches = {point: convert(value, Switches, document, (*path, point)) for point, value in profile.plugins.items()}
    try:
        return enabled_plugins(switches)
    except BadSwitch as error:
        raise refusal(document, (*path, *error.path), str(error)) from None


def _arguments(profile: _Profile, document: Located, path: Path) -> dict[str, Args]:
    arguments: dict[str, Args] = {}
    for index, entry in enumerate(profile.plugin_config):
        if entry.name not in _ARGS:
            cause = f"fakecluster has no args for {entry.name}; choose from {', '.join(_ARGS)}"
            raise refusal(document, (*path, index, "name"), cause)
        if entry.name in arguments:
            raise refusal(document, (*path, index, "name"), f"{entry.name} is configured twice")
        arguments[entry.name] = convert(entry.args, _ARGS[entry.name], document, (*path, index, "args"))
        if arguments[entry.name].kind not in ("", f"{entry.name}Args"):
            raise refusal(document, (*path, index, "args", "kind"), f"must be {entry.name}Args")
    return arguments


def _with_ignored_resources(extenders: tuple[ExtenderConfig, ...], arguments: dict[str, Args]) -> dict[str, Args]:
    """As in kube-scheduler, the resources that are left to extenders replace `ignoredResources`."""
    ignored = tuple(
        each.name for extender in extenders for each in extender.managed_resources if each.ignored_by_scheduler
    )
    if not ignored:
        return arguments
    fit = node_resources_fit.PLUGIN
    given = arguments.get(fit.name, fit.args())
    return arguments | {fit.name: msgspec.structs.replace(given, ignored_resources=ignored)}
