"""The estimator's gRPC messages, declared by their field numbers."""

from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from schedcore.model.objects import Obj

SERVICE = "github.com.karmada_io.karmada.pkg.estimator.service.Estimator"
GET_UNSCHEDULABLE_REPLICAS = "GetUnschedulableReplicas"
MAX_AVAILABLE_REPLICAS = "MaxAvailableReplicas"

_PACKAGE = "github.com.karmada_io.karmada.pkg.estimator.pb"
_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {"string": _Field.TYPE_STRING, "int32": _Field.TYPE_INT32, "int64": _Field.TYPE_INT64}
_MESSAGES = {
    "ObjectReference": {
        1: ("apiVersion", "string"),
        2: ("kind", "string"),
        3: ("namespace", "string"),
        4: ("name", "string"),
    },
    "UnschedulableReplicasRequest": {
        1: ("cluster", "string"),
        2: ("resource", "ObjectReference"),
        3: ("unschedulableThreshold", "int64"),
    },
    "UnschedulableReplicasResponse": {1: ("unschedulableReplicas", "int32")},
    "MaxAvailableReplicasRequest": {1: ("cluster", "string"), 2: ("replicaRequirements", "ReplicaRequirements")},
    "ReplicaRequirements": {
        1: ("nodeClaim", "NodeClaim"),
        2: ("oldRequests", "*Request"),
        3: ("namespace", "string"),
        4: ("priorityClassName", "string"),
        5: ("requests", "*Request"),
    },
    "NodeClaim": {
        1: ("oldAffinity", "NodeSelector"),
        2: ("labels", "*Label"),
        3: ("oldTolerations", "*Toleration"),
        4: ("affinity", "NodeSelector"),
        5: ("tolerations", "*Toleration"),
    },
    "Request": {1: ("key", "string"), 2: ("value", "Quantity")},
    "Label": {1: ("key", "string"), 2: ("value", "string")},
    "Quantity": {1: ("string", "string")},
    "NodeSelector": {1: ("nodeSelectorTerms", "*NodeSelectorTerm")},
    "NodeSelectorTerm": {1: ("matchExpressions", "*Requirement"), 2: ("matchFields", "*Requirement")},
    "Requirement": {1: ("key", "string"), 2: ("operator", "string"), 3: ("values", "*string")},
    "Toleration": {
        1: ("key", "string"),
        2: ("operator", "string"),
        3: ("value", "string"),
        4: ("effect", "string"),
        5: ("tolerationSeconds", "int64"),
    },
}
"""A star marks a repeated field. On the wire, a map is a repeated pair, and bytes that hold a message are that message.

Karmada up to 1.17 knows only the old numbers, and from 1.19 only the new. We write both, and prefer the new.
"""


def _message_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="estimator.proto", package=_PACKAGE, syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, (name, spelling) in fields.items():
            kind = spelling.removeprefix("*")
            label = _Field.LABEL_OPTIONAL if kind == spelling else _Field.LABEL_REPEATED
            field = message.field.add(name=name, number=number, label=label)
            if kind in _SCALARS:
                field.type = _SCALARS[kind]
            else:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{_PACKAGE}.{kind}"
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())


_CLASSES = _message_classes()
_Request = _CLASSES[f"{_PACKAGE}.UnschedulableReplicasRequest"]
_Response = _CLASSES[f"{_PACKAGE}.UnschedulableReplicasResponse"]
_Demand = _CLASSES[f"{_PACKAGE}.MaxAvailableReplicasRequest"]


class Workload(NamedTuple):
    api_version: str
    kind: str
    namespace: str
    name: str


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


class Demand(NamedTuple):
    """How many more replicas like this does the cluster have room for?"""

    cluster: str
    requirements: Obj
    """In the form of a binding's `spec.replicaRequirements`."""

    def encode(self) -> bytes:
        claim, amounts = self.requirements.get("nodeClaim") or {}, self.requirements.get("resourceRequest") or {}
        requests = [{"key": name, "value": {"string": str(amount)}} for name, amount in amounts.items()]
        node_claim = {
            "labels": [{"key": key, "value": value} for key, value in (claim.get("nodeSelector") or {}).items()],
            **dict.fromkeys(("oldAffinity", "affinity"), claim.get("hardNodeAffinity")),
            **dict.fromkeys(("oldTolerations", "tolerations"), claim.get("tolerations")),
        }
        requirements = {
            "nodeClaim": node_claim if claim else None,
            **dict.fromkeys(("oldRequests", "requests"), requests),
            **{name: self.requirements.get(name) for name in ("namespace", "priorityClassName")},
        }
        request = json_format.ParseDict({"cluster": self.cluster, "replicaRequirements": requirements}, _Demand())
        return bytes(request.SerializeToString())

    @classmethod
    def decode(cls, data: bytes) -> "Demand":
        request = _Demand.FromString(data)
        sent = request.replicaRequirements
        claim = json_format.MessageToDict(sent.nodeClaim)
        node_claim = {
            "nodeSelector": {label.key: label.value for label in sent.nodeClaim.labels} or None,
            "hardNodeAffinity": claim.get("affinity", claim.get("oldAffinity")),
            "tolerations": claim.get("tolerations", claim.get("oldTolerations")),
        }
        requirements = {
            "nodeClaim": {name: value for name, value in node_claim.items() if value is not None},
            "resourceRequest": {each.key: each.value.string or "0" for each in sent.requests or sent.oldRequests},
            "namespace": sent.namespace,
            "priorityClassName": sent.priorityClassName,
        }
        return cls(request.cluster, {name: value for name, value in requirements.items() if value})


def encode_count(count: int) -> bytes:
    """Both methods reply with one number, in field 1."""
    return bytes(_Response(unschedulableReplicas=count).SerializeToString())


def decode_count(data: bytes) -> int:
    return int(_Response.FromString(data).unschedulableReplicas)
