"""A dump seldom holds Secrets and ConfigMaps, though its pods had them. The kubelet is told to overlook those."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from fakecluster.kubelet.annotations import OVERLOOK
from fakecluster.kubelet.references import references_of
from fakecluster.kubelet.sandbox import is_waiting
from schedcore.kube.api import Api
from schedcore.kube.lister import Lister
from schedcore.model.objects import Key, annotations_of, key_of
from schedcore.model.resources import CONFIG_MAPS, NAMESPACES, PODS, SECRETS

_MAX_NAMES = 200
"""Of one namespace. Beyond it, every Secret and ConfigMap is overlooked there, so that the annotation stays small."""


async def overlook_absent(api: Api, lister: Lister, dumped: Mapping[str, Iterable[Key]]) -> None:
    """`dumped` has the keys of each resource in the dump.

    An object was missing there too if the dump has others of its kind, or if a pod was waiting for it.
    """
    left_out = [resource for resource in (SECRETS, CONFIG_MAPS) if resource.name not in dumped]
    absent: defaultdict[str, set[str]] = defaultdict(set)
    awaited: defaultdict[str, set[str]] = defaultdict(set)
    for pod in filter(None, (lister.get(PODS, key) for key in dumped.get(PODS.name, ()))):
        namespace = key_of(pod).namespace
        for each in references_of(pod):
            if each.resource in left_out and not lister.get(each.resource, Key(namespace, each.name)):
                (awaited if is_waiting(pod) else absent)[namespace].add(str(each))
    for namespace, names in absent.items():
        if names := names - awaited[namespace]:
            key = Key("", namespace)
            names.update(filter(None, annotations_of(await api.get(NAMESPACES, key)).get(OVERLOOK, "").split(",")))
            patterns = ",".join(sorted(names)) if len(names) <= _MAX_NAMES else "configmap/*,secret/*"
            await api.patch(NAMESPACES, key, {"metadata": {"annotations": {OVERLOOK: patterns}}})
