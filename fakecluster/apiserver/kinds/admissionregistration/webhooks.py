"""Configurations of admission webhooks."""

from typing import Any
from urllib.parse import urlsplit

from fakecluster.apiserver.kinds.admissionregistration import matching
from fakecluster.apiserver.kinds.shared import validate_domain
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_REVIEW_VERSIONS = ("v1", "v1beta1")
_SIDE_EFFECTS = ("None", "NoneOnDryRun")
_URL_FORM = "; desired format: https://host[/path]"


class ValidatingWebhookConfiguration(Strategy):
    requires_resource_version = True

    def default(self, obj: Obj) -> None:
        for hook in obj.get("webhooks", ()):
            matching.default_matching(hook)
            hook.setdefault("failurePolicy", "Fail")
            hook.setdefault("timeoutSeconds", 10)
            if service := hook["clientConfig"].get("service"):
                service.setdefault("port", 443)

    def generation_basis(self, obj: Obj) -> Any:
        return obj.get("webhooks", [])

    def validate(self, obj: Field) -> None:
        seen: set[str] = set()
        for hook in obj["webhooks"]:
            validate_domain(hook["name"], segments=3)
            if hook["name"]:
                hook["name"].unique_in(seen)
            matching.validate_matching(hook)
            matching.validate_match_conditions(hook["matchConditions"])
            _validate_behaviour(hook)
            _validate_versions(hook["admissionReviewVersions"])
            validate_client(hook["clientConfig"])


class MutatingWebhookConfiguration(ValidatingWebhookConfiguration):
    def default(self, obj: Obj) -> None:
        super().default(obj)
        for hook in obj.get("webhooks", ()):
            hook.setdefault("reinvocationPolicy", "Never")


def _validate_behaviour(hook: Field) -> None:
    hook["failurePolicy"].one_of(matching.FAILURE_POLICIES)
    hook["reinvocationPolicy"].one_of(("IfNeeded", "Never"))
    if not hook["sideEffects"].is_set:
        hook["sideEffects"].missing(f"must specify one of {', '.join(_SIDE_EFFECTS)}")
    hook["sideEffects"].one_of(_SIDE_EFFECTS)
    if not 1 <= hook["timeoutSeconds"].value <= 30:
        hook["timeoutSeconds"].invalid("the timeout value must be between 1 and 30 seconds")


def _validate_versions(versions: Field) -> None:
    known = ", ".join(_REVIEW_VERSIONS)
    if versions.require(f"must specify one of {known}") and not set(versions.value) & set(_REVIEW_VERSIONS):
        versions.invalid(f"must include at least one of {known}")
    for i, version in enumerate(versions):
        if versions.value.index(version.value) < i:
            version.invalid("duplicate version")
        else:
            version.matches(names.letter_label)


def validate_client(client: Field) -> None:
    url, service = client["url"], client["service"]
    if url.is_set == service.is_set:
        client.missing("exactly one of url or service is required")
    elif url.is_set:
        _validate_url(url)
    else:
        for name, blamed in (("name", "namespace"), ("namespace", "name")):  # Kubernetes swaps the two paths.
            service[blamed].with_value(service.value[name]).require()
        validate_service_port(service["port"])
        if service["path"]:
            service["path"].matches(_service_path)


def validate_service_port(port: Field) -> None:
    if not 1 <= port.value <= 65535:
        port.invalid("port is not valid: must be between 1 and 65535, inclusive")


def _service_path(text: str) -> list[str]:
    problems = [] if text.startswith("/") else ["must start with a '/'"]
    for i, step in enumerate(text[1:].removesuffix("/").split("/") if text != "/" else ()):
        problems += (
            [f"segment[{i}]: {each}" for each in names.subdomain(step)] if step else [f"segment[{i}] may not be empty"]
        )
    return problems


def _validate_url(url: Field) -> None:
    try:
        parts = urlsplit(url.value)
    except ValueError as error:
        url.missing(f"url must be a valid URL: {error}{_URL_FORM}")
        return
    user, _, host = parts.netloc.rpartition("@")
    if parts.scheme != "https":
        url.invalid(f"'https' is the only allowed URL scheme{_URL_FORM}", parts.scheme)
    if not host:
        url.invalid(f"host must be specified{_URL_FORM}", "")
    for part, what in (
        (user, "user information is"),
        (parts.fragment, "fragments are"),
        (parts.query, "query parameters are"),
    ):
        if part:
            url.invalid(f"{what} not permitted in the URL", part)
