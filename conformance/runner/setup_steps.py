"""The steps that change a cluster without the subject: apply, delete and age."""

from collections.abc import Iterable

from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Step
from fakecluster.schema.manifests import blaming
from schedcore.files.documents import Located
from schedcore.kube.api import STRATEGIC_PATCH, ApiError
from schedcore.kube.discovery import Applier, until_served
from schedcore.model import pods
from schedcore.model.objects import Obj, dig, key_of
from schedcore.model.resources import CRDS, PODS
from schedcore.model.times import parse_duration, parse_timestamp, timestamp


async def write(run: ScenarioRun, member: str | None, manifests: Iterable[Located]) -> None:
    """Apply manifests in order. A status in one is written too, as the controller that owns it would."""
    api = run.api(member)
    applier = Applier(api)
    for manifest in manifests:
        if _leads_to_scheduling(manifest.value):
            await run.settle(manifest)
            await run.sync_extenders(manifest)
        with blaming(manifest):
            resource, _ = await applier.locate(manifest.value)
            stored = await applier.apply(manifest.value)
            status = manifest.value.get("status")
            if resource == CRDS:
                await until_served(api, stored)
            elif status and status != stored.get("status"):
                await api.patch(resource, key_of(stored), {"status": status}, "status")


def _leads_to_scheduling(obj: Obj) -> bool:
    """Whether pods are about to be scheduled, which must find the nodes ready and the extender informed."""
    return bool(dig(obj, "spec", "template")) or (obj["kind"] == PODS.kind and not pods.node_of(obj))


async def apply(run: ScenarioRun, step: Step) -> None:
    await write(run, step.member, step.manifests["apply"])


async def delete(run: ScenarioRun, step: Step) -> None:
    api = run.api(step.member)
    applier = Applier(api)
    for manifest in step.manifests["delete"]:
        with blaming(manifest):
            resource, key = await applier.locate(manifest.value)
            await api.delete(resource, {"metadata": key._asdict()}, propagationPolicy="Background")


async def age(run: ScenarioRun, step: Step) -> None:
    """Backdate the conditions of every pod, in one member or everywhere, so that nothing has to wait."""
    seconds = parse_duration(step.body.value)

    def earlier(condition: Obj) -> Obj:
        since = parse_timestamp(condition["lastTransitionTime"])
        return {"type": condition["type"], "lastTransitionTime": timestamp(since - seconds)}

    for api in map(run.api, [step.member] if step.member else [None, *run.environment.members]):
        for pod in await api.list(PODS):
            if dated := [each for each in pod["status"].get("conditions", ()) if each.get("lastTransitionTime")]:
                patch = {"status": {"conditions": list(map(earlier, dated))}}
                try:
                    await api.patch(PODS, key_of(pod), patch, "status", STRATEGIC_PATCH)
                except ApiError as error:
                    if error.code != 404:  # A controller may remove a pod meanwhile.
                        raise
