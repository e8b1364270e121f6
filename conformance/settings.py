"""What a run is asked to do, in a form that can be sent to its worker processes."""

from typing import Literal

import msgspec


class Dialect(msgspec.Struct, frozen=True):
    """How an extender wants to be called."""

    verbs: dict[str, str]
    """The path of each verb that it has, below its URL: filter, prioritize, preempt, bind."""
    form: Literal["nodes", "names", "both"] = "both"
    seconds: float = 5

    @property
    def by_name(self) -> bool:
        """Whether it is sent names unless a step says otherwise."""
        return self.form == "names"


class ExtenderSettings(msgspec.Struct, frozen=True):
    """Somebody's extender: at `url`, or else `command`, which runs in `image` if there is one."""

    dialect: Dialect
    command: tuple[str, ...] = ()
    image: str = ""
    url: str = ""
    port: int = 0
    kubeconfig: str = ""
    """Where an extender at a URL finds its cluster."""


class KindSettings(msgspec.Struct, frozen=True):
    image: str = ""
    keep: str = ""
    """The name under which clusters are kept, and found again."""
    logs: str = "conformance-logs"


class Settings(msgspec.Struct, frozen=True):
    target: str = "fake"
    timeout: float | None = None
    start_timeout: float = 15
    extender: ExtenderSettings | None = None
    descheduler: tuple[str, ...] = ()
    kind: KindSettings = KindSettings()
    estimator: tuple[str, ...] = ()
    sockets: bool = False

    @property
    def is_foreign(self) -> bool:
        """Whether the subject is somebody else's, and not the embedded one."""
        return bool(self.extender or self.descheduler or self.estimator)

    @property
    def uses_sockets(self) -> bool:
        """Whether the fake is reached over HTTPS, as other targets always are."""
        return self.sockets or self.is_foreign

    @property
    def keeps_one_cluster(self) -> bool:
        """The runner cannot restart an extender at a URL, so that one's cluster has to stay."""
        return bool(self.extender and self.extender.url)

    @property
    def is_serial(self) -> bool:
        """Whether there is only one of the subject, so that scenarios have to take turns."""
        return self.keeps_one_cluster or bool(self.extender and self.extender.port)
