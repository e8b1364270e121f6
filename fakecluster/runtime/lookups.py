"""Finds objects by namespace, label or owner, and resources by kind or name."""

from schedcore.kube.api import Api
from schedcore.kube.discovery import group_versions, resources_of
from schedcore.kube.lister import Lister
from schedcore.model.indexes import Index, by_namespace
from schedcore.model.objects import Obj, controller_of, dig, key_of, labels_of, uid_of
from schedcore.model.resources import CRDS, Resource
from schedcore.model.selectors import matches_labels


def _by_namespace_and_label(obj: Obj) -> list[str]:
    namespace = key_of(obj).namespace
    return [namespace, *(f"{namespace}/{name}={value}" for name, value in labels_of(obj).items())]


def _orphans_by_namespace_and_label(obj: Obj) -> list[str]:
    return [] if controller_of(obj) else _by_namespace_and_label(obj)


def _by_namespace_and_controller(obj: Obj) -> list[str]:
    reference = controller_of(obj)
    return [f"{key_of(obj).namespace}/{reference['uid']}"] if reference else []


def in_namespace(lister: Lister, resource: Resource, namespace: str) -> list[Obj]:
    return lister.find(by_namespace(resource), namespace)


def controlled(lister: Lister, resource: Resource, owner: Obj) -> list[Obj]:
    return lister.find(Index(resource, _by_namespace_and_controller), f"{key_of(owner).namespace}/{uid_of(owner)}")


def selected(lister: Lister, resource: Resource, holder: Obj, *, orphans: bool = False) -> list[Obj]:
    """What the holder's `spec.selector` selects in its namespace: all of it, or that which has no controller."""
    namespace, selector = key_of(holder).namespace, _selector_of(holder)
    exact = (f"{namespace}/{name}={value}" for name, value in (dig(selector, "matchLabels") or {}).items())
    index = Index(resource, _orphans_by_namespace_and_label if orphans else _by_namespace_and_label)
    return [obj for obj in lister.find(index, next(exact, namespace)) if selects(holder, obj)]


def selecting(lister: Lister, resource: Resource, obj: Obj) -> list[Obj]:
    """The objects of a resource whose `spec.selector` selects `obj`."""
    return [holder for holder in in_namespace(lister, resource, key_of(obj).namespace) if selects(holder, obj)]


def selects(holder: Obj, obj: Obj) -> bool:
    return matches_labels(_selector_of(holder), labels_of(obj))


def _selector_of(holder: Obj) -> Obj | None:
    """In the core group, a Service's and a ReplicationController's selector is a plain map of labels."""
    selector: Obj | None = holder["spec"].get("selector")
    return {"matchLabels": selector} if selector and holder["apiVersion"] == "v1" else selector


class RESTMapper:
    """Asks discovery when needed, and remembers the answer until a CRD changes. As `client-go/restmapper`."""

    def __init__(self, api: Api, lister: Lister) -> None:
        self._api = api
        self._versions: list[str] = []
        self._resources: dict[str, list[Resource]] = {}
        lister.subscribe(CRDS, self._forget, replay=False)

    def _forget(self, old: Obj | None, new: Obj | None) -> None:
        self._versions, self._resources = [], {}

    async def of_reference(self, reference: Obj) -> Resource | None:
        served = await self._of_version(reference["apiVersion"])
        return next((resource for resource in served if resource.kind == reference["kind"]), None)

    async def named(self, name: str) -> Resource | None:
        return next(
            (resource for resource in await self.resources(name.partition(".")[2]) if resource.name == name), None
        )

    async def resources(self, group: str | None = None) -> list[Resource]:
        """The resources that support delete, of one group or of all, each in its preferred version."""
        self._versions = self._versions or await group_versions(self._api)
        found: dict[str, Resource] = {}
        for version in self._versions:
            if group in (None, version.rpartition("/")[0]):
                found |= {each.name: each for each in await self._of_version(version) if each.name not in found}
        return list(found.values())

    async def _of_version(self, api_version: str) -> list[Resource]:
        if api_version not in self._resources:
            self._resources[api_version] = await resources_of(self._api, api_version, "delete")
        return self._resources[api_version]
