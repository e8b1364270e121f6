"""The expectations that any step may have. Each looks at the present state, and raises Unmet."""

from typing import Any

from conformance.runner.failures import Unmet, describe, show, text_matches
from conformance.runner.run import ScenarioRun, parse_key
from conformance.scenario.model import Step
from fakecluster.schema.manifests import blaming
from fakecluster.schema.paths import Path, spell
from schedcore.descheduler.shares import shares_of
from schedcore.files.documents import Located
from schedcore.kube.api import Api, ApiError
from schedcore.kube.discovery import Applier
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, dig, has_condition, is_deleting, key_of, uid_of
from schedcore.model.resources import EVENTS, PODS, RESOURCE_BINDINGS


async def check_state(run: ScenarioRun, step: Step) -> None:
    expect, api = step.expect, run.api(step.member)
    for name in expect.value.get("replicas", ()):
        await _check_replicas(run.api(), parse_key(name), expect["replicas"][name])
    for counts in expect.each("pods"):
        await _check_pods(run, counts.value.get("in", step.member), counts)
    for manifest in step.manifests["objects"]:
        _check_object(manifest, await _find(api, manifest))
    for manifest in step.manifests["absent"]:
        if await _find(api, manifest):
            raise Unmet(manifest, f"{_title(manifest)} is gone", "it exists")
    for event in expect.each("events"):
        await _check_event(api, event)


async def _check_replicas(hub: Api, key: Key, wanted: Located) -> None:
    expected = f"binding {key} has {show(wanted.value)}"
    binding = await hub.find(RESOURCE_BINDINGS, key)
    if binding is None:
        raise Unmet(wanted, expected, "no such binding")
    try:
        found = {share.cluster: share.assigned for share in shares_of(binding)}
    except ValueError as error:
        raise Unmet(wanted, expected, str(error)) from None
    if list(found.items()) != list(wanted.value.items()):
        raise Unmet(wanted, expected, show(found))


async def _check_pods(run: ScenarioRun, member: str | None, wanted: Located) -> None:
    with blaming(wanted):
        listed = await run.api(member).list(PODS, labelSelector=wanted.value.get("labels", ""))
    live = [pod for pod in listed if not is_deleting(pod)]
    refusals = {str(key_of(p)): c.get("message", "") for p in live if (c := pods.unschedulable_condition(p))}
    found = sum(has_condition(pod, "Ready") for pod in live), len(refusals)
    expected = wanted.value["ready"], wanted.value["unschedulable"]
    if found != expected:
        run.evidence["each unschedulable pod"] = refusals
        counts = "{} ready and {} unschedulable pods".format
        raise Unmet(wanted, counts(*expected) + (f" in {member}" if member else ""), counts(*found))


async def _check_event(api: Api, wanted: Located) -> None:
    value, key = wanted.value, parse_key(wanted.value["name"])
    about = [
        event
        for event in await api.list(EVENTS, key.namespace)
        if (event["involvedObject"].get("kind"), event["involvedObject"].get("name")) == (value["kind"], key.name)
        and not await _is_about_an_earlier_object(api, event["involvedObject"])
    ]
    count = sum(event.get("count") or dig(event, "series", "count") or 1 for event in about if _fits(event, value))
    if count != value.get("count", max(count, 1)):
        details = "".join(f", {field} {value[field]}" for field in ("type", "source") if field in value)
        details += f", with {describe(value['message'])}" if "message" in value else ""
        expected = f"{value.get('count', 'at least 1')} of event {value['reason']} on {value['kind']} {key}{details}"
        seen = "; ".join(f"{e.get('type')} {e.get('reason')} {show(e.get('message', ''))}" for e in about)
        raise Unmet(wanted, expected, f"{count}, among: {seen}" if seen else "no event on it")


def _fits(event: Obj, wanted: Obj) -> bool:
    source = dig(event, "source", "component") or event.get("reportingComponent")
    found = {"reason": event.get("reason"), "type": event.get("type"), "source": source}
    same = all(wanted.get(field, value) == value for field, value in found.items())
    return same and text_matches(wanted.get("message", []), event.get("message", ""))


async def _is_about_an_earlier_object(api: Api, reference: Obj) -> bool:
    """A real component may deliver an event late, after the scenario that caused it has ended."""
    if not (reference.get("uid") and reference.get("apiVersion")):
        return False
    try:
        present = await api.find(*await Applier(api).locate(reference | {"metadata": reference}))
    except ApiError:
        return False
    return present is not None and uid_of(present) != reference["uid"]


async def _find(api: Api, manifest: Located) -> Obj | None:
    with blaming(manifest):
        return await api.find(*await Applier(api).locate(manifest.value))


def _title(manifest: Located) -> str:
    return f"{manifest.value['kind']} {key_of(manifest.value)}"


def _check_object(manifest: Located, found: Obj | None) -> None:
    if found is None:
        raise Unmet(manifest, f"{_title(manifest)} exists", "it does not")

    def compare(wanted: Located, value: Any, path: Path) -> None:
        """Mappings may hold more than is asked for, lists may not, and null asks for an absent field."""
        if isinstance(wanted.value, dict) and isinstance(value, dict):
            for field in wanted.value:
                compare(wanted[field], value.get(field), (*path, field))
        elif isinstance(wanted.value, list) and isinstance(value, list) and len(wanted.value) == len(value):
            for index, item in enumerate(value):
                compare(wanted[index], item, (*path, index))
        elif wanted.value != value:
            raise Unmet(wanted, f"{_title(manifest)} has {spell(path)}: {show(wanted.value)}", show(value))

    compare(manifest, found, ())
