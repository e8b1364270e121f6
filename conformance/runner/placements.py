"""Which pod is on which node, for the picture in a report."""

from collections.abc import Mapping

from conformance.runner.failures import NodePods
from conformance.runner.run import ScenarioRun
from schedcore.kube.api import ApiError
from schedcore.model import pods
from schedcore.model.objects import Obj, has_condition, is_deleting, key_of, name_of
from schedcore.model.resources import NODES, PODS


async def placements(run: ScenarioRun, revisions: Mapping[str, str] | None = None) -> list[NodePods]:
    """The pods on each node, now or at each cluster's revision. A cluster that cannot tell is left out."""
    seats = []
    for member in (run.environment.members or [""]) if revisions is None else revisions:
        api = run.api(member)
        query = {"resourceVersion": revisions[member], "resourceVersionMatch": "Exact"} if revisions else {}
        try:
            nodes, all_pods = await api.list(NODES, "", **query), await api.list(PODS, "", **query)
        except ApiError:
            continue
        by_node: dict[str, dict[str, str]] = {name_of(node): {} for node in nodes}
        for pod in all_pods:
            by_node.setdefault(pods.node_of(pod), {})[str(key_of(pod)).removeprefix("default/")] = _state(pod)
        seats += [NodePods(member, node, states) for node, states in by_node.items()]
    return seats


def _state(pod: Obj) -> str:
    if is_deleting(pod):
        return "terminating"
    if pods.is_finished(pod):
        return "finished"
    return (
        "unschedulable" if pods.unschedulable_condition(pod) else "ready" if has_condition(pod, "Ready") else "pending"
    )
