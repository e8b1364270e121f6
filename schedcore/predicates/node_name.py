"""A pod that names its node fits no other. As the NodeName filter."""

from schedcore.model import pods
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

_REFUSAL = unresolvable("node(s) didn't match the requested node name")


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    wanted = pods.node_of(pod)
    return (lambda node: FITS if node.name == wanted else _REFUSAL) if wanted else FITS
