"""Decides what a user may do, from roles and their bindings. As `plugin/pkg/auth/authorizer/rbac`."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from fakecluster.apiserver.auth.users import MASTERS, UserInfo, account_username
from fakecluster.errors import aggregate
from fakecluster.validation.field import show
from schedcore.kube.lister import Lister
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, key_of, name_of
from schedcore.model.resources import CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES


class AccessRequest(NamedTuple):
    """A verb on a resource, or with `path` on a URL that names none. As `authorizer.Attributes`."""

    verb: str
    group: str = ""
    resource: str = ""
    """The plural, such as `deployments`."""
    subresource: str = ""
    namespace: str = ""
    name: str = ""
    path: str | None = None

    @property
    def full_resource(self) -> str:
        """As a rule spells it, such as `pods/status`."""
        return f"{self.resource}/{self.subresource}" if self.subresource else self.resource


class Decision(NamedTuple):
    allowed: bool
    reason: str = ""
    """The binding that allows the request, or the roles that the user is bound to and that do not exist."""


_ALWAYS = Decision(True)


class _Grant(NamedTuple):
    """What one binding gives to a user."""

    binding: Obj
    subject: Obj
    rules: list[Obj] | None
    """None if the role does not exist."""


def authorize(cluster: Lister, user: UserInfo, request: AccessRequest) -> Decision:
    if MASTERS in user.groups:
        return _ALWAYS
    missing = []
    for grant in _grants(cluster, user, request.namespace):
        if grant.rules is None:
            missing.append(grant.binding["roleRef"])
        elif any(allows(rule, request) for rule in grant.rules):
            return Decision(True, f"RBAC: allowed by {_describe(grant)}")
    return Decision(False, f"RBAC: {not_found(missing)}" if missing else "")


def held_rules(cluster: Lister, user: UserInfo, namespace: str) -> tuple[list[Obj], list[Obj]]:
    """All the rules that apply to the user in a namespace, and the `roleRef` of each role that does not exist."""
    grants = list(_grants(cluster, user, namespace))
    missing = [grant.binding["roleRef"] for grant in grants if grant.rules is None]
    return [rule for grant in grants for rule in grant.rules or ()], missing


def _grants(cluster: Lister, user: UserInfo, namespace: str) -> Iterator[_Grant]:
    """From the ClusterRoleBindings, and then from the RoleBindings of the namespace. Each is in order of name."""
    identities = [f"User/{user.username}", *(f"Group/{group}" for group in user.groups)]
    scopes = [(_CLUSTER_BINDINGS, ""), (_BINDINGS, namespace)] if namespace else [(_CLUSTER_BINDINGS, "")]
    for index, scope in scopes:
        found = {name_of(each): each for identity in identities for each in cluster.find(index, f"{scope}/{identity}")}
        for _, binding in sorted(found.items()):
            subject = next(each for each in binding["subjects"] if _identity(each, scope) in identities)
            yield _Grant(binding, subject, rules_of(cluster, binding["roleRef"], scope))


def rules_of(cluster: Lister, reference: Obj, namespace: str) -> list[Obj] | None:
    """The rules of the role that a `roleRef` names. None if there is no such role."""
    resource, scope = (ROLES, namespace) if reference["kind"] == ROLES.kind else (CLUSTER_ROLES, "")
    role = cluster.get(resource, Key(scope, reference["name"]))
    return None if role is None else role.get("rules") or []


def allows(rule: Obj, request: AccessRequest) -> bool:
    if not _has(rule.get("verbs") or (), request.verb):
        return False
    if request.path is not None:
        return any(_covers_url(url, request.path) for url in rule.get("nonResourceURLs", ()))
    resources, names = rule.get("resources", ()), rule.get("resourceNames")
    is_of_any_resource = bool(request.subresource) and f"*/{request.subresource}" in resources
    return (
        _has(rule.get("apiGroups", ()), request.group)
        and (is_of_any_resource or _has(resources, request.full_resource))
        and (not names or request.name in names)
    )


def _covers_url(pattern: str, path: str) -> bool:
    return pattern == path or (pattern.endswith("*") and path.startswith(pattern.rstrip("*")))


def not_found(roles: list[Obj]) -> str:
    return aggregate([f"{each['kind'].lower()}.{ROLES.group} {show(each['name'])} not found" for each in roles])


def _has(values: Container[str], value: str) -> bool:
    return value in values or "*" in values


def _identity(subject: Obj, namespace: str) -> str:
    """A service account is the user of its name. One that names no namespace is in the binding's."""
    if subject["kind"] == "ServiceAccount":
        return f"User/{account_username(Key(subject.get('namespace') or namespace, subject['name']))}"
    return f"{subject['kind']}/{subject['name']}"


def _describe(grant: _Grant) -> str:
    (namespace, name), role, subject = key_of(grant.binding), grant.binding["roleRef"], grant.subject
    binding = show(f"{name}/{namespace}" if namespace else name)
    home = f"/{subject.get('namespace') or namespace}" if subject["kind"] == "ServiceAccount" else ""
    whom = f"{subject['kind']} {show(subject['name'] + home)}"
    return f"{grant.binding['kind']} {binding} of {role['kind']} {show(role['name'])} to {whom}"


def _bound(binding: Obj) -> list[str]:
    namespace = key_of(binding).namespace
    return [f"{namespace}/{_identity(subject, namespace)}" for subject in binding.get("subjects") or ()]


_CLUSTER_BINDINGS, _BINDINGS = Index(CLUSTER_ROLE_BINDINGS, _bound), Index(ROLE_BINDINGS, _bound)
