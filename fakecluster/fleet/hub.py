"""What a hub is made of. It runs no scheduler and no workload controller."""

from pathlib import Path

from fakecluster.fleet.link import MemberLink
from fakecluster.fleet.propagation import Propagation
from fakecluster.fleet.status import StatusGathering
from schedcore.model.objects import Obj
from schedcore.model.resources import CLUSTERS, DEPLOYMENTS, RESOURCE_BINDINGS

CRDS_PATH = Path(__file__).with_name("crds.yaml")

CONTROLLERS: dict[str, type[MemberLink]] = {"propagation": Propagation, "status": StatusGathering}
"""The hub runs one of each for every member."""
HUB_FOLLOWS = (RESOURCE_BINDINGS, DEPLOYMENTS)
MEMBER_FOLLOWS = (DEPLOYMENTS,)


def registration(member: str) -> Obj:
    """The Cluster object by which the hub knows a member."""
    return {
        "apiVersion": CLUSTERS.api_version,
        "kind": CLUSTERS.kind,
        "metadata": {"name": member},
        "spec": {"syncMode": "Push"},
    }
