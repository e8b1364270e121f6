"""What the estimator reads of a member cluster."""

from schedcore.kube.api import WatchingApi
from schedcore.kube.informer import Informers
from schedcore.model import pods, resources

REQUIRED = {resources.DEPLOYMENTS: "", resources.REPLICA_SETS: "", resources.NODES: "", resources.PODS: pods.UNFINISHED}
"""Each with its field selector. They are enough to count the replicas that are stuck."""

INVENTORY = (resources.HOSTS, resources.NETWORKS, resources.CLAIMS, resources.VOLUMES, resources.STORAGE_CLASSES)
WORKLOADS = (resources.DEPLOYMENTS, resources.REPLICA_SETS, resources.STATEFUL_SETS, resources.JOBS)
_ADMISSION = (resources.QUOTAS, resources.LIMIT_RANGES, resources.PRIORITY_CLASSES)

FOLLOWED = dict.fromkeys((*WORKLOADS, *INVENTORY, *_ADMISSION), "") | REQUIRED
"""All that a member's room depends on."""


def follow(api: WatchingApi) -> Informers:
    """A member need not have an inventory, and an account that was made for Karmada's estimator may see less."""
    return Informers(api, FOLLOWED, optional=FOLLOWED.keys() - REQUIRED.keys())
