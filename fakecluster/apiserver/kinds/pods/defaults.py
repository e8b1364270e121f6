"""The API defaults of a pod template and of a Pod. As `pkg/apis/core/v1/defaults.go`."""

from fakecluster.apiserver.kinds.core.claim_spec import default_claim_spec
from fakecluster.apiserver.kinds.pods import images, podspec
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.validation.resource_lists import round_up
from schedcore.admission.defaults import default_pod_spec
from schedcore.model.objects import Obj
from schedcore.model.pods import DEFAULT_SCHEDULER, containers_in

FILE_MODE = 0o644
_SOURCE_DEFAULTS: dict[str, Obj] = {
    **{name: {"defaultMode": FILE_MODE} for name in ("secret", "configMap", "downwardAPI", "projected")},
    "hostPath": {"type": ""},
    "iscsi": {"iscsiInterface": "default"},
    "rbd": {"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"},
    "scaleIO": {"storageMode": "ThinProvisioned", "fsType": "xfs"},
}
_DEPRECATED_ANNOTATIONS = [
    f"pod.{stage}.kubernetes.io/{name}"
    for stage in ("alpha", "beta")
    for name in ("init-containers", "init-container-statuses")
]


def default_template(template: Obj) -> None:
    """Also takes a Pod, which has `metadata` and `spec` as a template does."""
    spec = fill(
        template["spec"],
        restartPolicy="Always",
        dnsPolicy="ClusterFirst",
        schedulerName=DEFAULT_SCHEDULER,
        terminationGracePeriodSeconds=30,
        securityContext={},
    )
    if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec["serviceAccountName"] = spec["serviceAccount"] = account
    for container in containers_in(spec):
        _default_container(container)
    for volume in spec.get("volumes", ()):
        _default_volume(volume)
    round_up(spec.get("overhead"))
    _round_resources(spec)
    if annotations := template["metadata"].get("annotations"):
        for key in _DEPRECATED_ANNOTATIONS:
            annotations.pop(key, None)
        if not annotations:
            del template["metadata"]["annotations"]


def default_pod(pod: Obj) -> None:
    default_template(pod)
    spec = fill(pod["spec"], enableServiceLinks=True)
    if spec["terminationGracePeriodSeconds"] < 0:
        spec["terminationGracePeriodSeconds"] = 1
    default_pod_spec(spec)
    if pod["status"]:
        _default_status(pod["status"])


def default_source(holder: Obj) -> None:
    """For a pod's volume, or the spec of a persistent one."""
    for name in holder.keys() & _SOURCE_DEFAULTS.keys():
        fill(holder[name], **_SOURCE_DEFAULTS[name])
    if "azureDisk" in holder:
        holder["azureDisk"].setdefault("readOnly", False)


def _default_container(container: Obj) -> None:
    if not container.get("imagePullPolicy"):
        container["imagePullPolicy"] = images.pull_policy(container.get("image", ""))
    fill(container, terminationMessagePath="/dev/termination-log", terminationMessagePolicy="File")
    _round_resources(container)
    for port in container.get("ports", ()):
        fill(port, protocol="TCP")
    for variable in container.get("env", ()):
        _default_field_reference(variable.get("valueFrom", {}))
    for name in podspec.PROBES:
        if name in container:
            fill(container[name], timeoutSeconds=1, periodSeconds=10, successThreshold=1, failureThreshold=3)
            _default_handler(container[name])
    for name, handler in container.get("lifecycle", {}).items():
        if name != "stopSignal":
            _default_handler(handler)


def _default_handler(handler: Obj) -> None:
    if "httpGet" in handler:
        fill(handler["httpGet"], path="/", scheme="HTTP")
    if "grpc" in handler:
        fill(handler["grpc"], service="")


def _default_field_reference(holder: Obj) -> None:
    if "fieldRef" in holder:
        fill(holder["fieldRef"], apiVersion="v1")


def _default_volume(volume: Obj) -> None:
    if volume.keys() == {"name"}:
        volume["emptyDir"] = {}
    default_source(volume)
    for source in (volume, *(volume.get("projected", {}).get("sources") or ())):
        for item in source.get("downwardAPI", {}).get("items", ()):
            _default_field_reference(item)
        if "serviceAccountToken" in source:
            fill(source["serviceAccountToken"], expirationSeconds=3600)
    if template := volume.get("ephemeral", {}).get("volumeClaimTemplate"):
        default_claim_spec(template["spec"])


def _round_resources(holder: Obj) -> None:
    if resources := holder.get("resources"):
        round_up(resources.get("limits"), resources.get("requests"))


def _default_status(status: Obj) -> None:
    # Old clients know only `podIP`, so it wins where the two fields disagree.
    addresses = status.get("podIPs", [])
    if "podIP" in status and (not addresses or addresses[0]["ip"] != status["podIP"]):
        status["podIPs"] = [{"ip": status["podIP"]}]
    elif addresses and addresses[0]["ip"]:
        status["podIP"] = addresses[0]["ip"]
    for container in podspec.container_statuses(status):
        round_up(container.get("allocatedResources"))
        _round_resources(container)
