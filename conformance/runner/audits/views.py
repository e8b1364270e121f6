"""Lists a cluster's objects for the invariants."""

import asyncio
from collections.abc import Collection

from conformance.invariants.objects import View
from schedcore.kube.api import Api
from schedcore.model import resources
from schedcore.model.objects import Obj

_STORAGE = ("StorageClass", "PersistentVolume", "PersistentVolumeClaim")
_FIELDS = {
    "nodes": (resources.NODES, ("Node",)),
    "hosts": (resources.HOSTS, ("Host",)),
    "networks": (resources.NETWORKS, ("Network",)),
    "claims": (resources.CLAIMS, _STORAGE),
    "volumes": (resources.VOLUMES, _STORAGE),
    "classes": (resources.STORAGE_CLASSES, _STORAGE),
    "events": (resources.EVENTS, _STORAGE),
    "stateful_sets": (resources.STATEFUL_SETS, ("StatefulSet",)),
    "deployments": (resources.DEPLOYMENTS, ("Deployment",)),
    "replica_sets": (resources.REPLICA_SETS, ("Deployment",)),
}
"""Each is listed only if the scenario writes one of these kinds."""
_REFUSALS = "reason=ProvisioningFailed,source!=persistentvolume-controller"
"""The binder gives that reason too, for a claim that no provisioner is asked about."""


async def view_of(api: Api, kinds: Collection[str]) -> View:
    """Pods come first, so that whatever a pod needed to get its node is in the later lists."""

    async def listed(field: str) -> list[Obj]:
        query = {"fieldSelector": _REFUSALS} if field == "events" else {}
        return await api.list(_FIELDS[field][0], "", **query)

    pods = await api.list(resources.PODS)
    fields = [field for field, (_, causes) in _FIELDS.items() if any(kind in kinds for kind in causes)]
    return View(pods=pods, **dict(zip(fields, await asyncio.gather(*map(listed, fields)), strict=True)))
