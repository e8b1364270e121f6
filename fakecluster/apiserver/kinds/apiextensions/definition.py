"""CustomResourceDefinitions. As `k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition`."""

from collections.abc import Iterable, Iterator
from typing import Any

from fakecluster.apiserver.attributes import Attributes, FollowUp
from fakecluster.apiserver.kinds.admissionregistration.webhooks import validate_client
from fakecluster.apiserver.kinds.apiextensions import cel_compilation, lifecycle, versions
from fakecluster.apiserver.kinds.strategy import Strategy, add_finalizer, fill
from fakecluster.schema.formats import parse_url
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, annotations_of, dig, is_deleting

_APPROVAL_GUIDE = "see https://github.com/kubernetes/enhancements/pull/1111"


class CustomResourceDefinition(Strategy):
    requires_resource_version = True

    def default(self, obj: Obj) -> None:
        spec = fill(obj["spec"], conversion={"strategy": "None"})
        if kind := spec["names"]["kind"]:
            fill(spec["names"], singular=kind.lower(), listKind=f"{kind}List")
        if service := dig(spec, "conversion", "webhook", "clientConfig", "service"):
            fill(service, port=443)
        if not obj["status"].get("storedVersions"):
            obj["status"]["storedVersions"] = _storage_versions(obj)[:1] or None

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        if not attributes.subresource:
            stored = [*(old["status"]["storedVersions"] or ()), *_storage_versions(obj)[:1]]
            obj["status"] = obj["status"] | {"storedVersions": list(dict.fromkeys(stored))}

    def validate(self, obj: Field) -> None:
        name, spec = obj["metadata"]["name"], obj["spec"]
        if name and name.value != f"{spec['names']['plural'].value}.{spec['group'].value}":
            name.invalid('must be spec.names.plural+"."+spec.group')
        self._validate_content(obj)

    def _validate_content(self, obj: Field) -> None:
        spec = obj["spec"]
        if spec["group"].require() and spec["group"].matches_as_one(names.subdomain) and "." not in spec["group"].value:
            spec["group"].invalid("should be a domain with at least one dot")
        if spec["scope"].require():
            spec["scope"].one_of(("Cluster", "Namespaced"))
        if spec["preserveUnknownFields"]:
            advice = "set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead"
            spec["preserveUnknownFields"].invalid(f"cannot set to true, {advice}")
        _validate_names(spec["names"])
        versions.validate_versions(spec)
        _validate_conversion(spec["conversion"])
        _validate_stored_versions(obj)
        _validate_approval(obj)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource:
            return
        self._validate_content(obj)
        spec, before = obj["spec"], old["spec"]
        spec["group"].immutable(before["group"])
        spec["names"]["plural"].immutable(before["names"]["plural"])
        if lifecycle.is_established(old):
            spec["scope"].immutable(before["scope"])
            spec["names"]["kind"].immutable(before["names"]["kind"])

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        for version in obj["spec"]["versions"]:
            yield from versions.format_warnings(version)
            yield from cel_compilation.rule_warnings(versions.schema_of(version))

    def follow_ups(self, obj: Obj | None, old: Obj | None, attributes: Attributes) -> Iterable[FollowUp]:
        return lifecycle.reconcile(obj or old or {}, attributes.cluster, attributes.now)

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"]

    def begin_deletion(self, obj: Obj, grace: int | None, attributes: Attributes) -> int | None:
        if not is_deleting(obj):
            add_finalizer(obj, lifecycle.CLEAN_UP)
            obj["metadata"]["deletionTimestamp"] = attributes.now
            lifecycle.mark_terminating(obj, attributes.now)
        return None


def _storage_versions(definition: Obj) -> list[str]:
    return [version["name"] for version in definition["spec"]["versions"] or () if version["storage"]]


def _kind_name(text: str) -> Iterator[str]:
    if problems := ",".join(names.letter_label(text.lower())):
        yield f"may have mixed case, but should otherwise match: {problems}"


def _validate_names(given: Field) -> None:
    for name in ("plural", "singular", "kind", "listKind"):
        if given[name].require():
            given[name].matches_as_one(_kind_name if name in ("kind", "listKind") else names.letter_label)
    for alias in (*given["shortNames"], *given["categories"]):
        alias.matches_as_one(names.letter_label)
    if given["kind"] and given["kind"].value == given["listKind"].value:
        given["listKind"].invalid("kind and listKind may not be the same")


def _validate_conversion(conversion: Field) -> None:
    """The paths are those of the server's internal type, in which `webhook` is spread out."""
    client = conversion["webhookClientConfig"].with_value(conversion["webhook"]["clientConfig"].value)
    reviews = conversion["conversionReviewVersions"].with_value(conversion["webhook"]["conversionReviewVersions"].value)
    if conversion["strategy"].require():
        conversion["strategy"].one_of(("None", "Webhook"))
    if conversion["strategy"].value != "Webhook":
        for field in (client, reviews):
            if field.is_set:
                field.forbidden("should not be set when strategy is not set to Webhook")
        return
    if client.is_set:
        validate_client(client)
    else:
        client.missing("required when strategy is set to Webhook")
    if reviews.require() and not {"v1", "v1beta1"} & set(reviews.value):
        reviews.invalid("must include at least one of v1, v1beta1")


def _validate_stored_versions(definition: Field) -> None:
    stored, offered = definition["status"]["storedVersions"], definition["spec"]["versions"].value or ()
    if not stored:
        stored.invalid("must have at least one stored version")
        return
    for name in _storage_versions(definition.value):
        if name not in stored.value:
            stored.invalid(f"must have the storage version {name}")
    for version in stored:
        if version.value not in (each["name"] for each in offered):
            history = f"{version.value} was previously a storage version, and must remain in spec.versions"
            until = f"until a storage migration ensures no data remains persisted in {version.value}"
            version.invalid(
                f"missing from spec.versions; {history} {until} and removes {version.value} from status.storedVersions"
            )


def _validate_approval(definition: Field) -> None:
    if not lifecycle.is_protected(definition.value):
        return
    approval = definition["metadata"]["annotations"].key(lifecycle.APPROVAL)
    rule = f'protected groups must have approval annotation "{lifecycle.APPROVAL}"'
    if approval.require(f"{rule}, {_APPROVAL_GUIDE}") and not _is_approval(
        annotations_of(definition.value)[lifecycle.APPROVAL]
    ):
        approval.invalid(f'{rule} with either a URL or a reason starting with "unapproved", {_APPROVAL_GUIDE}')


def _is_approval(text: str) -> bool:
    try:
        return text.startswith("unapproved") or bool((url := parse_url(text)).scheme and url.host)
    except ValueError:
        return False
