"""What the hub's controllers share: each works for one member, on one bound Deployment at a time."""

from collections.abc import Iterable

from fakecluster.runtime.controller import Context, Controller, Watch, itself, related
from schedcore.descheduler.shares import shares_of
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, dig, key_of
from schedcore.model.resources import DEPLOYMENTS, RESOURCE_BINDINGS


def _deployment_of(binding: Obj) -> list[Key]:
    match dig(binding, "spec", "resource"):
        case {"apiVersion": DEPLOYMENTS.api_version, "kind": DEPLOYMENTS.kind, "name": str(name)}:
            return [Key(key_of(binding).namespace, name)]
    return []


_BINDINGS_BY_DEPLOYMENT = Index(RESOURCE_BINDINGS, lambda binding: map(str, _deployment_of(binding)))


class MemberLink(Controller):
    """Its keys name Deployments, which have the same key on the hub and in the member."""

    def __init__(self, hub: Context, member_name: str, member: Context) -> None:
        super().__init__(hub)
        self.member_name = member_name
        self.member = member

    def watches(self) -> Iterable[Watch]:
        return (
            related(RESOURCE_BINDINGS, _deployment_of),
            itself(DEPLOYMENTS),
            itself(DEPLOYMENTS)._replace(lister=self.member.lister),
        )

    def bindings(self, deployment: Key) -> list[Obj]:
        return self.lister.find(_BINDINGS_BY_DEPLOYMENT, str(deployment))

    def replicas(self, binding: Obj) -> int | None:
        """The member's share. None if the binding does not list the member, or cannot be read."""
        try:
            return next((share.assigned for share in shares_of(binding) if share.cluster == self.member_name), None)
        except ValueError:
            return None
