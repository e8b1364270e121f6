"""Holds pods, and warns of templates, by their namespace's labels. As `k8s.io/pod-security-admission/admission`."""

from collections import defaultdict
from collections.abc import Iterator

from fakecluster import errors
from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.admission.pod_security import levels
from fakecluster.apiserver.admission.pod_security.subject import plural
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.runtime.lookups import in_namespace
from schedcore.model.objects import Key, Obj, dig, name_of
from schedcore.model.pods import containers_in
from schedcore.model.resources import NAMESPACES, PODS, Resource

_TEMPLATES = {
    **dict.fromkeys(
        ("daemonsets.apps", "deployments.apps", "replicasets.apps", "statefulsets.apps"), ("spec", "template")
    ),
    **dict.fromkeys(("jobs.batch", "replicationcontrollers"), ("spec", "template")),
    "cronjobs.batch": ("spec", "jobTemplate", "spec", "template"),
    "podtemplates": ("template",),
}
_MOST_CHECKED = 3000


class PodSecurity(Plugin):
    name = "PodSecurity"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        if operation not in ("CREATE", "UPDATE"):
            return False
        if resource == PODS:
            return subresource in ("", "ephemeralcontainers")
        return not subresource and (resource == NAMESPACES or resource.name in _TEMPLATES)

    async def validate(self, attributes: Attributes) -> None:
        obj, old = attributes.obj, attributes.old
        if attributes.resource == NAMESPACES:
            _validate_namespace(attributes)
        elif attributes.resource != PODS:
            if template := dig(obj, *_TEMPLATES[attributes.resource.name]):
                _warn(attributes, _namespace(attributes), template)
        elif old is None or _images(obj) != _images(old):
            namespace = _namespace(attributes)
            if not levels.has_labels(namespace):
                return
            if found := _described(levels.enforced(namespace), obj):
                raise forbidden(attributes, f"violates {found}")
            _warn(attributes, namespace, obj)


def _namespace(attributes: Attributes) -> Obj:
    return attributes.cluster.peek(NAMESPACES, Key("", attributes.key.namespace)) or {}


def _images(pod: Obj) -> list[str]:
    """An update that keeps them is allowed, so that a pod from before the label can still be managed."""
    return [container.get("image", "") for container in containers_in(pod["spec"])]


def _warn(attributes: Attributes, namespace: Obj, pod: Obj) -> None:
    if found := _described(levels.warned(namespace), pod):
        attributes.warnings.append(f"would violate {found}")


def _described(level: levels.Level, pod: Obj) -> str:
    found = ", ".join(f"{reason} ({detail})" for reason, detail in level.violations(pod))
    return found and f'PodSecurity "{level}": {found}'


def _validate_namespace(attributes: Attributes) -> None:
    namespace, old = attributes.obj, attributes.old
    causes = levels.label_causes(namespace)
    if causes and (old is None or causes != levels.label_causes(old)):
        raise errors.invalid(NAMESPACES, name_of(namespace), causes)
    if old is not None:
        level, before = levels.enforced(namespace), levels.enforced(old)
        if level.strictness and (level.version != before.version or level.strictness > before.strictness):
            pods = in_namespace(attributes.cluster, PODS, name_of(namespace))
            attributes.warnings.extend(_existing_violations(name_of(namespace), level, sorted(pods, key=name_of)))


def _existing_violations(namespace: str, level: levels.Level, pods: list[Obj]) -> Iterator[str]:
    by_reasons = defaultdict(list)
    for pod in pods[:_MOST_CHECKED]:
        if reasons := ", ".join(violation.reason for violation in level.violations(pod)):
            by_reasons[reasons].append(name_of(pod))
    if len(pods) > _MOST_CHECKED:
        checked = f"the first {_MOST_CHECKED} of {len(pods)} existing pods"
        yield f"new PodSecurity enforce level only checked against {checked}"
    if by_reasons:
        yield f'existing pods in namespace "{namespace}" violate the new PodSecurity enforce level "{level}"'
    for reasons, (first, *others) in by_reasons.items():
        more = f" (and {len(others)} other {plural('pod', len(others))})" if others else ""
        yield f"{first}{more}: {reasons}"
