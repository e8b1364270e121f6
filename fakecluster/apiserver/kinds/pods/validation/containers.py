"""Regular, init, sidecar and ephemeral containers."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.apiserver.kinds.pods.validation import env, mounts, probes, resources, security
from fakecluster.apiserver.kinds.pods.validation.common import Rules, check_present, choice, require_label
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj
from schedcore.model.pods import is_sidecar

_PROBES_AND_HOOKS = ("lifecycle", *podspec.PROBES)
_NOT_EPHEMERAL = ("ports", "resizePolicy", "restartPolicy", *_PROBES_AND_HOOKS)


class PodContext(NamedTuple):
    """The parts of its pod that a container may refer to."""

    spec: Obj
    volumes: Mapping[str, Obj]
    claims: Collection[str]


def validate_containers(spec: Field, pod: PodContext) -> None:
    seen: set[str] = set()
    grace = pod.spec["terminationGracePeriodSeconds"]
    containers = spec["containers"]
    containers.require()
    for container in containers:
        _validate_container(container, pod, seen)
        probes.validate_probes_and_hooks(container, grace)
    _validate_host_ports(containers)
    for container in spec["initContainers"]:
        _validate_container(container, pod, seen)
        _validate_init_container(container, grace)
        # They run one at a time, so each is checked alone, and Kubernetes reports it at index 0.
        _validate_host_ports(spec["initContainers"].with_value([container.value]))
    targets = set(seen)
    for container in spec["ephemeralContainers"]:
        _validate_container(container, pod, seen)
        _validate_ephemeral_container(container, targets)


def validate_image_padding(containers: Iterable[Field]) -> None:
    """Templates are spared this rule."""
    for container in containers:
        if (image := container.value.get("image", "")) != image.strip():
            container["image"].invalid("must not have leading or trailing whitespace")


def _validate_ports(ports: Field) -> None:
    seen: set[str] = set()
    for port in ports:
        if port["name"] and port["name"].matches(names.port_name):
            port["name"].unique_in(seen)
        if port["containerPort"].require():
            port["containerPort"].between(1, 65535)
        port["hostPort"].between(1, 65535)
        port["protocol"].one_of(("SCTP", "TCP", "UDP"))


_RULES: Rules = {
    "terminationMessagePolicy": choice("File", "FallbackToLogsOnError"),
    "ports": _validate_ports,
    "env": env.validate_env,
    "envFrom": env.validate_env_from,
    "imagePullPolicy": choice("Always", "IfNotPresent", "Never"),
}


def _validate_container(container: Field, pod: PodContext, seen: set[str]) -> None:
    present, name = container.value, container["name"]
    require_label(name)
    container["image"].require()
    check_present(container, _RULES)
    if "volumeMounts" in present:
        mounts.validate_mounts(container, pod.volumes)
    if "volumeDevices" in present:
        mounts.validate_devices(container, pod.volumes)
    if present["resources"]:
        resources.validate_resources(container["resources"], pod.claims)
    if "resizePolicy" in present:
        resources.validate_resize_policy(container["resizePolicy"], pod.spec["restartPolicy"])
    if "securityContext" in present:
        security.validate_container_security(container["securityContext"], pod.spec.get("hostUsers", True))
    name.unique_in(seen)


def _validate_init_container(container: Field, grace_seconds: int) -> None:
    if is_sidecar(container.value):
        probes.validate_probes_and_hooks(container, grace_seconds)
        return
    for name in _PROBES_AND_HOOKS:
        if name in container.value:
            container[name].forbidden("may not be set for init containers without restartPolicy=Always")


def _validate_ephemeral_container(container: Field, targets: Collection[str]) -> None:
    validate_image_padding([container])
    target = container["targetContainerName"]
    if target and target.value not in targets:
        target.not_found()
    refused = [container[name] for name in _NOT_EPHEMERAL]
    refused += [mount[name] for mount in container["volumeMounts"] for name in ("subPath", "subPathExpr")]
    if container["resources"]:
        refused.append(container["resources"])
    for field in refused:
        if field.is_set:
            field.forbidden("cannot be set for an Ephemeral Container")


def _validate_host_ports(containers: Field) -> None:
    seen: set[str] = set()
    for container in containers:
        for port in container["ports"]:
            if number := port["hostPort"]:
                number.with_value(f"{port.value['protocol']}/{port.value.get('hostIP', '')}/{number.value}").unique_in(
                    seen
                )
