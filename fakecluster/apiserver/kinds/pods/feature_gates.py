"""Silently drops the fields whose feature gate is off by default. As `DropDisabledPodFields` of `pkg/api/pod`."""

from fakecluster.apiserver.kinds.pods import podspec
from schedcore.model.objects import Obj, dig
from schedcore.model.pods import containers_in, is_sidecar


def drop_from_spec(spec: Obj) -> None:
    spec.pop("hostnameOverride", None)
    for container in containers_in(spec):
        container.pop("restartPolicyRules", None)
        if "lifecycle" in container and container["lifecycle"].pop("stopSignal", None) is not None:
            podspec.put_or_drop(container, "lifecycle", container["lifecycle"])
        for variable in container.get("env", ()):
            variable.get("valueFrom", {}).pop("fileKeyRef", None)
    others = (each for each in spec.get("initContainers", ()) if not is_sidecar(each))
    for container in (*(spec["containers"] or ()), *others):
        container.pop("restartPolicy", None)
    for volume in spec.get("volumes", ()):
        for source in dig(volume, "projected", "sources") or ():
            source.pop("clusterTrustBundle", None)
            source.pop("podCertificate", None)
    if images := {volume["name"] for volume in spec.get("volumes", ()) if "image" in volume}:
        podspec.put_or_drop(spec, "volumes", [volume for volume in spec["volumes"] if "image" not in volume])
        for container in containers_in(spec):
            mounts = container.get("volumeMounts", ())
            podspec.put_or_drop(container, "volumeMounts", [mount for mount in mounts if mount["name"] not in images])


def drop_from_status(status: Obj) -> None:
    status.pop("extendedResourceClaimStatus", None)
    for container in podspec.container_statuses(status):
        container.pop("allocatedResourcesStatus", None)
