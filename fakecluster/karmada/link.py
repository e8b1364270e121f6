"""The controllers that the hub runs once for each member. Their keys name resource templates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from fakecluster.karmada.view import HubView
from fakecluster.runtime.controller import Context, Controller, Watch
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import CLUSTERS


@dataclass
class Member:
    name: str
    context: Context
    failures: dict[Key, str] = field(default_factory=dict)
    """Why a template could not be written to the member. Karmada keeps this in a Work."""
    on_failure: Callable[[Key], None] = lambda key: None


class MemberLink(Controller):
    program = "karmada-controller-manager"

    def __init__(self, view: HubView, member: Member) -> None:
        super().__init__(view.context)
        self.view = view
        self.member = member
        self._put_off: dict[Key, None] = {}

    def watches(self) -> Iterable[Watch]:
        return [Watch(CLUSTERS, self._on_cluster)]

    def reaches_member(self, key: Key) -> bool:
        """If it does not, the key comes up again when the member is back."""
        if self._is_down:
            self._put_off[key] = None
        return not self._is_down

    def is_registered(self, key: Key) -> bool:
        """If the member has no Cluster, the key comes up again when it gets one."""
        if self.member.name not in self.view.clusters:
            self._put_off[key] = None
        return self.member.name in self.view.clusters

    @property
    def _is_down(self) -> bool:
        cluster = self.view.clusters.get(self.member.name)
        return cluster is not None and cluster.is_down

    def _on_cluster(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        if self._is_down:
            return ()
        keys, self._put_off = self._put_off, {}
        return keys
