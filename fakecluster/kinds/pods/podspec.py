"""Defaults and validation of a pod spec, in a Pod or in a template."""

from collections.abc import Iterator

from fakecluster.kinds.kind import fill
from fakecluster.refusals import Cause, duplicate, invalid_value, required, unsupported_value
from fakecluster.validation import names
from schedcore.model import pods, quantity
from schedcore.model.objects import Obj

_RESTART_POLICIES = ("Always", "OnFailure", "Never")


def containers(spec: Obj) -> list[Obj]:
    return [*spec.get("initContainers", ()), *(spec["containers"] or ())]


def default(spec: Obj) -> None:
    fill(
        spec,
        restartPolicy="Always",
        dnsPolicy="ClusterFirst",
        schedulerName=pods.DEFAULT_SCHEDULER,
        terminationGracePeriodSeconds=30,
        securityContext={},
    )
    for container in containers(spec):
        fill(
            container,
            imagePullPolicy=_pull_policy(container.get("image", "")),
            terminationMessagePath="/dev/termination-log",
            terminationMessagePolicy="File",
        )
    for volume in spec.get("volumes", ()):
        if volume.keys() == {"name"}:
            volume["emptyDir"] = {}
        if template := volume.get("ephemeral", {}).get("volumeClaimTemplate"):
            fill(template["spec"], volumeMode="Filesystem")


def _pull_policy(image: str) -> str:
    reference, _, digest = image.partition("@")
    tag = reference.rpartition("/")[2].partition(":")[2]
    return "Always" if tag == "latest" or (image and not tag and not digest) else "IfNotPresent"


def validate(spec: Obj, field: str) -> Iterator[Cause]:
    volumes: set[str] = set()
    for i, volume in enumerate(spec.get("volumes", ())):
        yield from _unique_name(volume["name"], volumes, f"{field}.volumes[{i}].name")
        if volume.get("persistentVolumeClaim", {}).get("claimName") == "":
            yield required(f"{field}.volumes[{i}].persistentVolumeClaim.claimName")
    if not spec.get("containers"):
        yield required(f"{field}.containers")
    seen: set[str] = set()
    for group in ("containers", "initContainers"):
        for i, container in enumerate(spec.get(group) or ()):
            yield from _unique_name(container["name"], seen, f"{field}.{group}[{i}].name")
            if not container.get("image"):
                yield required(f"{field}.{group}[{i}].image")
            yield from _validate_resources(container["resources"], f"{field}.{group}[{i}].resources")
    if spec["restartPolicy"] not in _RESTART_POLICIES:
        yield unsupported_value(f"{field}.restartPolicy", spec["restartPolicy"], _RESTART_POLICIES)


def _unique_name(name: str, seen: set[str], field: str) -> Iterator[Cause]:
    if not name:
        yield required(field)
    elif name in seen:
        yield duplicate(field, name)
    else:
        yield from (invalid_value(field, name, fault) for fault in names.label(name))
    seen.add(name)


def _validate_resources(resources: Obj, field: str) -> Iterator[Cause]:
    limits = resources.get("limits", {})
    for name, request in resources.get("requests", {}).items():
        if quantity.parse(request) < 0:
            yield invalid_value(f"{field}.requests[{name}]", request, "must be greater than or equal to 0")
        elif name in limits and quantity.parse(request) > quantity.parse(limits[name]):
            detail = f"must be less than or equal to {name} limit of {limits[name]}"
            yield invalid_value(f"{field}.requests", request, detail)
