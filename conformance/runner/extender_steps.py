"""The steps in which an extender acts: schedule through the scheduler, and its three verbs directly."""

from collections.abc import Awaitable, Callable

from conformance.runner import calls
from conformance.runner.failures import Unmet, describe, parts_of, show, text_matches
from conformance.runner.run import ScenarioRun, parse_key
from conformance.scenario.model import Step
from fakecluster.schema.manifests import blaming
from schedcore.extender import caller
from schedcore.extender.caller import FilterReply
from schedcore.files.documents import Located
from schedcore.inventory.settings import Settings
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, condition_of, dig, key_of, name_of
from schedcore.model.resources import NODES, PODS

_VERDICTS = "each node, as the extender judged it"
_TIMES_RUNNING = 3


async def schedule(run: ScenarioRun, step: Step) -> None:
    """The scheduler reports only totals, so the reasons by node come from asking the extender just before."""
    manifest, api, expect = step.manifests["schedule"][0], run.api(), step.expect
    with blaming(manifest):
        admitted = await api.create(PODS, calls.pod_of(step), dryRun="All")
    await run.sync_extenders(step.body)
    reply = await _filter(run, step, admitted, await api.list(NODES), run.subject.dialect.by_name)
    with blaming(manifest):
        key = key_of(await api.create(PODS, calls.pod_of(step)))
    await run.settle(step.body)

    async def check() -> None:
        pod = await _existing(run, step, key)
        if "pending" in expect:
            _check_pending(expect, pod)
        else:
            _check_placed(expect, pod)

    await run.eventually(check)
    _check_refused(expect, reply)


async def filter_nodes(run: ScenarioRun, step: Step) -> None:
    expect = step.expect

    async def check() -> None:
        nodes, by_name = await calls.offer_of(run, step)
        reply = await _filter(run, step, calls.pod_of(step), nodes, by_name)
        _check_error(expect, reply.error)
        if "passed" in expect and reply.passed != expect["passed"].value:
            raise Unmet(expect["passed"], f"{show(expect['passed'].value)} pass", f"{show(reply.passed)} pass")
        _check_refused(expect, reply)
        if "unresolvable" in expect and sorted(reply.unresolvable) != sorted(expect["unresolvable"].value):
            wanted = f"preemption cannot help on {show(expect['unresolvable'].value)}"
            raise Unmet(expect["unresolvable"], wanted, f"it cannot on {show(list(reply.unresolvable))}")
        silent = [name for name in map(name_of, nodes) if name not in reply.passed and not reply.reasons.get(name)]
        if silent and not reply.error:
            raise Unmet(step.body, "each node passes or has a reason", f"no word of {show(silent)}")

    await _ask(run, step, check)


async def prioritize(run: ScenarioRun, step: Step) -> None:
    async def check() -> None:
        nodes, by_name = await calls.offer_of(run, step)
        request = caller.offer_request(calls.pod_of(step), nodes, by_name)
        scores = await calls.call_prioritize(run, step, request, nodes)
        for node, score in step.expect["scores"].value.items():
            if scores.get(node) != score:
                raise Unmet(step.expect["scores"][node], f"{node} scores {score}", str(scores.get(node, "no score")))

    await _ask(run, step, check)


async def _ask(run: ScenarioRun, step: Step, check: Callable[[], Awaitable[None]]) -> None:
    """Runs the check. A probe does not show that pods and volumes were seen, so a probed extender gets retries.

    It must then be right several times running, or one that is right only now and then would pass.
    """

    async def check_again_and_again() -> None:
        for _ in range(_TIMES_RUNNING):
            await check()

    await run.sync_extenders(step.body)
    await (check() if run.extenders[0].extender.catch_up else run.eventually(check_again_and_again))


async def bind(run: ScenarioRun, step: Step) -> None:
    key, expect = parse_key(step.body.value["pod"]), step.expect
    before = await run.api().find(PODS, key) or {"metadata": key._asdict()}
    request = caller.bind_request(before, step.body.value["node"])
    await run.sync_extenders(step.body)
    _check_error(expect, await calls.call(run, step, "bind", request, caller.read_bind_error))
    if "node" in expect:
        _check_placed(expect, await _existing(run, step, key))
    elif pods.node_of(after := await run.api().find(PODS, key) or {}) != pods.node_of(before):
        raise Unmet(expect["error"], f"a refused bind leaves pod {key} as it was", _describe_placement(after))


async def _existing(run: ScenarioRun, step: Step, key: Key) -> Obj:
    pod = await run.api().find(PODS, key)
    if pod is None:
        raise Unmet(step.body, f"pod {key} exists", "it does not", final=True)
    return pod


async def _filter(run: ScenarioRun, step: Step, pod: Obj, nodes: list[Obj], by_name: bool) -> FilterReply:
    reply = await calls.call_filter(run, step, caller.offer_request(pod, nodes, by_name), nodes, by_name)
    run.evidence[_VERDICTS] = {name: _verdict(reply, name) for name in map(name_of, nodes)}
    return reply


def _verdict(reply: FilterReply, node: str) -> str:
    if reply.error:
        return f"error: {reply.error}"
    return "fits" if node in reply.passed else f"refused: {reply.reasons.get(node, '(no reason given)')}"


def _describe_placement(pod: Obj) -> str:
    if node := pods.node_of(pod):
        return f"it is on {node}"
    return f"it is pending: {dig(condition_of(pod, 'PodScheduled'), 'message') or 'no word from the scheduler'}"


def _check_error(expect: Located, error: str) -> None:
    if "error" not in expect:
        if error:
            raise Unmet(expect, "no error", f"the error {show(error)}")
    elif not (error and text_matches(expect["error"].value, error)):
        wanted = f"an error with {describe(expect['error'].value)}"
        raise Unmet(expect["error"], wanted, f"the error {show(error)}" if error else "no error")


def _check_refused(expect: Located, reply: FilterReply) -> None:
    for node, pattern in expect.value.get("refused", {}).items():
        if node in reply.passed or not text_matches(pattern, reply.reasons.get(node, "")):
            raise Unmet(expect["refused"][node], f"{node} is refused with {describe(pattern)}", _verdict(reply, node))


def _check_placed(expect: Located, pod: Obj) -> None:
    allowed, node = parts_of(expect["node"].value), pods.node_of(pod)
    if node not in allowed:
        wanted = f"pod {key_of(pod)} is placed on {' or '.join(allowed)}"
        raise Unmet(expect["node"], wanted, _describe_placement(pod), final=bool(node))
    address = annotations_of(pod).get(Settings.ip_annotation, "none")
    if "address" in expect and address != expect["address"].value:
        wanted = f"pod {key_of(pod)} has the address {expect['address'].value}"
        raise Unmet(expect["address"], wanted, address, final=True)


def _check_pending(expect: Located, pod: Obj) -> None:
    """The scheduler must have refused the pod, and for the stated reasons: an untried pod is pending too."""
    condition = pods.unschedulable_condition(pod)
    if condition is None:
        wanted = f"pod {key_of(pod)} is refused and stays pending"
        raise Unmet(expect["pending"], wanted, _describe_placement(pod), final=bool(pods.node_of(pod)))
    message = condition.get("message", "")
    for node, pattern in expect.value.get("refused", {}).items():
        if not text_matches(parts_of(pattern), message):
            raise Unmet(
                expect["refused"][node], f"{node} is refused with {describe(pattern)}", _describe_placement(pod)
            )
    if "message" in expect and not text_matches(expect["message"].value, message):
        raise Unmet(expect["message"], f"a message with {describe(expect['message'].value)}", _describe_placement(pod))
