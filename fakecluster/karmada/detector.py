"""Gives an object the binding that its policy, or an object that depends on it, asks for. As Karmada's `pkg/detector`.

The binding is owned by the object, so the garbage collector deletes it.
"""

from collections.abc import Iterable, Iterator

from fakecluster.karmada.bindings import MANAGED_BY, RELEASED, resource_at
from fakecluster.karmada.dependencies import DEPENDENCIES, dependencies_of, dependencies_text
from fakecluster.karmada.namespaces import is_reserved
from fakecluster.karmada.policies import claimed, is_claimed, policy_for, selectors_of
from fakecluster.karmada.resources import CLUSTER_POLICIES, POLICIES
from fakecluster.karmada.view import Reference, TemplateController, content_of, template_keys
from fakecluster.karmada.workloads import replicas_of, requirements_of
from fakecluster.runtime.controller import Watch, changed, related
from fakecluster.runtime.edits import owned_by, save, with_annotations, with_fields, with_labels
from fakecluster.runtime.lookups import in_namespace
from schedcore.model.indexes import Index
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    controller_of,
    dig,
    is_deleting,
    key_of,
    reference_to,
    uid_of,
)
from schedcore.model.resources import CRDS, RESOURCE_BINDINGS

_FROM_POLICY = (
    "schedulerName",
    "propagateDeps",
    "conflictResolution",
    "failover",
    "suspension",
    "preserveResourcesOnDeletion",
)
_BINDINGS_BY_DEPENDENCY = Index(RESOURCE_BINDINGS, lambda binding: (str(each.key) for each in dependencies_of(binding)))


def bound(template: Obj, binding: Obj | None, placement: Obj) -> Obj:
    """The template's binding with a placement that comes from no policy."""
    binding = with_labels(binding or _new_binding(template), {MANAGED_BY: "fakecluster"})
    return _following(with_annotations(with_fields(binding, "spec", placement=placement), {RELEASED: None}), template)


class Detector(TemplateController):
    def watches(self) -> Iterable[Watch]:
        def concerned(binding: Obj) -> list[Key]:
            return [*template_keys(binding), *(each.key for each in dependencies_of(binding))]

        yield from (changed(resource, content_of, concerned) for resource in self._view.binding_resources)
        yield from (related(resource, self._selected_by) for resource in (POLICIES, CLUSTER_POLICIES))
        yield Watch(CRDS, self._on_definition)

    def _selected_by(self, policy: Obj) -> Iterator[Key]:
        for selector in selectors_of(policy):
            if resource := self._templates.follow(selector.api_version, selector.kind):
                namespace = selector.namespace or key_of(policy).namespace
                if selector.name and bool(namespace) == resource.namespaced:
                    yield Reference(selector.api_version, selector.kind, namespace, selector.name).key
                else:
                    found = in_namespace(self.lister, resource, namespace) if namespace else self.lister.all(resource)
                    yield from (Reference.to(each).key for each in found if selector.closeness(each))

    def _on_definition(self, old: Obj | None, new: Obj | None) -> Iterator[Key]:
        """A policy may be older than the kind that it selects."""
        for policy in (*self.lister.all(POLICIES), *self.lister.all(CLUSTER_POLICIES)):
            if any(each.kind == dig(new, "spec", "names", "kind") for each in selectors_of(policy)):
                yield from self._selected_by(policy)

    async def reconcile(self, key: Key) -> None:
        reference = Reference.at(key)
        (resource, template), binding = self._templates.get(reference), self._view.binding(reference.binding_key)
        if not (resource and template) or is_deleting(template):
            return
        if binding and dig(controller_of(binding), "uid") != uid_of(template):
            return  # It was written by hand, or its owner has gone.
        wanted = binding or _new_binding(template)
        if not isinstance(wanted.get("spec"), dict):
            wanted = wanted | {"spec": {}}
        wanted = with_fields(wanted, "spec", resource=reference_to(template))
        had_policy = is_claimed(template) or is_claimed(wanted) or RELEASED in annotations_of(wanted)
        if "placement" in wanted["spec"] and not had_policy:
            wanted = _following(wanted, template)
        else:
            policy = None if is_reserved(key.namespace) else policy_for(self.lister, template)
            await save(self.api, resource, template, claimed(template, policy))
            wanted = with_annotations(
                claimed(wanted, policy), {RELEASED: "true" if had_policy and not policy else None}
            )
            wanted = _under(wanted, template, policy) if policy else wanted
        wanted = _required_by(wanted, self.lister.find(_BINDINGS_BY_DEPENDENCY, str(key)))
        if not {"placement", "requiredBy"}.isdisjoint(wanted["spec"]):
            bindings = resource_at(key)
            await (save(self.api, bindings, binding, wanted) if binding else self.api.create(bindings, wanted))
        elif binding:
            await self.api.delete(resource_at(key), binding)


def _new_binding(template: Obj) -> Obj:
    key = Reference.to(template).binding_key
    metadata = key._asdict() | {"ownerReferences": owned_by(template)}
    return resource_at(key).typed({"metadata": metadata, "spec": {"resource": reference_to(template)}})


def _following(binding: Obj, template: Obj) -> Obj:
    replicas = replicas_of(template)
    requirements = None if replicas is None else requirements_of(template)
    return with_fields(binding, "spec", replicas=replicas or None, replicaRequirements=requirements)


def _under(binding: Obj, template: Obj, policy: Obj) -> Obj:
    spec = policy["spec"]
    fields = {name: spec.get(name) for name in _FROM_POLICY}
    if dig(binding, "spec", "suspension", "scheduling") is True:  # A queueing system sets this, and no policy can.
        fields["suspension"] = spec.get("suspension", {}) | {"scheduling": True}
    binding = with_fields(binding, "spec", placement=spec.get("placement", {}), **fields)
    dependencies = dependencies_text(template) if spec.get("propagateDeps") else None
    return _following(with_annotations(binding, {DEPENDENCIES: dependencies}), template)


def _required_by(binding: Obj, dependents: list[Obj]) -> Obj:
    """A binding that has no policy of its own also takes over how its dependents treat the members."""
    dependents = sorted(dependents, key=key_of)
    snapshots = [key_of(each)._asdict() | {"clusters": dig(each, "spec", "clusters") or []} for each in dependents]
    binding = with_fields(binding, "spec", requiredBy=snapshots or None)
    if "placement" in binding["spec"]:
        return binding
    inherited = {
        name: value if any(dig(each, "spec", name) == value for each in dependents) else None
        for name, value in (("conflictResolution", "Overwrite"), ("preserveResourcesOnDeletion", True))
    }
    return with_fields(binding, "spec", **inherited)
