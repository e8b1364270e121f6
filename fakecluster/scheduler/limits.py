"""What kube-scheduler does and the simulation does not. A pod that needs it is told so, and not placed."""

from schedcore.model.objects import Obj


def unmodelled_constraint(pod: Obj) -> str | None:
    return "fakecluster does not model resource claims" if pod["spec"].get("resourceClaims") else None
