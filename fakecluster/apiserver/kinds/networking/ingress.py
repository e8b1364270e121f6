"""Ingresses and their classes. As in a bare cluster, no controller acts on them.

As `pkg/registry/networking/ingress`.
"""

from collections.abc import Iterable

from fakecluster.apiserver.kinds.core.services.validation import validate_load_balancer_ingress
from fakecluster.apiserver.kinds.shared import (
    SpecGeneration,
    require_matching,
    validate_length,
    validate_prefixed_path,
)
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, annotations_of

CLASS_ANNOTATION = "kubernetes.io/ingress.class"
_PATH_TYPES = ("Exact", "ImplementationSpecific", "Prefix")
_wildcard = names.grammar(
    r"\*\.[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*",
    253,
    "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of "
    "lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
    "*.example.com",
)


class Ingress(SpecGeneration):
    def validate(self, obj: Field) -> None:
        _validate_spec(obj["spec"])
        annotated, named = annotations_of(obj.value).get(CLASS_ANNOTATION), obj["spec"]["ingressClassName"].value
        if None not in (annotated, named) and annotated != named:
            rule = "must match `ingressClassName` when both are specified"
            obj["annotations"][CLASS_ANNOTATION].invalid(rule, annotated)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if not subresource:
            _validate_spec(obj["spec"])
        for point in obj["status"]["loadBalancer"]["ingress"]:
            validate_load_balancer_ingress(point)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if not old and CLASS_ANNOTATION in annotations_of(obj) and "ingressClassName" not in obj["spec"]:
            yield f"annotation \"{CLASS_ANNOTATION}\" is deprecated, please use 'spec.ingressClassName' instead"


class IngressClass(SpecGeneration):
    def default(self, obj: Obj) -> None:
        if "parameters" in obj["spec"]:
            obj["spec"]["parameters"].setdefault("scope", "Cluster")

    def validate(self, obj: Field) -> None:
        validate_length(obj["spec"]["controller"], 250)
        validate_prefixed_path(obj["spec"]["controller"])
        if parameters := obj["spec"]["parameters"]:
            _validate_reference(parameters)
            _validate_scope(parameters["scope"], parameters["namespace"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        obj["spec"]["controller"].immutable(old["spec"]["controller"])


def _validate_scope(scope: Field, namespace: Field) -> None:
    scope.one_of(("Cluster", "Namespace"))
    if scope.value == "Cluster" and namespace.is_set:
        namespace.forbidden("`parameters.scope` is set to 'Cluster'")
    elif scope.value == "Namespace" and namespace.is_set:
        namespace.matches(names.label)
    elif scope.value == "Namespace":
        namespace.missing("`parameters.scope` is set to 'Namespace'")


def _validate_spec(spec: Field) -> None:
    if spec["defaultBackend"].is_set:
        _validate_backend(spec["defaultBackend"])
    elif not spec["rules"]:
        spec.invalid("either `defaultBackend` or `rules` must be specified", None)
    if spec["ingressClassName"].is_set:
        spec["ingressClassName"].matches(names.subdomain)
    for rule in spec["rules"]:
        if host := rule["host"]:
            if addresses.parse_ip(host.value):
                host.invalid("must be a DNS name, not an IP address")
            host.matches(_host)
        if rule["http"].is_set and rule["http"]["paths"].require():
            for route in rule["http"]["paths"]:
                _validate_route(route)
    for tls in spec["tls"]:
        for host in tls["hosts"]:
            host.matches(_host)
        if tls["secretName"]:
            tls["secretName"].matches(names.subdomain)


def _host(text: str) -> Iterable[str]:
    return _wildcard(text) if "*" in text else names.subdomain(text)


def _validate_route(route: Field) -> None:
    kind, path = route["pathType"], route["path"]
    if not kind.is_set:
        kind.missing("pathType must be specified")
        return
    if kind.value in ("Exact", "Prefix"):
        path.matches(_clean_path)
    elif kind.one_of(_PATH_TYPES) and path and not path.value.startswith("/"):
        path.invalid("must be an absolute path")
    _validate_backend(route["backend"])


def _clean_path(text: str) -> Iterable[str]:
    if not text.startswith("/"):
        yield "must be an absolute path"
    yield from (f"must not contain '{part}'" for part in ("//", "/./", "/../", "%2f", "%2F") if part in text)
    yield from (f"cannot end with '{end}'" for end in ("/..", "/.") if text.endswith(end))


def _validate_backend(backend: Field) -> None:
    service, port = backend["service"], backend["service"]["port"]
    if backend["resource"] and service:
        backend.invalid("cannot set both resource and service backends", "")
    elif backend["resource"]:
        _validate_reference(backend["resource"])
    elif not service:
        backend.invalid("resource or service backend is required", "")
    else:
        require_matching(service["name"], names.letter_label)
        if port["name"] and port["number"]:
            backend.invalid("cannot set both port name & port number", "")
        elif port:
            addresses.validate_port_or_name(port["name"] or port["number"])
        else:
            backend.missing("port name or number is required")


def _validate_reference(reference: Field) -> None:
    if reference["apiGroup"].is_set:
        reference["apiGroup"].matches(names.subdomain)
    for name in ("kind", "name"):
        require_matching(reference[name], names.path_segment)
