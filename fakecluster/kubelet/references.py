"""The Secrets, ConfigMaps and claims that a pod needs, and the kubelet's words for one that is missing.

As `makeEnvironmentVariables` of `pkg/kubelet`, and the volume plugins in `pkg/volume`.
"""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from schedcore.kube.lister import Lister
from schedcore.model.objects import Key, Obj, dig, key_of, name_of, uid_of
from schedcore.model.pods import containers_in
from schedcore.model.resources import CLAIMS, CONFIG_MAPS, SECRETS, Resource

KINDS = {"secret": SECRETS, "configmap": CONFIG_MAPS, "pvc": CLAIMS}
_WORDS = {resource: word for word, resource in KINDS.items()}
ROOT_CERTIFICATE = "kube-root-ca.crt"
"""Nearly every pod mounts this ConfigMap. None waits for it, because its controller can be switched off."""


class Reference(NamedTuple):
    resource: Resource
    name: str
    keys: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{_WORDS[self.resource]}/{self.name}"

    def is_among(self, patterns: Iterable[str]) -> bool:
        """A pattern is a name or `kind/name`, and may hold `*`."""
        return any(fnmatchcase(str(self) if "/" in each else self.name, each) for each in patterns)


def references_of(pod: Obj) -> Iterator[Reference]:
    """All that the pod cannot start without."""
    for container in containers_in(pod["spec"]):
        yield from _of_environment(container)
        for volume in _volumes_of(pod, container):
            yield from _of_volume(pod, volume)


def config_error(lister: Lister, pod: Obj, container: Obj, overlooked: Iterable[str]) -> str:
    """The message of a CreateContainerConfigError, or nothing if the container can be created."""
    namespace = key_of(pod).namespace
    for reference in _of_environment(container):
        if reference.is_among(overlooked):
            continue
        if (source := lister.get(reference.resource, Key(namespace, reference.name))) is None:
            return _not_found(reference)
        for key in reference.keys:
            if key not in (source.get("data") or ()):
                return f"couldn't find key {key} in {reference.resource.kind} {key_of(source)}"
    security = pod["spec"].get("securityContext", {}) | container.get("securityContext", {})
    if security.get("runAsNonRoot") and security.get("runAsUser") == 0:
        who = f'pod: "{full_name(pod)}", container: {container["name"]}'
        return f"container's runAsUser breaks non-root policy ({who})"
    return ""


def mount_errors(lister: Lister, pod: Obj, container: Obj, overlooked: Iterable[str]) -> Iterator[str]:
    """The message of a FailedMount event for each of the container's volumes that cannot be set up."""
    namespace = key_of(pod).namespace
    for volume in _volumes_of(pod, container):
        name, needed = volume["name"], [each for each in _of_volume(pod, volume) if not each.is_among(overlooked)]
        found = ((each, lister.get(each.resource, Key(namespace, each.name))) for each in needed)
        errors = list(dict.fromkeys(filter(None, (_mount_error(*each) for each in found))))
        if errors and needed[0].resource == CLAIMS:
            yield (
                f"Unable to attach or mount volumes: unmounted volumes=[{name}], unattached volumes=[], "
                f"failed to process volumes=[{name}]: error processing PVC {namespace}/{needed[0].name}: {errors[0]}"
            )
        elif errors:
            cause = errors[0] if len(errors) == 1 else f"[{', '.join(errors)}]"
            yield f'MountVolume.SetUp failed for volume "{name}" : {cause}'


def absent_pull_secrets(lister: Lister, pod: Obj) -> list[str]:
    names = filter(None, (each.get("name") for each in pod["spec"].get("imagePullSecrets", ())))
    return [name for name in names if lister.get(SECRETS, Key(key_of(pod).namespace, name)) is None]


def full_name(pod: Obj) -> str:
    """The pod as the kubelet's messages name it."""
    return f"{name_of(pod)}_{key_of(pod).namespace}({uid_of(pod)})"


def _mount_error(reference: Reference, source: Obj | None) -> str:
    if source is None:
        return _not_found(reference)
    if reference.resource == CLAIMS:
        is_bound = dig(source, "status", "phase") == "Bound" and dig(source, "spec", "volumeName")
        return "" if is_bound else "PVC is not bound"
    for key in reference.keys:
        if key not in (source.get("data") or ()) and key not in (source.get("binaryData") or ()):
            if reference.resource == SECRETS:
                return f"references non-existent secret key: {key}"
            return f"configmap references non-existent config key: {key}"
    return ""


def _not_found(reference: Reference) -> str:
    if reference.resource == CLAIMS:
        return f'failed to fetch PVC from API server: {CLAIMS.plural} "{reference.name}" not found'
    return f'{_WORDS[reference.resource]} "{reference.name}" not found'


def _of_environment(container: Obj) -> Iterator[Reference]:
    for source in container.get("envFrom", ()):
        yield from _required(source, "secretRef", "configMapRef")
    for variable in container.get("env", ()):
        if source := variable.get("valueFrom"):
            yield from _required(source, "secretKeyRef", "configMapKeyRef")


def _volumes_of(pod: Obj, container: Obj) -> list[Obj]:
    """A volume that no container uses is never set up."""
    used = {each["name"] for field in ("volumeMounts", "volumeDevices") for each in container.get(field, ())}
    return [volume for volume in pod["spec"].get("volumes", ()) if volume["name"] in used]


def _of_volume(pod: Obj, volume: Obj) -> Iterator[Reference]:
    if claim := volume.get("persistentVolumeClaim"):
        yield Reference(CLAIMS, claim["claimName"])
    elif "ephemeral" in volume:
        yield Reference(CLAIMS, f"{name_of(pod)}-{volume['name']}")
    for source in dig(volume, "projected", "sources") or [volume]:
        if "secret" in source or "configMap" in source:
            yield from _required(source, "secret", "configMap")


def _required(source: Obj, secret_field: str, config_map_field: str) -> Iterator[Reference]:
    for resource, selector in ((SECRETS, source.get(secret_field)), (CONFIG_MAPS, source.get(config_map_field))):
        if selector and not selector.get("optional"):
            name = selector.get("name") or selector.get("secretName", "")
            if (resource, name) != (CONFIG_MAPS, ROOT_CERTIFICATE):
                keys = (each["key"] for each in selector.get("items", [selector]) if "key" in each)
                yield Reference(resource, name, tuple(keys))
