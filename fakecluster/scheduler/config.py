"""The part of KubeSchedulerConfiguration that the simulated scheduler honours. The rest is refused by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec

from fakecluster.scheduler import plugins
from fakecluster.scheduler.arguments import FORMS, Arguments, Fit, Percent
from fakecluster.scheduler.profile import Profile
from fakecluster.scheduler.settings import Strict, convert, refusal
from fakecluster.schema.paths import Path
from schedcore.files.documents import Located
from schedcore.model.objects import Obj
from schedcore.model.pods import DEFAULT_SCHEDULER
from schedcore.model.times import parse_duration

_Positive = Annotated[int, msgspec.Meta(ge=1)]
_DEFAULT_PROFILE = Profile(plugins.line_up({}), {}, sample_percent=0)


class ManagedResource(Strict, frozen=True):
    name: str
    ignored_by_scheduler: bool = False


class ExtenderConfig(Strict, frozen=True):
    url_prefix: str
    filter_verb: str = ""
    prioritize_verb: str = ""
    bind_verb: str = ""
    weight: int = 0
    http_timeout: str = "5s"
    node_cache_capable: bool = False
    managed_resources: tuple[ManagedResource, ...] = ()
    ignorable: bool = False
    enable_https: bool = msgspec.field(name="enableHTTPS", default=False)
    preempt_verb: str = ""

    def __post_init__(self) -> None:
        parse_duration(self.http_timeout)
        if self.enable_https or not self.url_prefix.startswith("http://"):
            raise ValueError("fakecluster calls extenders over plain HTTP only, so urlPrefix must start with http://")
        if self.prioritize_verb and self.weight <= 0:
            raise ValueError("an extender with a prioritizeVerb must have a positive weight")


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
    """For the names that differ from the default profile."""
    first_back_off: int = 1
    longest_back_off: int = 10

    def profile(self, name: str) -> Profile:
        return self.profiles.get(name, _DEFAULT_PROFILE)

    def why_not_tried(self, pod: Obj) -> str:
        """Empty for a pod that this scheduler takes up."""
        name = pod["spec"]["schedulerName"]
        if name not in self.names:
            return f"no profile has the schedulerName {name}"
        gates = [gate["name"] for gate in pod["spec"].get("schedulingGates") or ()]
        if gates and self.profile(name).runs("SchedulingGates", "preEnqueue"):
            return f"waiting for scheduling gates: [{' '.join(gates)}]"
        return ""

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
                _lineups(entry, document, (*path, "plugins")),
                _leaving_to(file.extenders, _arguments(entry, document, (*path, "pluginConfig"))),
                file.percentage_of_nodes_to_score if percent is None else percent,
            )
        return cls(tuple(profiles), file.extenders, profiles, first, longest)


def _lineups(profile: _Profile, document: Located, path: Path) -> dict[str, plugins.Lineup]:
    switches = {
        point: convert(value, plugins.Switches, document, (*path, point)) for point, value in profile.plugins.items()
    }
    try:
        return plugins.line_up(switches)
    except plugins.BadSwitch as error:
        raise refusal(document, (*path, *error.path), str(error)) from None


def _arguments(profile: _Profile, document: Located, path: Path) -> dict[str, Arguments]:
    arguments: dict[str, Arguments] = {}
    for index, entry in enumerate(profile.plugin_config):
        if entry.name not in FORMS:
            cause = f"fakecluster has no args for {entry.name}; choose from {', '.join(FORMS)}"
            raise refusal(document, (*path, index, "name"), cause)
        if entry.name in arguments:
            raise refusal(document, (*path, index, "name"), f"{entry.name} is configured twice")
        arguments[entry.name] = convert(entry.args, FORMS[entry.name], document, (*path, index, "args"))
        if arguments[entry.name].kind not in ("", f"{entry.name}Args"):
            raise refusal(document, (*path, index, "args", "kind"), f"must be {entry.name}Args")
    return arguments


def _leaving_to(extenders: tuple[ExtenderConfig, ...], arguments: dict[str, Arguments]) -> dict[str, Arguments]:
    """As in kube-scheduler, the resources that are left to extenders replace `ignoredResources`."""
    ignored = tuple(
        each.name for extender in extenders for each in extender.managed_resources if each.ignored_by_scheduler
    )
    if not ignored:
        return arguments
    fit = msgspec.structs.replace(arguments.get("NodeResourcesFit", Fit()), ignored_resources=ignored)
    return arguments | {"NodeResourcesFit": fit}
