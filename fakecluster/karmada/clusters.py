"""What the hub's controllers read of a Cluster. As Karmada's `pkg/apis/cluster/v1alpha1`."""

from contextlib import suppress
from typing import Literal

import msgspec

from fakecluster.karmada.reading import Condition, Loose, Moment, Name, read
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import CLUSTERS


class Taint(Loose, frozen=True, omit_defaults=True):
    key: Name
    effect: Literal["NoSchedule", "NoExecute"]
    value: str = ""
    time_added: Moment | None = None

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class _Metadata(Loose, frozen=True):
    name: str = ""
    labels: dict[str, str] = {}
    deletion_timestamp: Moment | None = None


class _Spec(Loose, frozen=True):
    provider: str = ""
    region: str = ""
    zones: list[str] = []
    taints: list[Taint] = []


class _Kind(Loose, frozen=True):
    kind: str


class _Enablement(Loose, frozen=True):
    group_version: str
    resources: list[_Kind] = []


class Summary(Loose, frozen=True):
    allocatable: dict[str, str | int] = {}
    allocated: dict[str, str | int] = {}
    allocating: dict[str, str | int] = {}
    """What the pods that have no node ask for."""

    def __post_init__(self) -> None:
        self._free()

    def room(self, request: Obj | None) -> int:
        """How many replicas fit, were the cluster one node. As Karmada's `pkg/estimator/client/general.go`."""
        free, wanted = self._free(), +pods.amounts(request)
        return min([free["pods"], *(free[name] // amount for name, amount in wanted.items())])

    def _free(self) -> pods.Amounts:
        return pods.amounts(self.allocatable) - pods.amounts(self.allocated) - pods.amounts(self.allocating)


class _Status(Loose, frozen=True):
    conditions: list[Condition] = []
    api_enablements: list[_Enablement] | None = None
    resource_summary: Summary | None = None


class Cluster(Loose, frozen=True):
    """The conformance kit's hub reports no status. Such a Cluster is taken to be up, and to serve every kind."""

    metadata: _Metadata
    spec: _Spec = msgspec.field(default_factory=_Spec)
    status: _Status = msgspec.field(default_factory=_Status)

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def is_leaving(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def is_down(self) -> bool:
        return self.condition("Ready") not in (None, "True")

    def condition(self, kind: str) -> str | None:
        return next((each.status for each in self.status.conditions if each.type == kind), None)

    def serves(self, api_version: str, kind: str) -> bool:
        listed = self.status.api_enablements
        return listed is None or any(
            each.group_version == api_version and _Kind(kind) in each.resources for each in listed
        )


def read_cluster(cluster: Obj) -> Cluster:
    """Raises ValueError."""
    metadata = {name: value for name, value in cluster["metadata"].items() if name != "managedFields"}
    return read(cluster | {"metadata": metadata}, Cluster, "")


def follow_clusters(hub: Lister) -> dict[str, Cluster]:
    """The hub's Clusters by name, kept up to date. One that cannot be read is left out."""
    clusters: dict[str, Cluster] = {}

    def observe(old: Obj | None, new: Obj | None) -> None:
        clusters.pop(name_of(new or old or {}), None)
        if new:
            with suppress(ValueError):
                clusters[name_of(new)] = read_cluster(new)

    hub.subscribe(CLUSTERS, observe)
    return clusters
