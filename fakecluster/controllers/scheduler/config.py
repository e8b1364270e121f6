"""The part of KubeSchedulerConfiguration that the simulated scheduler honours. The rest is refused by name."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from fakecluster.schema.paths import parse_path, spell
from schedcore.files.documents import Located
from schedcore.model.pods import DEFAULT_SCHEDULER
from schedcore.model.times import parse_duration


class _Strict(msgspec.Struct, rename="camel", forbid_unknown_fields=True, frozen=True):
    pass


class ManagedResource(_Strict, frozen=True):
    name: str
    ignored_by_scheduler: bool = False


class ExtenderConfig(_Strict, frozen=True):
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

    def __post_init__(self) -> None:
        parse_duration(self.http_timeout)
        if self.enable_https or not self.url_prefix.startswith("http://"):
            raise ValueError("fakecluster calls extenders over plain HTTP only, so urlPrefix must start with http://")
        if any(resource.ignored_by_scheduler for resource in self.managed_resources):
            raise ValueError("fakecluster does not model ignoredByScheduler")
        if self.prioritize_verb and self.weight <= 0:
            raise ValueError("an extender with a prioritizeVerb must have a positive weight")


class _Profile(_Strict, frozen=True):
    scheduler_name: str = DEFAULT_SCHEDULER


class _File(_Strict, frozen=True):
    api_version: Literal["kubescheduler.config.k8s.io/v1"] = "kubescheduler.config.k8s.io/v1"
    kind: Literal["KubeSchedulerConfiguration"] = "KubeSchedulerConfiguration"
    profiles: tuple[_Profile, ...] = ()
    extenders: tuple[ExtenderConfig, ...] = ()
    # These concern the scheduler's process, and have no bearing on where pods go.
    client_connection: Any = None
    leader_election: Any = None


@dataclass(frozen=True)
class SchedulerConfig:
    names: tuple[str, ...] = (DEFAULT_SCHEDULER,)
    extenders: tuple[ExtenderConfig, ...] = ()

    @classmethod
    def read(cls, document: Located) -> "SchedulerConfig":
        """Raises InputError."""
        try:
            file = msgspec.convert(document.value, _File)
        except msgspec.ValidationError as error:
            cause, _, where = str(error).partition(" - at `$")
            path = parse_path(where.removesuffix("`"))
            if unknown := re.search("unknown field `(.*)`", cause):
                path = (*path, unknown[1])
                cause = "is misspelt, or is an option that fakecluster does not model"
            raise document.nearest(*path).error(f"{spell(path) or 'the configuration'}: {cause}") from None
        if sum(bool(extender.bind_verb) for extender in file.extenders) > 1:
            raise document["extenders"].error("only one extender can implement bind")
        return cls(tuple(profile.scheduler_name for profile in file.profiles) or (DEFAULT_SCHEDULER,), file.extenders)
