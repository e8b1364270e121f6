"""Gives a member its copy of each bound object. As Karmada's `pkg/controllers/binding` and `execution`."""

from collections.abc import Iterable
from contextlib import suppress

from fakecluster import builders
from fakecluster.karmada import copies
from fakecluster.karmada.bindings import Spec, is_released, placement_text, readable_spec, reports_of
from fakecluster.karmada.link import Member, MemberLink
from fakecluster.karmada.namespaces import goes_everywhere, has_opted_out
from fakecluster.karmada.placement import read_placement
from fakecluster.karmada.view import Follower, HubView, Reference, content_of, template_keys
from fakecluster.runtime.controller import Watch, changed, related
from fakecluster.runtime.edits import save, with_labels
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting
from schedcore.model.resources import NAMESPACES, Resource

_RESOLUTION = "work.karmada.io/conflict-resolution"


class Propagation(MemberLink):
    def __init__(self, view: HubView, member: Member) -> None:
        super().__init__(view, member)
        self._templates = Follower(view, self.lister, self, content_of)
        self._copies = Follower(view, member.context.lister, self, content_of)
        self._api = member.context.api
        self._preserved: set[Key] = set()
        """The copies that outlast their bindings."""

    def watches(self) -> Iterable[Watch]:
        yield from super().watches()
        for resource in self.view.binding_resources:
            yield changed(resource, lambda binding: (content_of(binding), set(reports_of(binding))), template_keys)
        if self.view.resource(NAMESPACES.api_version, NAMESPACES.kind):
            yield related(NAMESPACES, lambda namespace: [Reference.to(namespace).key])

    async def reconcile(self, key: Key) -> None:
        if not self.reaches_member(key):
            return
        try:
            failure = await self._sync(key)
        except ApiError as error:
            if error.code != 409:
                self._report(key, error.message)
            raise
        self._report(key, failure)

    async def _sync(self, key: Key) -> str | None:
        """Returns what stands in the way."""
        reference, name = Reference.at(key), self.member.name
        (resource, template), (_, copy) = self._templates.get(reference), self._copies.get(reference)
        if resource is None:
            return None
        if template is None:
            return await self._remove(key, resource, copy)
        bindings = [(each, spec) for each in self.view.bindings_of(key) if (spec := readable_spec(each))]
        for binding, spec in bindings:
            if name in spec.targets:
                if spec.suspension.holds(name) or is_released(binding) or _awaits_purge(binding, spec):
                    return None
                (self._preserved.add if spec.preserve_resources_on_deletion else self._preserved.discard)(key)
                wanted = copies.new_copy(template, name, spec.shares, _is_divided(binding))
                return await self._write(resource, copy, wanted, spec.conflict_resolution)
            if name in spec.evictions and spec.evictions[name].purge_mode != "Directly":
                return None  # It serves on until its replicas run elsewhere.
        if resource == NAMESPACES and goes_everywhere(template):
            return await self._write(resource, copy, copies.new_copy(template, name, {}, False), "")
        return None if resource == NAMESPACES and not bindings else await self._remove(key, resource, copy)

    async def _write(self, resource: Resource, copy: Obj | None, wanted: Obj, resolution: str) -> str | None:
        reference = Reference.to(wanted)
        if copy is None:
            await self._ensure_namespace(reference.namespace)
            await self._api.create(resource, wanted)
        elif copies.is_managed(copy) or annotations_of(wanted).get(_RESOLUTION, resolution).lower() == "overwrite":
            await save(self._api, resource, copy, copies.updated(copy, wanted))
        else:
            return (
                f"{reference.kind} {Key(reference.namespace, reference.name)} exists in {self.member.name}, and is"
                " not managed by the hub; to take it over, set the policy's conflictResolution to Overwrite"
            )
        return None

    async def _remove(self, key: Key, resource: Resource, copy: Obj | None) -> str | None:
        if copy and copies.is_managed(copy) and not is_deleting(copy):
            if key in self._preserved:
                await self._api.update(resource, copies.disowned(copy))
            else:
                await self._api.delete(resource, copy, propagationPolicy="Background")
        self._preserved.discard(key)
        return None

    async def _ensure_namespace(self, name: str) -> None:
        if not name or await self._api.find(NAMESPACES, Key("", name)):
            return
        if not has_opted_out(self.view.template(Reference.to(namespace := builders.namespace(name))) or {}):
            await self._api.create(NAMESPACES, with_labels(namespace, {copies.MANAGED: "true"}))

    def _report(self, key: Key, failure: str | None) -> None:
        if self.member.failures.pop(key, None) != failure:
            self.member.on_failure(key)
        if failure:
            self.member.failures[key] = failure


def _is_divided(binding: Obj) -> bool:
    with suppress(ValueError):
        return read_placement(placement_text(binding) or "{}").strategy != "duplicated"
    return False


def _awaits_purge(binding: Obj, spec: Spec) -> bool:
    """Under the purge mode Directly, nothing starts elsewhere before the evicted copy has gone."""
    return any(task.purge_mode == "Directly" and name in reports_of(binding) for name, task in spec.evictions.items())
