"""Every controller, under its name in `--controllers`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

from fakecluster import kubelet
from fakecluster.apiserver.admission.policies.status import PolicyStatusController
from fakecluster.apiserver.kinds.core.services.cluster_ips import IPAddressRepair
from fakecluster.apiserver.registry.definition_retries import DefinitionRetries
from fakecluster.apiserver.storage.expiry import EventExpiry
from fakecluster.controllers import (
    api_services,
    certificate_signer,
    disruption,
    ephemeral_volumes,
    garbage_collector,
    namespace,
    provisioner,
    resource_quota,
    role_aggregation,
    root_ca,
    service_accounts,
    token_secrets,
    volume_binder,
    volume_expansion,
    volume_protection,
)
from fakecluster.controllers.cronjob.controller import CronJobController
from fakecluster.controllers.daemonset.controller import DaemonSetController
from fakecluster.controllers.deployment.controller import DeploymentController
from fakecluster.controllers.endpoints import endpoint_slice, endpoints, kubernetes_service, mirroring
from fakecluster.controllers.job.cleanup import OrphanPodController, TTLAfterFinishedController
from fakecluster.controllers.job.controller import JobController
from fakecluster.controllers.node_lifecycle import eviction, monitor, taints
from fakecluster.controllers.replicaset.controller import ReplicaSetController, ReplicationManager
from fakecluster.controllers.statefulset.controller import StatefulSetController
from fakecluster.runtime.controller import Context, Controller
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.scheduler import Scheduler
from schedcore.errors import InputError

Factory: TypeAlias = Callable[[Context], Controller]
STARTERS = (
    service_accounts.ServiceAccountController,
    root_ca.RootCAPublisher,
    kubernetes_service.KubernetesServiceController,
)
"""A new cluster is given what these would make first. No other controller may find work in a new cluster."""
_OF_THE_SERVER = (DefinitionRetries, IPAddressRepair)
"""They finish what a request has begun, so they have no switch."""


def switches(scheduler_config: SchedulerConfig) -> dict[str, Iterable[Factory]]:
    return {
        "node-lifecycle": [
            monitor.NodeMonitor,
            monitor.PodReadiness,
            taints.SchedulingTaints,
            taints.EvictionTaints,
            eviction.TaintEvictionController,
        ],
        "kubelet": [kubelet.NodeRegistration, kubelet.PodRunner],
        "deployment": [DeploymentController],
        "replicaset": [ReplicaSetController],
        "replication-controller": [ReplicationManager],
        "statefulset": [StatefulSetController],
        "daemonset": [DaemonSetController],
        "job": [JobController, OrphanPodController, TTLAfterFinishedController],
        "cronjob": [CronJobController],
        "endpoints": [endpoints.EndpointsController, kubernetes_service.KubernetesServiceController],
        "endpoint-slice": [endpoint_slice.EndpointSliceController, mirroring.EndpointSliceMirroringController],
        "disruption": [disruption.DisruptionController],
        "garbage-collector": [garbage_collector.GarbageCollector, eviction.PodGCController],
        "namespace": [namespace.NamespaceController],
        "service-account": [service_accounts.ServiceAccountController],
        "resource-quota": [resource_quota.ResourceQuotaController],
        "service-account-token": [token_secrets.TokensController],
        "clusterrole-aggregation": [role_aggregation.ClusterRoleAggregationController],
        "certificate-signing": [certificate_signer.CertificateSigner],
        "admission-policy-status": [PolicyStatusController],
        "root-ca": [root_ca.RootCAPublisher],
        "api-service": [api_services.AutoRegisterController],
        "event-expiry": [EventExpiry],
        "ephemeral-volume": [ephemeral_volumes.EphemeralVolumeController],
        "volume-binder": [volume_binder.ClaimBinder, volume_binder.VolumePhases],
        "volume-protection": [volume_protection.ClaimProtection, volume_protection.VolumeProtection],
        "provisioner": [provisioner.Provisioner, provisioner.Reclaimer],
        "volume-expansion": [volume_expansion.ExpandController, volume_expansion.Resizer],
        "scheduler": [partial(Scheduler, config=scheduler_config)],
    }


def select(choice: str, scheduler_config: SchedulerConfig) -> list[Factory]:
    """The controllers that a choice such as `all`, `none`, `a,b` or `all,-a` turns on. Raises InputError."""
    known = switches(scheduler_config)
    chosen: set[str] = set()
    for word in map(str.strip, choice.split(",")):
        name = word.removeprefix("-")
        if word == "all":
            chosen |= known.keys()
        elif name in known:
            chosen = chosen | {name} if name == word else chosen - {name}
        elif word != "none":
            raise InputError(f"unknown controller {word!r}; choose all, none, or from {', '.join(known)}")
    return [*(each for name, factories in known.items() if name in chosen for each in factories), *_OF_THE_SERVER]
