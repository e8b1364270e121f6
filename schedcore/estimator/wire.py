"""The estimator's gRPC messages, declared by their field numbers."""

from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

SERVICE = "github.com.karmada_io.karmada.pkg.estimator.service.Estimator"
GET_UNSCHEDULABLE_REPLICAS = "GetUnschedulableReplicas"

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
}


def _message_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="estimator.proto", package=_PACKAGE, syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, (name, kind) in fields.items():
            field = message.field.add(name=name, number=number, label=_Field.LABEL_OPTIONAL)
            if kind in _SCALARS:
                field.type = _SCALARS[kind]
            else:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{_PACKAGE}.{kind}"
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())


_CLASSES = _message_classes()
_Request = _CLASSES[f"{_PACKAGE}.UnschedulableReplicasRequest"]
_Response = _CLASSES[f"{_PACKAGE}.UnschedulableReplicasResponse"]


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


def encode_count(count: int) -> bytes:
    return bytes(_Response(unschedulableReplicas=count).SerializeToString())


def decode_count(data: bytes) -> int:
    return int(_Response.FromString(data).unschedulableReplicas)
