"""Which nodes a daemon pod belongs on, and how it is tied to one."""

from fakecluster.controllers.node_lifecycle.taints import NETWORK_UNAVAILABLE, PRESSURES, taints_of
from fakecluster.runtime.edits import with_fields
from schedcore.model import nodes, pods, selectors
from schedcore.model.affinity import REQUIRED
from schedcore.model.objects import Obj, dig, labels_of, name_of


def with_tolerations(template: Obj) -> Obj:
    """Adds the tolerations that keep a daemon pod on a node that is unhealthy or cordoned."""
    spec = template["spec"]
    no_schedule = [
        *PRESSURES.values(),
        nodes.UNSCHEDULABLE,
        *([NETWORK_UNAVAILABLE] if spec.get("hostNetwork") else []),
    ]
    effects = dict.fromkeys((nodes.NOT_READY, nodes.UNREACHABLE), "NoExecute") | dict.fromkeys(
        no_schedule, "NoSchedule"
    )
    tolerations = list(spec.get("tolerations", ()))
    for key, effect in effects.items():
        added = {"key": key, "operator": "Exists", "effect": effect}
        tolerations = [added if added.items() <= each.items() else each for each in tolerations]
        if added not in tolerations:
            tolerations.append(added)
    return with_fields(template, "spec", tolerations=tolerations)


def should_run(template: Obj, node: Obj) -> bool:
    return _is_eligible(template, node, ("NoSchedule", "NoExecute"))


def should_continue_running(template: Obj, node: Obj) -> bool:
    return _is_eligible(template, node, ("NoExecute",))


def _is_eligible(template: Obj, node: Obj, effects: tuple[str, ...]) -> bool:
    name, labels, required = (
        name_of(node),
        labels_of(node),
        dig(template, "spec", "affinity", "nodeAffinity", REQUIRED),
    )
    return (
        pods.node_of(template) in ("", name)
        and template["spec"].get("nodeSelector", {}).items() <= labels.items()
        and (required is None or selectors.matches_node(required, name, labels))
        and all(nodes.tolerates(template, taint) for taint in taints_of(node) if taint["effect"] in effects)
    )


def with_node_affinity(pod: Obj, node: str) -> Obj:
    """The node's name replaces the required affinity, which the node is known to meet. The scheduler does the rest."""
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    affinity = with_fields(pod["spec"].get("affinity", {}), "nodeAffinity", **{REQUIRED: {"nodeSelectorTerms": [term]}})
    return with_fields(pod, "spec", affinity=affinity)


def target_node(pod: Obj) -> str:
    terms = dig(pod, "spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms") or ()
    named = (each["values"][0] for term in terms for each in term.get("matchFields", ()) if each["operator"] == "In")
    return pods.node_of(pod) or next(named, "")
