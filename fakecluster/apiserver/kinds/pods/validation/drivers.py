"""The volume sources that name a storage system."""

import re

from fakecluster.apiserver.kinds.pods.validation.common import require_all, require_label
from fakecluster.apiserver.kinds.shared import validate_driver_name
from fakecluster.validation import names
from fakecluster.validation.field import Field

_ISCSI_NAMES = {
    "iqn": re.compile(r"iqn\.\d{4}-\d{2}\.[A-Za-z0-9.-]+:[^,;*&$|\s]+$"),
    "eui": re.compile(r"^eui.[A-Za-z0-9]{16}$"),
    "naa": re.compile(r"^naa.[A-Za-z0-9]{32}$"),
}
_HOST_AND_PORT = re.compile(r"(\[[^\[\]]*\]|[^:\[\]]*):[^:\[\]]*")
_MANAGED_DISK = "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}"
_BLOB_DISK = "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd"


def validate_disk(disk: Field, identifier: str) -> None:
    disk[identifier].require()
    if disk["partition"] and not 0 <= disk["partition"].value <= 255:
        disk["partition"].between(1, 255)


def validate_nfs(source: Field) -> None:
    require_all(source, "server", "path")
    if not source.value["path"].startswith("/"):
        source["path"].invalid("must be an absolute path")


def validate_csi(source: Field) -> None:
    validate_driver_name(source["driver"])
    secret = source["nodePublishSecretRef"]
    if secret.is_set and secret["name"].require():
        source["name"].with_value(secret.value["name"]).matches(names.subdomain)


def validate_iscsi(source: Field) -> None:
    source["targetPortal"].require()
    if source["iqn"].require():
        _validate_iscsi_name(source["iqn"])
    source["lun"].between(0, 255)
    if (source["chapAuthDiscovery"] or source["chapAuthSession"]) and not source["secretRef"].is_set:
        source["secretRef"].missing()
    if source["initiatorName"].is_set:
        _validate_iscsi_name(source["initiatorname"].with_value(source.value["initiatorName"]))


def _validate_iscsi_name(name: Field) -> None:
    form = _ISCSI_NAMES.get(name.value[:3])
    if form is None:
        name.invalid("must be valid format starting with iqn, eui, or naa")
    elif not form.match(name.value):
        name.invalid("must be valid format")


def validate_fibre_channel(source: Field) -> None:
    targets, lun = source["targetWWNs"], source["lun"]
    if not targets and not source["wwids"]:
        targets.missing("must specify either targetWWNs or wwids, but not both")
    if targets and source["wwids"]:
        targets.invalid("targetWWNs and wwids can not be specified simultaneously")
    if targets and not lun.is_set:
        lun.missing("lun is required if targetWWNs is specified")
    elif targets:
        lun.between(0, 255)


def validate_flex(source: Field) -> None:
    source["driver"].require()
    for key, option in source["options"].entries():
        if f".{key.partition('/')[0].lower()}".endswith((".kubernetes.io", ".k8s.io")):
            option.invalid("kubernetes.io and k8s.io namespaces are reserved", key)


def validate_flocker(source: Field) -> None:
    name, uuid = source["datasetName"], source["datasetUUID"]
    if not name and not uuid:
        source.missing("one of datasetName and datasetUUID is required")
    if name and uuid:
        source.invalid("datasetName and datasetUUID can not be specified simultaneously", "resource")
    if name and "/" in name.value:
        name.invalid("must not contain '/'")


def validate_quobyte(source: Field) -> None:
    registry, form = source["registry"], "must be a host:port pair or multiple pairs separated by commas"
    if registry.require(form):
        if len(source.value.get("tenant", "")) > 64:
            source["tenant"].missing("must be a UUID and may not exceed a length of 64 characters")
        elif not all(_HOST_AND_PORT.fullmatch(pair) for pair in registry.value.split(",")):
            registry.invalid(form)
    source["volume"].require()


def validate_azure_disk(source: Field) -> None:
    require_all(source, "diskName", "diskURI")
    source["cachingMode"].one_of(("None", "ReadOnly", "ReadWrite"))
    source["kind"].one_of(("Dedicated", "Managed", "Shared"))
    start, form = ("/subscriptions/", _MANAGED_DISK) if source.value["kind"] == "Managed" else ("https://", _BLOB_DISK)
    if not source.value["diskURI"].startswith(start):
        source["diskURI"].unsupported([form])


def validate_storageos(source: Field) -> None:
    require_label(source["volumeName"])
    if source["volumeNamespace"]:
        source["volumeNamespace"].matches(names.label)
    validate_secret_reference(source)


def validate_secret_reference(source: Field) -> None:
    if source["secretRef"].is_set:
        source["secretRef"]["name"].require()


def validate_cinder(source: Field) -> None:
    source["volumeID"].require()
    validate_secret_reference(source)
