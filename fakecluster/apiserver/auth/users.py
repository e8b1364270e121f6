"""Users, and the ones that every cluster knows. As `k8s.io/apiserver/pkg/authentication/user`."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from fakecluster.validation import names
from schedcore.model.objects import Key, Obj

AUTHENTICATED, UNAUTHENTICATED, MASTERS = "system:authenticated", "system:unauthenticated", "system:masters"
CREDENTIAL_ID = "authentication.kubernetes.io/credential-id"
_ACCOUNT_PREFIX = "system:serviceaccount:"

Extra: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]


class UserInfo(NamedTuple):
    username: str
    groups: tuple[str, ...]
    uid: str = ""
    extra: Extra = ()

    def to_object(self) -> Obj:
        """As reviews and certificate requests show it."""
        extra = {key: list(values) for key, values in self.extra}
        fields = {"username": self.username, "uid": self.uid, "groups": list(self.groups), "extra": extra}
        return {name: value for name, value in fields.items() if value}

    def authenticated(self) -> "UserInfo":
        """The user in the group `system:authenticated`, unless it is anonymous."""
        if self.username == ANONYMOUS.username or {AUTHENTICATED, UNAUTHENTICATED}.intersection(self.groups):
            return self
        return self._replace(groups=(*self.groups, AUTHENTICATED))


ADMIN = UserInfo("admin", (MASTERS, AUTHENTICATED), uid="admin")
"""The user of the cluster's own kubeconfig, and of its Python methods."""
ANONYMOUS = UserInfo("system:anonymous", (UNAUTHENTICATED,))


def extra_of(values: Mapping[str, Iterable[str]]) -> Extra:
    return tuple((key, tuple(values[key])) for key in sorted(values))


def account_user(account: Key, uid: str = "", extra: Extra = ()) -> UserInfo:
    groups = "system:serviceaccounts", f"system:serviceaccounts:{account.namespace}", AUTHENTICATED
    return UserInfo(account_username(account), groups, uid, extra)


def account_username(account: Key) -> str:
    return f"{_ACCOUNT_PREFIX}{account.namespace}:{account.name}"


def account_of(username: str) -> Key | None:
    """The service account that a username stands for, if any."""
    namespace, _, name = username.removeprefix(_ACCOUNT_PREFIX).partition(":")
    is_valid = names.allows(names.label, namespace) and names.allows(names.subdomain, name)
    return Key(namespace, name) if is_valid and username.startswith(_ACCOUNT_PREFIX) else None
