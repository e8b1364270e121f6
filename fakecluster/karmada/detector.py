"""Keeps a binding in step with the Deployment that owns it. As Karmada's `pkg/detector`."""

from collections.abc import Iterable

from fakecluster.runtime.controller import Controller, Watch, itself, related
from fakecluster.runtime.edits import owned_by, save, with_fields
from schedcore.estimator.available import requirements_of
from schedcore.model.objects import Key, Obj, controller_of, key_of, uid_of
from schedcore.model.resources import DEPLOYMENTS, RESOURCE_BINDINGS


def binding_key(deployment: Key) -> Key:
    return Key(deployment.namespace, f"{deployment.name}-deployment")


def new_binding(deployment: Obj, placement: Obj) -> Obj:
    key = key_of(deployment)
    resource = {
        "apiVersion": DEPLOYMENTS.api_version,
        "kind": DEPLOYMENTS.kind,
        **key._asdict(),
        "uid": uid_of(deployment),
    }
    metadata = binding_key(key)._asdict() | {"ownerReferences": owned_by(deployment)}
    binding = RESOURCE_BINDINGS.typed({"metadata": metadata, "spec": {"resource": resource, "placement": placement}})
    return _following(binding, deployment)


class Detector(Controller):
    program = "karmada-controller-manager"

    def watches(self) -> Iterable[Watch]:
        return itself(RESOURCE_BINDINGS), related(DEPLOYMENTS, lambda deployment: [binding_key(key_of(deployment))])

    async def reconcile(self, key: Key) -> None:
        binding = self.lister.get(RESOURCE_BINDINGS, key)
        owner = controller_of(binding or {})
        if not (binding and owner and owner["kind"] == DEPLOYMENTS.kind):
            return
        deployment = self.lister.get(DEPLOYMENTS, Key(key.namespace, owner["name"]))
        if deployment and uid_of(deployment) == owner["uid"]:
            await save(self.api, RESOURCE_BINDINGS, binding, _following(binding, deployment))
        else:
            await self.api.delete(RESOURCE_BINDINGS, binding)


def _following(binding: Obj, deployment: Obj) -> Obj:
    spec = deployment["spec"]
    requirements = requirements_of(spec["template"])
    return with_fields(binding, "spec", replicas=spec["replicas"] or None, replicaRequirements=requirements or None)
