"""The shape of each built-in kind, as far as the rules read it. A test holds it against Kubernetes' own schema."""

import re
from datetime import datetime
from typing import Annotated, Any

import msgspec

from schedcore.inspection.shapes import Fields, Map, Parsed, Shape
from schedcore.model import quantity, resources
from schedcore.model.affinity import PREFERRED, REQUIRED
from schedcore.model.resources import Resource
from schedcore.model.times import parse_timestamp

_PORTION = re.compile("[0-9]{1,10}%")
_LARGEST_AMOUNT = 10**40


def _amount(value: Any) -> None:
    if not 0 <= quantity.parse(value if isinstance(value, str | int | float) else repr(value)) <= _LARGEST_AMOUNT:
        raise ValueError(f"the quantity {value} is negative or too large")


def _time(value: Any) -> None:
    try:
        parse_timestamp(value)
    except (AttributeError, TypeError, ValueError):
        raise ValueError(f"{value!r:.60} is not a time; write it like 2026-01-31T12:00:00Z") from None


def _portion(value: Any) -> None:
    if not (value >= 0 if type(value) is int else isinstance(value, str) and _PORTION.fullmatch(value)):
        raise ValueError(f"expected a count such as 2 or a percentage such as 25%, found {value!r:.60}")


def _open(required: str = "", **read: Shape) -> Fields:
    return Fields(read, required, unread=None)


def _closed(required: str = "", unread: str = "", **read: Shape) -> Fields:
    return Fields(read, required, unread)


_COUNT = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
AMOUNT = Parsed(_amount, Annotated[str, msgspec.Meta(pattern=r"\A[0-9]{1,19}(?:[KMGT]i|[mkMG])?\Z")] | _COUNT)
_TIME = Parsed(_time, Annotated[datetime, msgspec.Meta(tz=True)])
_AMOUNTS, _TEXTS = Map(AMOUNT), Map(str)
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
_PREEMPTION = ("PreemptLowerPriority", "Never")
_CONDITIONS: Shape = [_open(type=str, status=str, reason=str)]

_METADATA = _closed(
    unread="deletionGracePeriodSeconds finalizers managedFields selfLink",
    name=str,
    generateName=str,
    namespace=str,
    uid=str,
    resourceVersion=str,
    generation=int,
    creationTimestamp=_TIME,
    deletionTimestamp=_TIME,
    labels=_TEXTS,
    annotations=_TEXTS,
    ownerReferences=[
        _closed("kind name", "blockOwnerDeletion", apiVersion=str, kind=str, name=str, uid=str, controller=bool)
    ],
)
_SELECTOR = _closed(
    matchLabels=_TEXTS, matchExpressions=[_closed("key operator", key=str, operator=_OPERATORS, values=[str])]
)
_NODE_REQUIREMENTS: Shape = [_closed("key operator", key=str, operator=(*_OPERATORS, "Gt", "Lt"), values=[str])]
_NODE_TERM = _closed(matchExpressions=_NODE_REQUIREMENTS, matchFields=_NODE_REQUIREMENTS)
_NODE_SELECTOR = _closed("nodeSelectorTerms", nodeSelectorTerms=[_NODE_TERM])
_POD_TERM = _closed(
    "topologyKey",
    topologyKey=str,
    labelSelector=_SELECTOR,
    namespaceSelector=_SELECTOR,
    namespaces=[str],
    matchLabelKeys=[str],
    mismatchLabelKeys=[str],
)
_POD_AFFINITY = Fields(
    {REQUIRED: [_POD_TERM], PREFERRED: [_closed("weight podAffinityTerm", weight=int, podAffinityTerm=_POD_TERM)]}
)
_NODE_AFFINITY = Fields({REQUIRED: _NODE_SELECTOR, PREFERRED: [_closed("weight", weight=int, preference=_NODE_TERM)]})
_SPREAD = _closed(
    "maxSkew topologyKey whenUnsatisfiable",
    maxSkew=int,
    topologyKey=str,
    whenUnsatisfiable=("DoNotSchedule", "ScheduleAnyway"),
    labelSelector=_SELECTOR,
    matchLabelKeys=[str],
    minDomains=int,
    nodeAffinityPolicy=("Honor", "Ignore"),
    nodeTaintsPolicy=("Honor", "Ignore"),
)
_TOLERATIONS: Shape = [
    _closed(key=str, operator=("", "Equal", "Exists"), value=str, effect=("", *_EFFECTS), tolerationSeconds=int)
]
_RESOURCES = _closed(unread="claims", requests=_AMOUNTS, limits=_AMOUNTS)
_PORT = _closed(
    "containerPort", "name", containerPort=int, hostPort=int, hostIP=str, protocol=("", "TCP", "UDP", "SCTP")
)
_CONTAINER = _closed(
    unread="""args command env envFrom imagePullPolicy lifecycle livenessProbe readinessProbe resizePolicy
    restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath terminationMessagePolicy tty
    volumeDevices volumeMounts workingDir""",
    name=str,
    image=str,
    resources=_RESOURCES,
    ports=[_PORT],
    restartPolicy=("Always", "OnFailure", "Never"),
)

_DISKS: dict[str, Shape] = {
    **dict.fromkeys(("awsElasticBlockStore", "cinder", "portworxVolume"), _open(volumeID=str, readOnly=bool)),
    "azureDisk": _open(diskName=str, diskURI=str),
    "gcePersistentDisk": _open(pdName=str, readOnly=bool),
    "iscsi": _open(iqn=str, readOnly=bool),
    "rbd": _open(monitors=[str], pool=str, image=str, readOnly=bool),
    "hostPath": _open(),
}
_OTHER_DISKS = (
    "azureFile cephfs fc flexVolume flocker glusterfs nfs photonPersistentDisk quobyte scaleIO storageos vsphereVolume"
)
_OFFER: dict[str, Shape] = {
    "accessModes": [("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")],
    "storageClassName": str,
    "volumeAttributesClassName": str,
    "volumeMode": ("Filesystem", "Block"),
}
_CLAIM_SPEC = Fields(
    _OFFER | {"resources": _closed(requests=_AMOUNTS, limits=_AMOUNTS), "selector": _SELECTOR, "volumeName": str},
    unread="dataSource dataSourceRef",
)
_VOLUME_SPEC = Fields(
    {
        **_OFFER,
        **_DISKS,
        "capacity": _AMOUNTS,
        "claimRef": _open(namespace=str, name=str, uid=str),
        "csi": _open("driver volumeHandle", driver=str, volumeHandle=str, volumeAttributes=_TEXTS),
        "local": _open(),
        "nodeAffinity": Fields({"required": _NODE_SELECTOR}),
        "persistentVolumeReclaimPolicy": ("Retain", "Delete", "Recycle"),
    },
    unread=f"{_OTHER_DISKS} mountOptions",
)
_VOLUME = Fields(
    {
        **_DISKS,
        "name": str,
        "emptyDir": _closed(unread="sizeLimit", medium=str),
        "ephemeral": _closed(
            "volumeClaimTemplate", volumeClaimTemplate=_closed("spec", metadata=_METADATA, spec=_CLAIM_SPEC)
        ),
        "persistentVolumeClaim": _closed("claimName", "readOnly", claimName=str),
    },
    required="name",
    unread=f"{_OTHER_DISKS} configMap csi downwardAPI gitRepo image projected secret",
)
_POD_SPEC = _closed(
    unread="""activeDeadlineSeconds automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks hostAliases
    hostIPC hostPID hostUsers hostname hostnameOverride imagePullSecrets os readinessGates securityContext
    serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain""",
    affinity=_closed(nodeAffinity=_NODE_AFFINITY, podAffinity=_POD_AFFINITY, podAntiAffinity=_POD_AFFINITY),
    containers=[_CONTAINER],
    ephemeralContainers=[_open(name=str)],
    hostNetwork=bool,
    initContainers=[_CONTAINER],
    nodeName=str,
    nodeSelector=_TEXTS,
    overhead=_AMOUNTS,
    preemptionPolicy=_PREEMPTION,
    priority=int,
    priorityClassName=str,
    resourceClaims=[_open()],
    resources=_RESOURCES,
    restartPolicy=("", "Always", "OnFailure", "Never"),
    runtimeClassName=str,
    schedulerName=str,
    schedulingGates=[_open()],
    terminationGracePeriodSeconds=int,
    tolerations=_TOLERATIONS,
    topologySpreadConstraints=[_SPREAD],
    volumes=[_VOLUME],
)
_STATUSES: Shape = [_open(name=str, resources=_RESOURCES, allocatedResources=_AMOUNTS)]
_POD_STATUS = _open(
    phase=("", "Pending", "Running", "Succeeded", "Failed", "Unknown"),
    conditions=_CONDITIONS,
    containerStatuses=_STATUSES,
    initContainerStatuses=_STATUSES,
    nominatedNodeName=str,
    podIP=str,
    podIPs=[_open(ip=str)],
    startTime=_TIME,
)
_TEMPLATE = _closed(metadata=_open(labels=_TEXTS, annotations=_TEXTS), spec=_POD_SPEC)
_PORTION_SHAPE = Parsed(_portion, _COUNT)


def kind(required: str = "", unread: str = "spec status", *, is_ours: bool = False, **read: Shape) -> Fields:
    return Fields({"metadata": _METADATA, **read}, required, f"apiVersion kind {unread}", is_ours)


def _workload(**spec: Shape) -> Fields:
    return kind(spec=_open("", **{"selector": _SELECTOR, "template": _TEMPLATE} | spec))


SHAPES: dict[Resource, Fields] = {
    resources.PODS: kind(spec=_POD_SPEC, status=_POD_STATUS),
    resources.NODES: kind(
        spec=_closed(
            unread="configSource externalID podCIDR podCIDRs providerID",
            taints=[_closed("key effect", "timeAdded", key=str, value=str, effect=_EFFECTS)],
            unschedulable=bool,
        ),
        status=_closed(
            unread="""addresses config daemonEndpoints features nodeInfo phase runtimeHandlers volumesAttached
            volumesInUse""",
            allocatable=_AMOUNTS,
            capacity=_AMOUNTS,
            conditions=_CONDITIONS,
            images=[_open(names=[str], sizeBytes=int)],
        ),
    ),
    resources.NAMESPACES: kind(),
    resources.SERVICES: kind(spec=_open(selector=_TEXTS)),
    resources.CLAIMS: kind(spec=_CLAIM_SPEC, status=_open(phase=str, capacity=_AMOUNTS, allocatedResources=_AMOUNTS)),
    resources.VOLUMES: kind(spec=_VOLUME_SPEC, status=_open(phase=str)),
    resources.STORAGE_CLASSES: kind(
        unread="allowVolumeExpansion mountOptions reclaimPolicy",
        provisioner=str,
        parameters=_TEXTS,
        volumeBindingMode=("Immediate", "WaitForFirstConsumer"),
        allowedTopologies=[_closed(matchLabelExpressions=[_closed("key values", key=str, values=[str])])],
    ),
    resources.STORAGE_CAPACITIES: kind(
        unread="", storageClassName=str, capacity=AMOUNT, maximumVolumeSize=AMOUNT, nodeTopology=_SELECTOR
    ),
    resources.CSI_DRIVERS: kind(unread="", spec=_open(storageCapacity=bool)),
    resources.CSI_NODES: kind(
        unread="", spec=_closed(drivers=[_open("name", name=str, allocatable=_closed(count=int))])
    ),
    resources.VOLUME_ATTACHMENTS: kind(
        "spec", spec=_closed("attacher nodeName", attacher=str, nodeName=str, source=_open(persistentVolumeName=str))
    ),
    resources.BUDGETS: kind(
        spec=_closed(
            selector=_SELECTOR,
            minAvailable=_PORTION_SHAPE,
            maxUnavailable=_PORTION_SHAPE,
            unhealthyPodEvictionPolicy=("IfHealthyBudget", "AlwaysAllow"),
        ),
        status=_closed(
            currentHealthy=int,
            desiredHealthy=int,
            disruptionsAllowed=int,
            expectedPods=int,
            observedGeneration=int,
            conditions=_CONDITIONS,
            disruptedPods=_open(),
        ),
    ),
    resources.LIMIT_RANGES: kind(
        unread="",
        spec=_closed(
            limits=[
                _closed(
                    "type",
                    "maxLimitRequestRatio",
                    type=("Container", "Pod", "PersistentVolumeClaim"),
                    min=_AMOUNTS,
                    max=_AMOUNTS,
                    default=_AMOUNTS,
                    defaultRequest=_AMOUNTS,
                )
            ]
        ),
    ),
    resources.PRIORITY_CLASSES: kind(unread="description", value=int, globalDefault=bool, preemptionPolicy=_PREEMPTION),
    resources.RUNTIME_CLASSES: kind(
        unread="handler",
        overhead=_closed(podFixed=_AMOUNTS),
        scheduling=_closed(nodeSelector=_TEXTS, tolerations=_TOLERATIONS),
    ),
    resources.REPLICATION_CONTROLLERS: _workload(replicas=int, selector=_TEXTS),
    resources.REPLICA_SETS: _workload(replicas=int),
    resources.DEPLOYMENTS: _workload(replicas=int),
    resources.DAEMON_SETS: _workload(),
    resources.JOBS: _workload(),
    resources.STATEFUL_SETS: kind(
        spec=_closed(
            unread="minReadySeconds persistentVolumeClaimRetentionPolicy revisionHistoryLimit serviceName",
            replicas=int,
            selector=_SELECTOR,
            template=_TEMPLATE,
            ordinals=_closed(start=int),
            podManagementPolicy=("", "OrderedReady", "Parallel"),
            updateStrategy=_open(rollingUpdate=_open(partition=int)),
            volumeClaimTemplates=[_open(metadata=_open(name=str))],
        ),
        status=_open(updateRevision=str),
    ),
}
