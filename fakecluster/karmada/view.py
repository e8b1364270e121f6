"""What the hub's controllers share: its Clusters, its bindings, and the objects of any kind that bindings name.

Karmada calls such an object on the hub a resource template. Its copy in a member has the same key.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from fakecluster.karmada.bindings import clusters_named, resource_at
from fakecluster.karmada.clusters import follow_clusters
from fakecluster.runtime.controller import Context, Controller
from schedcore.kube.lister import Lister
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, dig, key_of
from schedcore.model.resources import DEPLOYMENTS, EVENTS, LEASES, RESOURCE_BINDINGS, Resource

Served: TypeAlias = Callable[[], Iterable[Resource]]
"""Gives the resources that a cluster serves now. Within a group, the preferred version comes first."""


class Reference(NamedTuple):
    api_version: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def to(cls, obj: Obj) -> "Reference":
        return cls(obj["apiVersion"], obj["kind"], *key_of(obj))

    @classmethod
    def bound_by(cls, binding: Obj) -> "Reference":
        api_version, kind, name = (str(dig(binding, "spec", "resource", f)) for f in ("apiVersion", "kind", "name"))
        return cls(api_version, kind, key_of(binding).namespace, name)

    @classmethod
    def at(cls, key: Key) -> "Reference":
        api_version, kind, name = key.name.rsplit("/", 2)
        return cls(api_version, kind, key.namespace, name)

    @property
    def key(self) -> Key:
        """Its key in a work queue, such as `default/apps/v1/Deployment/web`."""
        return Key(self.namespace, f"{self.api_version}/{self.kind}/{self.name}")

    @property
    def binding_key(self) -> Key:
        return Key(self.namespace, f"{self.name.replace(':', '.')}-{self.kind}".lower())


def template_keys(binding: Obj) -> list[Key]:
    return [Reference.bound_by(binding).key]


def _template_names(binding: Obj) -> Iterable[str]:
    return map(str, template_keys(binding))


class HubView:
    """By default it knows only Deployments and ResourceBindings, which is all that informers need follow for it."""

    def __init__(
        self,
        context: Context,
        served: Served = lambda: [DEPLOYMENTS],
        binding_resources: Sequence[Resource] = (RESOURCE_BINDINGS,),
    ) -> None:
        self.context = context
        self.binding_resources = binding_resources
        self.clusters = follow_clusters(context.lister)
        self._served = served
        self._known: dict[tuple[str, str], Resource] = {}

    def resource(self, api_version: str, kind: str) -> Resource | None:
        """As in Karmada, only a kind's preferred version can be propagated, and no event, Lease or kind of its own."""
        if (api_version, kind) not in self._known:
            for each in {each.name: each for each in reversed(list(self._served()))}.values():
                if each.kind not in (EVENTS.kind, LEASES.kind) and not each.group.endswith(".karmada.io"):
                    self._known[each.api_version, each.kind] = each
        return self._known.get((api_version, kind))

    def template(self, reference: Reference) -> Obj | None:
        resource = self.resource(reference.api_version, reference.kind)
        return resource and self.context.lister.get(resource, Key(reference.namespace, reference.name))

    def binding(self, key: Key) -> Obj | None:
        return self.context.lister.get(resource_at(key), key)

    def bindings_of(self, template: Key) -> list[Obj]:
        return self.context.lister.find(Index(resource_at(template), _template_names), str(template))

    def bindings_in(self, cluster: str) -> list[Obj]:
        lister = self.context.lister
        return [each for kind in self.binding_resources for each in lister.find(Index(kind, clusters_named), cluster)]


class Follower:
    """Reads one cluster's objects for a controller. From then on, a change to any of that kind wakes the controller."""

    def __init__(
        self, view: HubView, lister: Lister, controller: Controller, aspect: Callable[[Obj], object] = lambda obj: obj
    ) -> None:
        self._view = view
        self._lister = lister
        self._controller = controller
        self._aspect = aspect
        self._followed: set[Resource] = set()

    def get(self, reference: Reference) -> tuple[Resource | None, Obj | None]:
        resource = self.follow(reference.api_version, reference.kind)
        return resource, resource and self._lister.get(resource, Key(reference.namespace, reference.name))

    def follow(self, api_version: str, kind: str) -> Resource | None:
        resource = self._view.resource(api_version, kind)
        if resource and resource not in self._followed:
            self._followed.add(resource)
            self._lister.subscribe(resource, self._on_change, replay=False)
        return resource

    def _on_change(self, old: Obj | None, new: Obj | None) -> None:
        if not (old and new and self._aspect(old) == self._aspect(new)):
            self._controller.enqueue(Reference.to(new or old or {}).key)


class TemplateController(Controller):
    """A controller of the hub whose keys name resource templates."""

    program = "karmada-controller-manager"

    def __init__(self, view: HubView) -> None:
        super().__init__(view.context)
        self._view = view
        self._templates = Follower(view, self.lister, self, content_of)


def content_of(obj: Obj) -> object:
    """All of an object that a write of its status leaves as it is."""
    metadata = obj["metadata"] | {"resourceVersion": None, "managedFields": None}
    return obj | {"metadata": metadata, "status": None}
