"""The users that every cluster knows."""

from typing import NamedTuple

from schedcore.model.objects import Obj

AUTHENTICATED = "system:authenticated"


class UserInfo(NamedTuple):
    username: str
    groups: tuple[str, ...]
    uid: str = ""

    def to_object(self) -> Obj:
        """As reviews and certificate requests show it."""
        return {"username": self.username, **({"uid": self.uid} if self.uid else {}), "groups": list(self.groups)}


ADMIN = UserInfo("admin", ("system:masters", AUTHENTICATED), uid="admin")
"""The user of the cluster's own kubeconfig, and of its Python methods."""
ANONYMOUS = UserInfo("system:anonymous", ("system:unauthenticated",))
API_SERVER = UserInfo("system:apiserver", ("system:masters", AUTHENTICATED))

COMPONENTS = {
    "kube-apiserver": API_SERVER,
    "kube-controller-manager": UserInfo("system:kube-controller-manager", (AUTHENTICATED,)),
    "kube-scheduler": UserInfo("system:kube-scheduler", (AUTHENTICATED,)),
    "kubelet": UserInfo("system:node:fakecluster", ("system:nodes", AUTHENTICATED)),
    "karmada-controller-manager": UserInfo("system:karmada:karmada-controller-manager", (AUTHENTICATED,)),
    "karmada-scheduler": UserInfo("system:karmada:karmada-scheduler", (AUTHENTICATED,)),
}
"""The user of each program that runs inside the cluster. One simulated kubelet serves all nodes."""
