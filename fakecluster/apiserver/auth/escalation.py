"""Nobody grants what they do not hold. As the `policybased` storage of `pkg/registry/rbac`."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, product

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.auth.authorization import denied, note_needs
from fakecluster.apiserver.auth.rbac import AccessRequest, allows, authorize, held_rules, rules_of
from fakecluster.validation.field import show, show_all
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, dig, name_of
from schedcore.model.resources import CLUSTER_ROLES, ROLES

_EVERYTHING = [
    {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]},
    {"verbs": ["*"], "nonResourceURLs": ["*"]},
]
_OF_THE_COLLECTOR = ("ownerReferences", "finalizers", "managedFields")
_MAX_RIGHTS = 100_000
"""The most combinations of verb, group, resource and name that are compared one by one."""


def check_role(role: Obj, attributes: Attributes) -> None:
    """Raises ApiError."""
    if _changes_nothing(role, attributes):
        return
    rules, plural, (namespace, name) = role.get("rules") or [], attributes.resource.plural, attributes.key
    escalate = AccessRequest("escalate", ROLES.group, plural, namespace=namespace, name=name)
    aggregates = any(dig(each, "aggregationRule", "clusterRoleSelectors") for each in (role, attributes.old))
    given = (access._replace(namespace=namespace) for access, _ in _rights(rules))
    note_needs(attributes.request.raw, [escalate] if aggregates else given)
    if authorize(attributes.cluster, attributes.user, escalate).allowed:
        return
    why = _escalation(rules, attributes)
    if not why and aggregates and _escalation(_EVERYTHING, attributes):
        why = "must have cluster-admin privileges to use the aggregationRule"
    if why:
        raise denied(attributes.request.raw, errors.forbidden(attributes.resource, name_of(role), why))


def check_binding(binding: Obj, attributes: Attributes) -> None:
    """Raises ApiError."""
    reference, namespace = binding["roleRef"], attributes.key.namespace
    plural = {ROLES.kind: ROLES.plural, CLUSTER_ROLES.kind: CLUSTER_ROLES.plural}.get(reference["kind"])
    if plural is None or _changes_nothing(binding, attributes):  # Validation refuses another kind.
        return
    bind = AccessRequest("bind", ROLES.group, plural, namespace=namespace, name=reference["name"])
    note_needs(attributes.request.raw, [bind])
    if authorize(attributes.cluster, attributes.user, bind).allowed:
        return
    rules = rules_of(attributes.cluster, reference, namespace)
    if rules is None:
        raise _not_found(reference, attributes)
    if why := _escalation(rules, attributes):
        raise denied(attributes.request.raw, errors.forbidden(attributes.resource, name_of(binding), why))


def _changes_nothing(obj: Obj, attributes: Attributes) -> bool:
    """The garbage collector must be able to change its own fields of any role."""
    return attributes.old is not None and _essence(obj) == _essence(attributes.old)


def _essence(obj: Obj) -> Obj:
    return obj | {"metadata": {name: value for name, value in obj["metadata"].items() if name not in _OF_THE_COLLECTOR}}


def _escalation(rules: Iterable[Obj], attributes: Attributes) -> str:
    """The refusal's text, or none if the user holds all that the rules give."""
    user = attributes.user
    held, unresolved = held_rules(attributes.cluster, user, attributes.key.namespace)
    rights = list(_rights(rules))
    if len(rights) > _MAX_RIGHTS:
        raise errors.not_modelled(f"the escalation check of a role that gives over {_MAX_RIGHTS:,} rights")
    for_any_name = [rule for rule in held if not rule.get("resourceNames")]
    missing: dict[tuple[str, str], list[str]] = {}
    for access, has_name in rights:
        if not any(allows(rule, access) for rule in (held if has_name else for_any_name)):
            apart = "" if access.path is None else access.verb  # Only the verbs of a resource share a line.
            missing.setdefault((_describe(access, has_name), apart), []).append(access.verb)
    if not missing:
        return ""
    lines = sorted({f"{{{target}, Verbs:{show_all(verbs)}}}" for (target, _), verbs in missing.items()})
    head = f"user {show(user.username)} (groups={show_all(user.groups)})"
    text = "\n".join([f"{head} is attempting to grant RBAC permissions not currently held:", *lines])
    absent = [_not_found(reference, attributes).message for reference in unresolved]
    return f"{text}; resolution errors: [{errors.aggregate(absent)}]" if absent else text


def _not_found(reference: Obj, attributes: Attributes) -> ApiError:
    """As on a real server, it names the resource of the request, and not that of the role."""
    return errors.not_found(attributes.resource, reference["name"])


def _rights(rules: Iterable[Obj]) -> Iterator[tuple[AccessRequest, bool]]:
    """Each single thing that the rules allow, and whether it is limited to a name. It stops just past the limit."""
    return islice(chain.from_iterable(map(_rights_of, rules)), _MAX_RIGHTS + 1)


def _rights_of(rule: Obj) -> Iterator[tuple[AccessRequest, bool]]:
    groups, resources, verbs, names, urls = (
        rule.get(field) or () for field in ("apiGroups", "resources", "verbs", "resourceNames", "nonResourceURLs")
    )
    for group, resource, verb, name in product(groups, resources, verbs, names or [""]):
        plural, _, subresource = resource.partition("/")
        yield AccessRequest(verb, group, plural if subresource else resource, subresource, name=name), bool(names)
    for url, verb in product(urls, verbs):
        yield AccessRequest(verb, path=url), False


def _describe(access: AccessRequest, has_name: bool) -> str:
    if access.path is not None:
        return f"NonResourceURLs:{show_all([access.path])}"
    text = f"APIGroups:{show_all([access.group])}, Resources:{show_all([access.full_resource])}"
    return f"{text}, ResourceNames:{show_all([access.name])}" if has_name else text
