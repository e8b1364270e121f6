"""A whole pod spec, with the metadata that bears on it."""

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.apiserver.kinds.pods.validation import (
    annotations,
    containers,
    network,
    placement,
    resources,
    security,
    windows,
)
from fakecluster.apiserver.kinds.pods.validation.common import MAX_INT32, Rules, check_present, choice, each, matching
from fakecluster.apiserver.kinds.pods.validation.volumes import validate_volumes
from fakecluster.schema import replicas
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_labels
from schedcore.model.objects import Obj

_valid = replicas.Passed()


def validate_preemption_policy(policy: Field) -> None:
    if policy.require():
        policy.one_of(("PreemptLowerPriority", "Never"))


def _validate_scheduling_gates(gates: Field) -> None:
    seen: set[str] = set()
    for gate in gates:
        name = gate.with_value(gate.value["name"])
        name.matches(names.qualified_name)
        name.unique_in(seen)


_RULES: Rules = {
    "restartPolicy": choice("Always", "OnFailure", "Never"),
    "dnsPolicy": choice("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"),
    "nodeSelector": validate_labels,
    "affinity": placement.validate_affinity,
    "readinessGates": each(lambda gate: gate["conditionType"].matches(names.qualified_name)),
    "schedulingGates": _validate_scheduling_gates,
    "topologySpreadConstraints": placement.validate_spread,
    "serviceAccountName": matching(names.subdomain),
    "nodeName": matching(names.subdomain),
    "activeDeadlineSeconds": lambda seconds: seconds.between(1, MAX_INT32),
    "hostname": matching(names.label),
    "subdomain": matching(names.label),
    "tolerations": placement.validate_tolerations,
    "hostAliases": network.validate_host_aliases,
    "priorityClassName": matching(names.subdomain),
    "runtimeClassName": matching(names.subdomain),
    "preemptionPolicy": validate_preemption_policy,
    "overhead": resources.validate_overhead,
}


def validate_spec(spec: Field, pod_metadata: Obj) -> None:
    """`pod_metadata` is empty for a template, whose pods have no name yet."""
    present = spec.value
    volumes = validate_volumes(spec["volumes"], pod_metadata.get("name", "")) if "volumes" in present else {}
    claims = {claim["name"] for claim in present.get("resourceClaims", ())}
    if claims:
        resources.validate_pod_claims(spec["resourceClaims"], podspec.MIRROR in pod_metadata.get("annotations", ()))
    containers.validate_containers(spec, containers.PodContext(present, volumes, claims - {""}))
    if "resources" in present:
        resources.validate_pod_resources(spec, claims - {""})
    if "hostNetwork" in present:
        network.validate_host_network(spec)
    check_present(spec, _RULES)
    security.validate_pod_security(spec)
    network.validate_dns(spec)
    windows.validate_host_processes(spec)
    if present.get("hostUsers") is False:
        network.validate_user_namespace(spec)
    if "os" in present:
        windows.validate_os(spec)


def validate_pod(pod: Field) -> None:
    """What holds for a Pod both when it is new and after each change."""
    spec, metadata = pod.value["spec"], pod.value["metadata"]
    names_claims = any("ephemeral" in volume for volume in spec.get("volumes", ()))
    fingerprint = replicas.fingerprint(spec, metadata.get("annotations"), names_claims and metadata.get("name"))
    if fingerprint not in _valid:
        before = len(pod.causes)
        _validate_pod(pod)
        if len(pod.causes) == before:
            _valid.note(fingerprint)


def _validate_pod(pod: Field) -> None:
    """Whatever this reads of the metadata must be part of the fingerprint above."""
    spec, metadata = pod["spec"], pod.value["metadata"]
    if "annotations" in metadata:
        annotations.validate_pod_annotations(pod["metadata"]["annotations"], spec.value)
    validate_spec(spec, metadata)
    containers.validate_image_padding((*spec["containers"], *spec["initContainers"]))
    for volume in () if "serviceAccountName" in spec.value else spec["volumes"]:
        for source in volume["projected"]["sources"]:
            if source["serviceAccountToken"]:
                source["serviceAccountToken"].forbidden("must not be specified when serviceAccountName is not set")


def validate_new_pod(pod: Field) -> None:
    validate_pod(pod)
    spec = pod["spec"]
    if "ephemeralContainers" in spec.value:
        spec["ephemeralContainers"].forbidden("cannot be set on create; use the ephemeralcontainers updates instead")
    if "nodeName" in spec.value and "schedulingGates" in spec.value:
        spec["nodeName"].forbidden("cannot be set until all schedulingGates have been cleared")
    if noted := pod.value["metadata"].get("annotations"):
        annotations.validate_profiles_agree(noted, spec)
