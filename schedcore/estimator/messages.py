"""The estimator's protobuf messages, declared by their field numbers."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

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
    "MaxAvailableReplicasRequest": {
        1: ("cluster", "string"),
        2: ("replicaRequirements", "ReplicaRequirements"),
        3: ("assumedWorkloads", "*AssumedWorkload"),
    },
    "MaxAvailableComponentSetsRequest": {
        1: ("cluster", "string"),
        2: ("components", "*Component"),
        3: ("namespace", "string"),
        4: ("assumedWorkloads", "*AssumedWorkload"),
    },
    "AssumedWorkload": {1: ("namespace", "string"), 2: ("components", "*Component")},
    "Component": {
        1: ("name", "string"),
        2: ("replicaRequirements", "ComponentReplicaRequirements"),
        3: ("replicas", "int32"),
    },
    "ComponentReplicaRequirements": {
        1: ("nodeClaim", "NodeClaim"),
        2: ("oldRequests", "*Request"),
        3: ("priorityClassName", "string"),
        4: ("requests", "*Request"),
    },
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


def message(name: str) -> Any:
    """The class of that name."""
    return _CLASSES[f"{_PACKAGE}.{name}"]
