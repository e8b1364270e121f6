"""The estimator's requests and replies, and their form on the wire."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from google.protobuf import json_format

from schedcore.estimator.messages import message
from schedcore.model.objects import Obj

SERVICE = "github.com.karmada_io.karmada.pkg.estimator.service.Estimator"
GET_UNSCHEDULABLE_REPLICAS = "GetUnschedulableReplicas"
MAX_AVAILABLE_REPLICAS = "MaxAvailableReplicas"
MAX_AVAILABLE_COMPONENT_SETS = "MaxAvailableComponentSets"

_Request, _Response = message("UnschedulableReplicasRequest"), message("UnschedulableReplicasResponse")
_Demand, _SetDemand = message("MaxAvailableReplicasRequest"), message("MaxAvailableComponentSetsRequest")
_OBJECT = "object"


class Workload(NamedTuple):
    api_version: str
    kind: str
    namespace: str
    name: str

    def as_metadata(self) -> tuple[tuple[str, str], ...]:
        """Karmada names the workload beside each request, for the estimator's log."""
        return ((_OBJECT, f"kind={self.kind}, name={self.namespace}/{self.name}".encode("unicode_escape").decode()),)

    @classmethod
    def in_metadata(cls, metadata: Iterable[tuple[str, str | bytes]]) -> "Workload | None":
        """It has no API version."""
        match = re.fullmatch("kind=([^,]*), name=([^/]*)/(.*)", str(dict(metadata).get(_OBJECT, "")))
        return cls("", *match.groups()) if match else None


class Question(NamedTuple):
    """How many of the workload's replicas has this cluster failed to place for longer than the threshold?"""

    cluster: str
    workload: Workload | None
    threshold: float
    """In seconds. The wire has nanoseconds."""

    def encode(self) -> bytes:
        request = _Request(cluster=self.cluster, unschedulableThreshold=round(self.threshold * 1e9))
        if self.workload:
            resource = request.resource
            resource.apiVersion, resource.kind, resource.namespace, resource.name = self.workload
        return bytes(request.SerializeToString())

    @classmethod
    def decode(cls, data: bytes) -> "Question":
        request = _Request.FromString(data)
        resource = request.resource
        workload = Workload(resource.apiVersion, resource.kind, resource.namespace, resource.name)
        threshold = request.unschedulableThreshold / 1e9
        return cls(request.cluster, workload if request.HasField("resource") else None, threshold)


class Component(NamedTuple):
    """Replicas of one pod template."""

    requirements: Obj
    """In the form of a binding's `spec.replicaRequirements`."""
    replicas: int


class Assumed(NamedTuple):
    """A workload that the scheduler has just given to the cluster, whose pods may not be there yet."""

    namespace: str
    components: Sequence[Component]


class SetDemand(NamedTuple):
    """How many more complete sets of these components does the cluster have room for?"""

    cluster: str
    components: Sequence[Component]
    namespace: str = ""
    assumed: Sequence[Assumed] = ()
    workload: Workload | None = None
    """It travels in the call's metadata."""

    def encode(self) -> bytes:
        fields = {"cluster": self.cluster, **_write_group(self), "assumedWorkloads": [*map(_write_group, self.assumed)]}
        return bytes(json_format.ParseDict(fields, _SetDemand()).SerializeToString())

    @classmethod
    def decode(cls, data: bytes) -> "SetDemand":
        request = _SetDemand.FromString(data)
        return cls(request.cluster, _read_components(request), request.namespace, _read_assumed(request))


class Demand(NamedTuple):
    """How many more replicas like this does the cluster have room for?"""

    cluster: str
    requirements: Obj
    """In the form of a binding's `spec.replicaRequirements`."""
    assumed: Sequence[Assumed] = ()
    workload: Workload | None = None
    """It travels in the call's metadata."""

    def as_set(self) -> SetDemand:
        namespace = self.requirements.get("namespace") or ""
        return SetDemand(self.cluster, [Component(self.requirements, 1)], namespace, self.assumed, self.workload)

    def encode(self) -> bytes:
        requirements = _write_requirements(self.requirements) | {"namespace": self.requirements.get("namespace")}
        assumed = list(map(_write_group, self.assumed))
        fields = {"cluster": self.cluster, "replicaRequirements": requirements, "assumedWorkloads": assumed}
        return bytes(json_format.ParseDict(fields, _Demand()).SerializeToString())

    @classmethod
    def decode(cls, data: bytes) -> "Demand":
        request = _Demand.FromString(data)
        sent = request.replicaRequirements
        namespace = {"namespace": sent.namespace} if sent.namespace else {}
        return cls(request.cluster, _read_requirements(sent) | namespace, _read_assumed(request))


def _write_group(group: Assumed | SetDemand) -> Obj:
    components = [
        {"replicaRequirements": _write_requirements(each.requirements), "replicas": each.replicas}
        for each in group.components
    ]
    return {"namespace": group.namespace, "components": components}


def _write_requirements(requirements: Obj) -> Obj:
    claim, amounts = requirements.get("nodeClaim") or {}, requirements.get("resourceRequest") or {}
    requests = [{"key": name, "value": {"string": str(amount)}} for name, amount in amounts.items()]
    node_claim = {
        "labels": [{"key": key, "value": value} for key, value in (claim.get("nodeSelector") or {}).items()],
        **dict.fromkeys(("oldAffinity", "affinity"), claim.get("hardNodeAffinity")),
        **dict.fromkeys(("oldTolerations", "tolerations"), claim.get("tolerations")),
    }
    return {
        "nodeClaim": node_claim if claim else None,
        **dict.fromkeys(("oldRequests", "requests"), requests),
        "priorityClassName": requirements.get("priorityClassName"),
    }


def _read_assumed(request: Any) -> tuple[Assumed, ...]:
    return tuple(Assumed(each.namespace, _read_components(each)) for each in request.assumedWorkloads)


def _read_components(group: Any) -> tuple[Component, ...]:
    return tuple(Component(_read_requirements(each.replicaRequirements), each.replicas) for each in group.components)


def _read_requirements(sent: Any) -> Obj:
    claim = json_format.MessageToDict(sent.nodeClaim)
    node_claim = {
        "nodeSelector": {label.key: label.value for label in sent.nodeClaim.labels} or None,
        # The new field holds bytes, and empty bytes are the same as none.
        "hardNodeAffinity": claim.get("affinity") or claim.get("oldAffinity"),
        "tolerations": claim.get("tolerations", claim.get("oldTolerations")),
    }
    requirements = {
        "nodeClaim": {name: value for name, value in node_claim.items() if value is not None},
        "resourceRequest": {each.key: each.value.string or "0" for each in sent.requests or sent.oldRequests},
        "priorityClassName": sent.priorityClassName,
    }
    return {name: value for name, value in requirements.items() if value}


def encode_count(count: int) -> bytes:
    """Every method replies with one number, in field 1."""
    return bytes(_Response(unschedulableReplicas=count).SerializeToString())


def decode_count(data: bytes) -> int:
    return int(_Response.FromString(data).unschedulableReplicas)
