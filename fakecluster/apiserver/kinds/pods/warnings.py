"""What a real server accepts in a pod spec, but warns of. As `pkg/api/pod/warnings.go`."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from fakecluster.apiserver.kinds.pods import podspec, volume_warnings
from fakecluster.apiserver.kinds.pods.profiles import APPARMOR, SECCOMP, SECCOMP_OF_POD, profile_of
from fakecluster.schema import replicas
from fakecluster.validation import addresses
from fakecluster.validation.field import Field, show
from schedcore.model.affinity import PREFERRED, REQUIRED
from schedcore.model.objects import Obj, dig
from schedcore.model.pods import containers_in

DEPRECATED_NODE_LABELS = {
    "beta.kubernetes.io/arch": 'deprecated since v1.14; use "kubernetes.io/arch" instead',
    "beta.kubernetes.io/os": 'deprecated since v1.14; use "kubernetes.io/os" instead',
    "beta.kubernetes.io/instance-type": 'deprecated since v1.17; use "node.kubernetes.io/instance-type" instead',
    "failure-domain.beta.kubernetes.io/region": 'deprecated since v1.17; use "topology.kubernetes.io/region" instead',
    "failure-domain.beta.kubernetes.io/zone": 'deprecated since v1.17; use "topology.kubernetes.io/zone" instead',
    "node-role.kubernetes.io/master": 'use "node-role.kubernetes.io/control-plane" instead',
}
_DEPRECATED_ANNOTATIONS = {
    "scheduler.alpha.kubernetes.io/critical-pod": 'non-functional in v1.16+; use the "priorityClassName" field instead',
    "security.alpha.kubernetes.io/sysctls": 'non-functional in v1.11+; use the "sysctls" field instead',
    "security.alpha.kubernetes.io/unsafe-sysctls": 'non-functional in v1.11+; use the "sysctls" field instead',
}
_MOST = 256
"""Some warnings are about pairs, of which a large spec can have millions."""
_harmless = replicas.Passed()


def template_warnings(template: Field) -> Iterable[str]:
    """Also takes a Pod."""
    fingerprint = replicas.fingerprint(template.value["spec"], dig(template.value, "metadata", "annotations"))
    found = [] if fingerprint in _harmless else list(_of_template(template))
    if not found:
        _harmless.note(fingerprint)
    return found


def _of_template(template: Field) -> Iterable[str]:
    spec = template["spec"]
    containers = list(podspec.container_fields(spec))
    found = chain(
        _of_placement(spec),
        _of_annotations(template["metadata"]["annotations"], spec.value),
        volume_warnings.of_volumes(spec["volumes"]),
        _of_spec(spec),
        chain.from_iterable(map(_of_container, containers)),
        _of_ports(port for container in containers for port in container["ports"]),
    )
    return islice(found, _MOST)


def _of_placement(spec: Field) -> Iterator[str]:
    for label, entry in spec["nodeSelector"].entries():
        if label in DEPRECATED_NODE_LABELS:
            yield f"{entry.path}: {DEPRECATED_NODE_LABELS[label]}"
    if "affinity" not in spec.value and "topologySpreadConstraints" not in spec.value:
        return
    of_nodes, constraints = spec["affinity"]["nodeAffinity"], spec["topologySpreadConstraints"]
    terms = [*of_nodes[REQUIRED]["nodeSelectorTerms"], *(weighted["preference"] for weighted in of_nodes[PREFERRED])]
    keys = [expression["key"] for term in terms for expression in term["matchExpressions"]]
    for key in (*keys, *(constraint["topologyKey"] for constraint in constraints)):
        if key.value in DEPRECATED_NODE_LABELS:
            yield f"{key.path}: {key.value} is {DEPRECATED_NODE_LABELS[key.value]}"
    for term in (*constraints, *podspec.affinity_terms(spec)):
        if not term["labelSelector"].is_set:
            yield f"{term['labelSelector'].path}: a null labelSelector results in matching no pod"


def _of_annotations(annotations: Field, spec: Obj) -> Iterator[str]:
    if not annotations:
        return
    advice = dict(_DEPRECATED_ANNOTATIONS)
    containers = containers_in(spec)
    for key, holder in ((SECCOMP_OF_POD, spec), *((SECCOMP + each["name"], each) for each in containers)):
        if not dig(holder, "securityContext", "seccompProfile"):
            advice[key] = 'non-functional in v1.27+; use the "seccompProfile" field instead'
    of_pod = dig(spec, "securityContext", "appArmorProfile")
    for key in (APPARMOR + container["name"] for container in containers):
        if profile_of(annotations.value.get(key, "")) != of_pod:
            advice[key] = 'deprecated since v1.30; use the "appArmorProfile" field instead'
    yield from (f"{entry.path}: {advice[key]}" for key, entry in annotations.entries() if key in advice)


def _of_spec(spec: Field) -> Iterator[str]:
    for listed, name in (("hostAliases", "ip"), ("imagePullSecrets", "name")):
        seen = set()
        for field in (item[name] for item in spec[listed]) if listed in spec.value else ():
            if field.value in seen:
                yield f"{field.path}: duplicate {name} {show(field.value or '')}"
            if not field:
                yield f'{field.path}: invalid empty {name} ""'
            seen.add(field.value)
    if (grace := spec["terminationGracePeriodSeconds"]).value < 0:
        yield f"{grace.path}: must be >= 0; negative values are invalid and will be treated as 1"
    if "dnsConfig" in spec.value or "hostAliases" in spec.value:
        for address in (*spec["dnsConfig"]["nameservers"], *(alias["ip"] for alias in spec["hostAliases"])):
            yield from addresses.ip_warnings(address)


def _of_container(container: Field) -> Iterator[str]:
    for side in ("limits", "requests"):
        for name in ("memory", "ephemeral-storage"):
            if name in container.value["resources"].get(side, ()):
                yield from volume_warnings.of_bytes(container["resources"][side].key(name))
    seen = set()
    for variable in container["env"]:
        name, value = variable.value["name"], variable.value.get("value", "")
        extends_previous = f"$({name})" in value and value != f"$({name})"
        if name in seen and not extends_previous:
            yield f"{variable.path}: hides previous definition of {show(name)}, which may be dropped when using apply"
        seen.add(name)


def _of_ports(ports: Iterable[Field]) -> Iterator[str]:
    by_number: dict[tuple[int, str], list[Field]] = {}
    by_name: dict[str, Field] = {}
    for port in ports:
        own = port.value
        if "hostIP" in own and "hostPort" not in own:
            shown = f"Name:{own.get('name', '')} HostPort:0 ContainerPort:{own['containerPort']}"
            shown += f" Protocol:{own['protocol']} HostIP:{own['hostIP']}"
            yield f"{port.path}: hostIP set without hostPort: {{{shown}}}"
        earlier = by_number.setdefault((own["containerPort"], own["protocol"]), [])
        for other in earlier[:_MOST]:
            if clash := _clash(own, other.value):
                yield f"{port.path}: {clash} port definition with {other.path}"
        earlier.append(port)
        if "name" in own and (first := by_name.setdefault(own["name"], port)) is not port:
            outcome = f"services and probes that select ports by name will use {first.path}"
            yield f"{port.path}: duplicate port name {show(own['name'])} with {first.path}, {outcome}"


def _clash(first: Obj, second: Obj) -> str:
    """How two ports of one number and protocol get in each other's way."""
    same_host_port = first.get("hostPort") == second.get("hostPort")
    if same_host_port and first.get("hostIP") == second.get("hostIP"):
        return "duplicate"
    if "hostPort" not in first or "hostPort" not in second:
        return "overlapping"
    return "dangerously ambiguous" if same_host_port and ("hostIP" in first) != ("hostIP" in second) else ""
