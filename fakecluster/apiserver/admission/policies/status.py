"""Checks a policy's expressions against the types that it matches, and writes the warnings to its status.

As `pkg/controller/validatingadmissionpolicystatus`. It runs in kube-controller-manager, and lives here beside CEL.
"""

from collections.abc import Iterable, Iterator
from itertools import product

from fakecluster.apiserver.cel import data
from fakecluster.apiserver.cel.admission import Environment
from fakecluster.apiserver.cel.offloading import without_stalling
from fakecluster.apiserver.cel.types import DYN, Type
from fakecluster.runtime.controller import Controller, Watch, only
from fakecluster.runtime.edits import save, with_fields
from fakecluster.schema import tables
from schedcore.kube.discovery import resources_of
from schedcore.model.objects import Key, Obj, dig
from schedcore.model.resources import CRDS, POLICIES, Resource

_MOST_TYPES = 10
_TEXT = {"type": "string"}
_OF_EVERY_OBJECT = {"apiVersion": _TEXT, "kind": _TEXT, "metadata": {"$ref": f"{tables.META}ObjectMeta"}}


class PolicyStatusController(Controller):
    def watches(self) -> Iterable[Watch]:
        yield only(POLICIES, _is_unchecked)

    async def reconcile(self, key: Key) -> None:
        policy = self.lister.get(POLICIES, key)
        if policy is None or not _is_unchecked(policy):
            return
        spec, params = policy["spec"], None
        if kind := spec.get("paramKind"):
            source = next((each for each in await self._served(kind["apiVersion"]) if each.kind == kind["kind"]), None)
            params = (source and self._type_of(source)) or DYN
        types = {resource: self._type_of(resource) for resource in await self._matched(spec)}
        warnings = await without_stalling(lambda: list(_warnings(spec, types, params)))
        checked = with_fields(
            policy,
            "status",
            observedGeneration=policy["metadata"]["generation"],
            typeChecking={"expressionWarnings": warnings} if warnings else {},
        )
        await save(self.api, POLICIES, policy, checked, "status")

    async def _matched(self, spec: Obj) -> list[Resource]:
        """What the rules name without a wildcard."""
        found: set[Resource] = set()
        for rule in dig(spec, "matchConstraints", "resourceRules") or ():
            groups, versions = rule.get("apiGroups", ()), rule.get("apiVersions", ())
            named = []
            for group, version in product(groups, versions) if "*" not in (*groups, *versions) else ():
                served = await self._served(f"{group}/{version}".lstrip("/"))
                named += [each for each in served if each.plural in rule.get("resources", ())]
            found.update(sorted(named, key=_group_version_kind)[:_MOST_TYPES])
            if len(named) >= _MOST_TYPES:
                break
        return sorted(found, key=_group_version_kind)

    async def _served(self, api_version: str) -> list[Resource]:
        return await resources_of(self.api, api_version, "create")

    def _type_of(self, resource: Resource) -> Type:
        schema = tables.schema_of(resource.api_version, resource.kind)
        if schema is None:
            versions = dig(self.lister.get(CRDS, Key("", resource.name)), "spec", "versions") or ()
            given = (dig(each, "schema", "openAPIV3Schema") for each in versions if each["name"] == resource.version)
            schema = next(given, None) or {}
            schema = schema | {"properties": schema.get("properties", {}) | _OF_EVERY_OBJECT}
        return data.type_of(schema, resource.kind) or DYN


def _is_unchecked(policy: Obj) -> bool:
    return bool(policy["metadata"].get("generation", 0) > (dig(policy, "status", "observedGeneration") or 0))


def _group_version_kind(resource: Resource) -> tuple[str, str, str]:
    return resource.group, resource.version, resource.kind


def _warnings(spec: Obj, types: dict[Resource, Type], params: Type | None) -> Iterator[Obj]:
    environments = {
        each: Environment(params=params, objects=found, has_variables=True) for each, found in types.items()
    }
    for environment, variable in product(environments.values(), spec.get("variables", ())):
        environment.declare(variable["name"], variable["expression"])
    for (index, validation), field in product(
        enumerate(spec.get("validations", ())), ("expression", "messageExpression")
    ):
        problems = [
            "{}/{}, Kind={}: {}\n".format(*_group_version_kind(resource), problem.removeprefix("compilation failed: "))
            for resource, environment in environments.items()
            if field in validation and (problem := environment.compile(validation[field]).problem)
        ]
        if problems:
            yield {"fieldRef": f"spec.validations[{index}].{field}", "warning": "\n".join(problems)}
