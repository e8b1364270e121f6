"""CustomResourceDefinitions, and the resources that they define."""

from collections.abc import Iterable
from typing import Any

from fakecluster.kinds.kind import Call, fill
from fakecluster.kinds.legacy import LegacyKind, immutable
from fakecluster.refusals import Cause, invalid_value, required, unsupported_value
from fakecluster.schema.custom import CustomSchema
from fakecluster.schema.paths import Missing, spell
from schedcore.kube.api import path_of
from schedcore.model.objects import Obj, dig, key_of, name_of
from schedcore.model.resources import Resource

_SCOPES = ("Cluster", "Namespaced")


def schema_of(version: Obj) -> CustomSchema:
    return CustomSchema(dig(version, "schema", "openAPIV3Schema") or {})


class Definition(LegacyKind):
    def default(self, obj: Obj) -> None:
        names = fill(obj["spec"], conversion={"strategy": "None"})["names"]
        fill(names, singular=names["kind"].lower(), listKind=f"{names['kind']}List")

    def admit(self, obj: Obj, call: Call) -> None:
        # A real server establishes a definition a moment later, in a controller.
        conditions = [
            ("NamesAccepted", "NoConflicts", "no conflicts found"),
            ("Established", "InitialNamesAccepted", "the initial names have been accepted"),
        ]
        obj["status"] = {
            "acceptedNames": dict(obj["spec"]["names"]),
            "storedVersions": [version["name"] for version in obj["spec"]["versions"] or () if version["storage"]],
            "conditions": [
                {
                    "type": kind,
                    "status": "True",
                    "lastTransitionTime": call.now,
                    "reason": reason,
                    "message": message,
                }
                for kind, reason, message in conditions
            ],
        }

    def causes(self, obj: Obj) -> Iterable[Cause]:
        spec = obj["spec"]
        versions = spec["versions"] or []
        if name_of(obj) != f"{spec['names']['plural']}.{spec['group']}":
            yield invalid_value("metadata.name", name_of(obj), 'must be spec.names.plural+"."+spec.group')
        if "." not in spec["group"]:
            yield invalid_value("spec.group", spec["group"], "should be a domain with at least one dot")
        if not spec["names"]["kind"]:
            yield required("spec.names.kind")
        if spec["scope"] not in _SCOPES:
            yield unsupported_value("spec.scope", spec["scope"], _SCOPES)
        if sum(version["storage"] for version in versions) != 1:
            detail = "must have exactly one version marked as storage version"
            yield invalid_value("spec.versions", [version["name"] for version in versions], detail)
        for i, version in enumerate(versions):
            field = f"spec.versions[{i}].schema.openAPIV3Schema"
            if dig(version, "schema", "openAPIV3Schema") is None:
                yield required(field)
            try:
                schema_of(version).check()
            except ValueError as error:
                yield invalid_value(field, "object", str(error).partition("\n")[0])

    def update_causes(self, obj: Obj, old: Obj) -> Iterable[Cause]:
        return immutable(obj, old, "spec.scope", "spec.names.kind")

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if any(schema_of(version).has_rules() for version in obj["spec"]["versions"]):
            yield "fakecluster does not model x-kubernetes-validations: the rules are not evaluated"
        if obj["spec"]["conversion"]["strategy"] != "None":
            yield "fakecluster does not model conversion webhooks: only apiVersion is converted"

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"]

    def begin_deletion(self, obj: Obj, grace: int | None, call: Call) -> int | None:
        spec = obj["spec"]
        resource = Resource(
            f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["plural"], "", spec["scope"] == "Namespaced"
        )
        for each in call.cluster.all(resource):
            call.send("DELETE", path_of(resource, *key_of(each)), None)
        return None


class CustomKind(LegacyKind):
    updates_need_revision = True
    kept_by_status = ("labels", "annotations", "finalizers", "ownerReferences")

    def __init__(self, schema: CustomSchema, has_status: bool) -> None:
        self._schema = schema
        self._uncounted = ("metadata", "status") if has_status else ("metadata",)

    def causes(self, obj: Obj) -> Iterable[Cause]:
        for mismatch in self._schema.mismatches(obj):
            field = spell(mismatch.path)
            if isinstance(mismatch, Missing):
                yield required(field)
            else:
                yield Cause(field, "FieldValueInvalid", f"Invalid value: {mismatch.cause}")

    def generation_basis(self, obj: Obj) -> Any:
        return {field: value for field, value in obj.items() if field not in self._uncounted}
