"""What a hub is made of. It runs no scheduler and no workload controller."""

from collections.abc import Iterable
from pathlib import Path

from fakecluster.controllers.controller import Context
from fakecluster.controllers.engine import Engine
from fakecluster.fleet.link import MemberLink
from fakecluster.fleet.propagation import Propagation
from fakecluster.fleet.status import StatusGathering
from schedcore.model.resources import CLUSTERS, DEPLOYMENTS, RESOURCE_BINDINGS

CRDS_PATH = Path(__file__).with_name("crds.yaml")

CONTROLLERS: dict[str, type[MemberLink]] = {"propagation": Propagation, "status": StatusGathering}
"""The hub runs one of each for every member."""
HUB_FOLLOWS = (RESOURCE_BINDINGS, DEPLOYMENTS)
MEMBER_FOLLOWS = (DEPLOYMENTS,)


async def join(engine: Engine, hub: Context, name: str, member: Context, controllers: Iterable[str]) -> None:
    """Register a member with the hub, and start the named controllers for it."""
    registration = {"metadata": {"name": name}, "spec": {"syncMode": "Push"}}
    await hub.api.create(CLUSTERS, CLUSTERS.typed(registration))
    for controller in controllers:
        engine.start(CONTROLLERS[controller](hub, name, member))
