"""Weigh the pod's preferred affinity to other pods, and their affinity to it. As the InterPodAffinity score."""

from collections.abc import Sequence

from schedcore.cache.equivalence import PerClass, answers, by_all, by_label
from schedcore.cache.node_info import NodeInfo
from schedcore.model import affinity
from schedcore.model.objects import Obj, key_of, labels_of
from schedcore.priorities.score import TOP
from schedcore.state import ClusterState


def rank(
    pod: Obj,
    state: ClusterState,
    nodes: Sequence[NodeInfo],
    *,
    required_weight: int = 1,
    only_with_preferences: bool = False,
) -> list[int] | None:
    """`required_weight` is `hardPodAffinityWeight`: it counts for a placed pod whose required term selects this one."""
    own = affinity.terms_of(pod).preferred
    if only_with_preferences and not own:
        return None
    existing = [(term, per_node, weight) for (term, weight), per_node in state.pod_counts.preferred.items()]
    existing += [
        (term, per_node, required_weight) for term, per_node in state.pod_counts.required.items() if required_weight
    ]
    namespace, labels = key_of(pod).namespace, labels_of(pod)
    terms = [(term, state.selected_by(term), weight) for term, weight in own]
    terms += [entry for entry in existing if state.selects(entry[0], namespace, labels)]
    sums = state.by_domain((term.topology_key, per_node, weight) for term, per_node, weight in terms)
    if not sums:
        return None

    def raw_score(node: NodeInfo) -> int:
        return sum(by_value.get(node.labels[label], 0) for label, by_value in sums.items() if label in node.labels)

    classes, points = answers(PerClass(raw_score, by_all(by_label(*each) for each in sums.items())), nodes)
    least = min(points.values())
    span = max(points.values()) - least or 1
    # In floating point, as kube-scheduler does it: 29 of 100 scores 28.
    return list(map({cls: int(TOP * ((each - least) / span)) for cls, each in points.items()}.__getitem__, classes))
