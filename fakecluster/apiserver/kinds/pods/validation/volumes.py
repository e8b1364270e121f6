"""A pod's volumes."""

from collections.abc import Iterable

from fakecluster.apiserver.kinds.core.claim_spec import validate_claim_spec
from fakecluster.apiserver.kinds.pods.validation import drivers, files
from fakecluster.apiserver.kinds.pods.validation.common import (
    Rules,
    descending_path,
    no_backsteps,
    require_all,
    require_label,
)
from fakecluster.validation import names
from fakecluster.validation.field import Field, show
from fakecluster.validation.metadata import validate_annotations, validate_labels
from schedcore.model.objects import Obj

_HOST_PATH_TYPES = ("", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket")
_LONGEST_ISCSI_NAME = 64


def validate_volumes(volumes: Field, pod_name: str) -> dict[str, Obj]:
    """Returns the valid volumes by name. A mount of an invalid one is reported as not found."""
    sound: dict[str, Obj] = {}
    generated = {f"{pod_name}-{volume['name']}" for volume in volumes.value if pod_name and "ephemeral" in volume}
    for volume in volumes:
        before, name = len(volume.causes), volume["name"]
        _validate_source(volume, pod_name)
        require_label(name)
        if name.value in sound:
            name.duplicate()
        if len(volume.causes) == before:
            sound[name.value] = volume.value
        if generated and (claim := volume["persistentVolumeClaim"]["claimName"]).value in generated:
            claim.invalid("must not reference a PVC that gets created for an ephemeral volume")
    return sound


def validate_one_source(holder: Field, order: Iterable[str], own_rules: Rules) -> str:
    """Checks the first source that is set, which it returns, and refuses the others."""
    first, *others = [source for source in order if source in holder.value] or [""]
    if first:
        (own_rules.get(first) or _SOURCES[first])(holder[_CHECKED_AS.get(first, first)].with_value(holder.value[first]))
    for source in others:
        holder[_REFUSED_AS.get(source, source)].forbidden("may not specify more than 1 volume type")
    return first


def _validate_source(volume: Field, pod_name: str) -> None:
    first = validate_one_source(volume, _SOURCES, {})
    name = volume["name"]
    if first == "ephemeral" and pod_name and name:
        claim = f"{pod_name}-{name.value}"
        for problem in names.subdomain(claim):
            name.invalid(f"PVC name {show(claim)}: {problem}")
    iscsi = volume.value.get("iscsi", {})
    if "initiatorName" in iscsi and len(f"{name.value}:{iscsi['targetPortal']}") > _LONGEST_ISCSI_NAME:
        rule = f"must be under {_LONGEST_ISCSI_NAME} characters if iscsi.initiatorName is specified."
        name.invalid(f"Total length of <volume name>:<iscsi.targetPortal> {rule}")


def _validate_empty_dir(source: Field) -> None:
    if source.value.get("sizeLimit", "").startswith("-"):
        source["sizeLimit"].forbidden("SizeLimit field must be a valid resource quantity")


def _validate_host_path(source: Field) -> None:
    if source["path"].require():
        source["path"].matches(no_backsteps)
        source["type"].one_of(_HOST_PATH_TYPES)


def _validate_git(source: Field) -> None:
    source["repository"].require()
    source["directory"].matches(descending_path)


def _validate_ephemeral(source: Field) -> None:
    template = source["volumeClaimTemplate"]
    if not template.require():
        return
    metadata = template["metadata"]
    validate_annotations(metadata["annotations"])
    validate_labels(metadata["labels"])
    for name, value in metadata.value.items():
        if name not in ("annotations", "labels") and value is not None:
            metadata[name].forbidden("cannot be set")
    validate_claim_spec(template["spec"])


# Where a volume has several sources, the first in this order counts.
_SOURCES: Rules = {
    "emptyDir": _validate_empty_dir,
    "hostPath": _validate_host_path,
    "gitRepo": _validate_git,
    "gcePersistentDisk": lambda source: drivers.validate_disk(source, "pdName"),
    "awsElasticBlockStore": lambda source: drivers.validate_disk(source, "volumeID"),
    "secret": lambda source: files.validate_keyed(source, "secretName"),
    "nfs": drivers.validate_nfs,
    "iscsi": drivers.validate_iscsi,
    "glusterfs": lambda source: require_all(source, "endpoints", "path"),
    "flocker": drivers.validate_flocker,
    "persistentVolumeClaim": lambda source: require_all(source, "claimName"),
    "rbd": lambda source: require_all(source, "monitors", "image"),
    "cinder": drivers.validate_cinder,
    "cephfs": lambda source: require_all(source, "monitors"),
    "quobyte": drivers.validate_quobyte,
    "downwardAPI": files.validate_downward,
    "fc": drivers.validate_fibre_channel,
    "flexVolume": drivers.validate_flex,
    "configMap": lambda source: files.validate_keyed(source, "name"),
    "azureFile": lambda source: require_all(source, "secretName", "shareName"),
    "vsphereVolume": lambda source: require_all(source, "volumePath"),
    "photonPersistentDisk": lambda source: require_all(source, "pdID"),
    "portworxVolume": lambda source: require_all(source, "volumeID"),
    "azureDisk": drivers.validate_azure_disk,
    "storageos": drivers.validate_storageos,
    "projected": files.validate_projected,
    "scaleIO": lambda source: require_all(source, "gateway", "system", "volumeName"),
    "csi": drivers.validate_csi,
    "ephemeral": _validate_ephemeral,
}
# Kubernetes misspells these fields in its messages.
_CHECKED_AS = {"gcePersistentDisk": "persistentDisk"}
_REFUSED_AS = {"cephfs": "cephFS", "downwardAPI": "downwarAPI"}
