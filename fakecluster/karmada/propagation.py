"""Gives a member its share of each bound Deployment."""

from fakecluster import builders
from fakecluster.karmada.link import MemberLink
from fakecluster.runtime.edits import save, with_fields
from schedcore.model.objects import Key, labels_of
from schedcore.model.resources import DEPLOYMENTS, NAMESPACES

_MANAGED = {"karmada.io/managed": "true"}


class Propagation(MemberLink):
    async def reconcile(self, key: Key) -> None:
        template, copy = self.lister.get(DEPLOYMENTS, key), self.member.lister.get(DEPLOYMENTS, key)
        if copy and not _MANAGED.items() <= labels_of(copy).items():
            return  # The member's own Deployment of that name is not the hub's to change.
        replicas = next((count for count in map(self.replicas, self.bindings(key)) if count is not None), None)
        api = self.member.api
        if template is None or replicas is None:
            if copy:
                await api.delete(DEPLOYMENTS, copy)
            return
        spec, labels = template["spec"] | {"replicas": replicas}, labels_of(template) | _MANAGED
        if copy:
            await save(api, DEPLOYMENTS, copy, with_fields(copy, "metadata", labels=labels) | {"spec": spec})
            return
        if await api.find(NAMESPACES, Key("", key.namespace)) is None:
            await api.create(NAMESPACES, builders.namespace(key.namespace))
        await api.create(DEPLOYMENTS, {"metadata": {**key._asdict(), "labels": labels}, "spec": spec})
