"""The kinds that run, scale and protect sets of pods."""

from fakecluster.kinds.kind import Kind
from fakecluster.kinds.workloads.autoscalers.autoscaler import Autoscaler, AutoscalerV1
from fakecluster.kinds.workloads.budgets import PodDisruptionBudget
from fakecluster.kinds.workloads.daemon_sets import DaemonSet
from fakecluster.kinds.workloads.deployments import Deployment
from fakecluster.kinds.workloads.jobs.cron_job import CronJob
from fakecluster.kinds.workloads.jobs.job import Job
from fakecluster.kinds.workloads.replica_sets import ReplicaSet, ReplicationController
from fakecluster.kinds.workloads.revisions import ControllerRevision
from fakecluster.kinds.workloads.stateful_sets import StatefulSet

KINDS: dict[str, Kind] = {
    "controllerrevisions.apps": ControllerRevision(),
    "cronjobs.batch": CronJob(),
    "daemonsets.apps": DaemonSet(),
    "deployments.apps": Deployment(),
    "horizontalpodautoscalers.autoscaling": Autoscaler(),
    "horizontalpodautoscalers.autoscaling/v1": AutoscalerV1(),
    "jobs.batch": Job(),
    "poddisruptionbudgets.policy": PodDisruptionBudget(),
    "replicasets.apps": ReplicaSet(),
    "replicationcontrollers": ReplicationController(),
    "statefulsets.apps": StatefulSet(),
}
