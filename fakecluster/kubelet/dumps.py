"""A dump seldom holds Secrets and ConfigMaps, though its pods had them. The kubelet is told to overlook those."""

from collections import defaultdict

from fakecluster.kubelet.annotations import OVERLOOK
from fakecluster.kubelet.references import Reference, references_of
from fakecluster.kubelet.sandbox import is_waiting
from schedcore.kube.api import Api
from schedcore.kube.lister import Lister
from schedcore.model.objects import Key, Obj, annotations_of
from schedcore.model.resources import CONFIG_MAPS, NAMESPACES, PODS, SECRETS

_MAX_NAMES = 200
"""Of one namespace. Beyond it, every Secret and ConfigMap is overlooked there, so that the annotation stays small."""


class Dumped:
    """What a dump holds, and what its pods need."""

    def __init__(self) -> None:
        self.resources: set[str] = set()
        self.needs: dict[Key, tuple[list[Reference], bool]] = {}
        """For each pod that needs something: its references, and whether it was waiting."""

    def add(self, resource: str, key: Key, obj: Obj) -> None:
        self.resources.add(resource)
        if resource == PODS.name and (references := list(references_of(obj))):
            self.needs[key] = references, is_waiting(obj)


async def overlook_absent(api: Api, lister: Lister, dumped: Dumped) -> None:
    """An object was missing there too if the dump has others of its kind, or if a pod was waiting for it."""
    left_out = [resource for resource in (SECRETS, CONFIG_MAPS) if resource.name not in dumped.resources]
    absent: defaultdict[str, set[str]] = defaultdict(set)
    awaited: defaultdict[str, set[str]] = defaultdict(set)
    for (namespace, _), (references, was_waiting) in dumped.needs.items():
        for each in references:
            if each.resource in left_out and not lister.get(each.resource, Key(namespace, each.name)):
                (awaited if was_waiting else absent)[namespace].add(str(each))
    for namespace, names in absent.items():
        if names := names - awaited[namespace]:
            key = Key("", namespace)
            names.update(filter(None, annotations_of(await api.get(NAMESPACES, key)).get(OVERLOOK, "").split(",")))
            patterns = ",".join(sorted(names)) if len(names) <= _MAX_NAMES else "configmap/*,secret/*"
            await api.patch(NAMESPACES, key, {"metadata": {"annotations": {OVERLOOK: patterns}}})
