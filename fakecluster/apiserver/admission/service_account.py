"""A pod's service account: the default one, its token, and the secrets that it allows.

As `plugin/pkg/admission/serviceaccount`.
"""

from collections.abc import Iterable, Iterator

from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, FollowUp, Operation
from fakecluster.apiserver.kinds.core.service_account import ENFORCE_SECRETS
from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.apiserver.kinds.pods.defaults import FILE_MODE
from fakecluster.apiserver.kinds.strategy import name_suffix
from fakecluster.validation.field import show
from schedcore.kube.api import path_of
from schedcore.model.objects import Key, Obj, annotations_of, dig, key_of, name_of
from schedcore.model.resources import (
    NAMESPACES,
    PODS,
    SERVICE_ACCOUNTS,
    Resource,
)

_VOLUME_PREFIX = "kube-api-access-"
_MOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
_TRUE = ("1", "t", "T", "true", "True", "TRUE")
_TITLES = {"initContainers": "init container", "containers": "container", "ephemeralContainers": "ephemeral container"}


class ServiceAccount(Plugin):
    name = "ServiceAccount"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        on_create = resource in (PODS, NAMESPACES) and (subresource, operation) == ("", "CREATE")
        return on_create or (resource, subresource) == (PODS, "ephemeralcontainers")

    async def mutate(self, attributes: Attributes) -> None:
        if attributes.resource == PODS and not attributes.subresource:
            _admit(attributes.obj, attributes)

    async def validate(self, attributes: Attributes) -> None:
        pod = attributes.obj
        if attributes.subresource and "serviceAccountName" in pod["spec"]:
            added = {"ephemeralContainers": pod["spec"].get("ephemeralContainers", ())}
            for why in _unlisted_secrets(added, _account_of(pod, attributes)):
                raise forbidden(attributes, why)

    def follow_ups(self, attributes: Attributes) -> Iterable[FollowUp]:
        """A new namespace gets its account in the same step, so that no pod can come before it."""
        if attributes.resource == NAMESPACES:
            yield FollowUp(
                "POST", path_of(SERVICE_ACCOUNTS, name_of(attributes.obj)), {"metadata": {"name": "default"}}
            )


def _admit(pod: Obj, attributes: Attributes) -> None:
    spec = pod["spec"]
    if podspec.MIRROR in annotations_of(pod):  # A mirror pod only reflects what its kubelet runs, so it is not changed.
        if why := _mirror_problem(spec):
            raise forbidden(attributes, f"a mirror pod may not {why}")
        return
    spec["serviceAccount"] = spec.setdefault("serviceAccountName", "default")
    account = _account_of(pod, attributes)
    if spec.get("automountServiceAccountToken", account.get("automountServiceAccountToken", True)):
        _mount_token(spec, attributes)
    if "imagePullSecrets" in account:
        spec.setdefault("imagePullSecrets", [dict(secret) for secret in account["imagePullSecrets"]])
    for why in _unlisted_secrets(spec, account):
        raise forbidden(attributes, why)


def _account_of(pod: Obj, attributes: Attributes) -> Obj:
    key = Key(key_of(pod).namespace, pod["spec"]["serviceAccountName"])
    account = attributes.cluster.get(SERVICE_ACCOUNTS, key)
    if account is None:
        cause = f"serviceaccount {show(key.name)} not found"
        raise forbidden(attributes, f"error looking up service account {key.namespace}/{key.name}: {cause}")
    return account


def _mount_token(spec: Obj, attributes: Attributes) -> None:
    lacking = [
        container
        for container in podspec.containers(spec)
        if all(mount["mountPath"] != _MOUNT_PATH for mount in container.get("volumeMounts", ()))
    ]
    if not lacking:
        return
    name = next((each["name"] for each in spec.get("volumes", ()) if each["name"].startswith(_VOLUME_PREFIX)), None)
    if name is None:
        name = _VOLUME_PREFIX + name_suffix(attributes.rng)
        spec.setdefault("volumes", []).append({"name": name, "projected": _token_projection()})
    for container in lacking:
        container.setdefault("volumeMounts", []).append({"name": name, "readOnly": True, "mountPath": _MOUNT_PATH})


def _token_projection() -> Obj:
    namespace = {"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [namespace]}},
    ]
    return {"sources": sources, "defaultMode": FILE_MODE}


def _mirror_problem(spec: Obj) -> str:
    volumes = spec.get("volumes", ())
    projections = [source for volume in volumes for source in dig(volume, "projected", "sources") or ()]
    if "serviceAccountName" in spec:
        return "reference service accounts"
    if "imagePullSecrets" in spec or any(_secret_uses(spec)) or any("secret" in each for each in projections):
        return "reference secrets"
    return "use ServiceAccountToken volume projections" * any("serviceAccountToken" in each for each in projections)


def _unlisted_secrets(spec: Obj, account: Obj) -> Iterator[str]:
    """An account can ask that its pods use no secret but those that it lists."""
    if annotations_of(account).get(ENFORCE_SECRETS) not in _TRUE:
        return
    refusal = f"is not allowed because service account {name_of(account)} does not reference that"
    listed = {secret.get("name") for secret in account.get("secrets", ())}
    for user, name in _secret_uses(spec):
        if name not in listed:
            yield f'{user} secret.secretName="{name}" {refusal} secret'
    for place, secret in enumerate(spec.get("imagePullSecrets", ())):
        if secret not in account.get("imagePullSecrets", ()):
            yield f'imagePullSecrets[{place}].name="{secret.get("name", "")}" {refusal} imagePullSecret'


def _secret_uses(spec: Obj) -> Iterator[tuple[str, str]]:
    """For each use of a secret, a description of the user and the secret's name."""
    for volume in spec.get("volumes", ()):
        if "secret" in volume:
            yield "volume with", volume["secret"].get("secretName", "")
    for group, title in _TITLES.items():
        for container in spec.get(group) or ():
            user = f"{title} {container['name']} with"
            for variable in container.get("env", ()):
                if reference := dig(variable, "valueFrom", "secretKeyRef"):
                    yield f"{user} envVar {variable['name']} referencing", reference.get("name", "")
            for source in container.get("envFrom", ()):
                if "secretRef" in source:
                    yield f"{user} envFrom referencing", source["secretRef"].get("name", "")
