"""The node must match the pod's node selector and its required node affinity."""

from schedcore.model import selectors
from schedcore.model.nodes import NodeState
from schedcore.model.objects import Obj, dig
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

_REFUSAL = unresolvable("node(s) didn't match Pod's node affinity/selector")


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    wanted = dig(pod, "spec", "nodeSelector") or {}
    required = dig(pod, "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    if not wanted and required is None:
        return FITS

    def check(node: NodeState) -> Verdict:
        labels = node.labels
        affine = required is None or selectors.matches_node(required, node.name, labels)
        return FITS if affine and wanted.items() <= labels.items() else _REFUSAL

    return check
