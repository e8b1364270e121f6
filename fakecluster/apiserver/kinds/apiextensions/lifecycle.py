"""Accepts a CRD's names, establishes it, and deletes its objects when it is deleted.

As the controllers in `k8s.io/apiextensions-apiserver/pkg/controller`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from fakecluster.apiserver.attributes import FollowUp
from fakecluster.apiserver.kinds.conditions import merged
from fakecluster.apiserver.storage.lister import StoreLister
from fakecluster.errors import aggregate
from schedcore.kube.api import path_of
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, annotations_of, dig, has_condition, is_deleting, key_of, name_of
from schedcore.model.resources import CRDS, Resource

APPROVAL = "api-approved.kubernetes.io"
CLEAN_UP = "customresourcecleanup.apiextensions.k8s.io"
_CONFLICTS = {
    "plural": "PluralConflict",
    "singular": "SingularConflict",
    "shortNames": "ShortNamesConflict",
    "kind": "KindConflict",
    "listKind": "ListKindConflict",
}


class _Condition(NamedTuple):
    type: str
    status: str
    reason: str
    message: str


def is_established(definition: Obj) -> bool:
    return has_condition(definition, "Established")


def is_protected(definition: Obj) -> bool:
    """Whether its group is one of Kubernetes' own."""
    return f".{definition['spec']['group']}".endswith((".k8s.io", ".kubernetes.io"))


def stored_resource(definition: Obj) -> Resource:
    spec = definition["spec"]
    version = next(each["name"] for each in spec["versions"] if each["storage"])
    names = spec["names"]
    return Resource(f"{spec['group']}/{version}", names["plural"], names["kind"], spec["scope"] == "Namespaced")


def mark_terminating(definition: Obj, now: str) -> None:
    why = "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon"
    pending = _Condition("Terminating", "True", "InstanceDeletionPending", why)
    definition["status"]["conditions"] = _with_conditions(definition, now, pending)


def _spelling(group: str, field: str, name: str) -> str:
    """Kinds clash with kinds, and the other names with each other."""
    return f"{group}/{'kind' if field in ('kind', 'listKind') else 'resource'}/{name}"


def _held_names(definition: Obj) -> list[str]:
    group, accepted = definition["spec"]["group"], dig(definition, "status", "acceptedNames") or {}
    return [_spelling(group, field, name) for field in _CONFLICTS for name in _listed(accepted.get(field))]


_BY_HELD_NAME = Index(CRDS, _held_names)
_WAITING_BY_GROUP = Index(CRDS, lambda each: [] if has_condition(each, "NamesAccepted") else [each["spec"]["group"]])


def reconcile(changed: Obj, cluster: StoreLister, now: str) -> Iterator[FollowUp]:
    """Reconcile the CRD, and those of its group that wait for a name, which it may have given up."""
    waiting = cluster.find(_WAITING_BY_GROUP, changed["spec"]["group"])
    for name in dict.fromkeys(map(name_of, (changed, *waiting))):
        if definition := cluster.get(CRDS, Key("", name)):
            yield from (_finalize if is_deleting(definition) else _establish)(definition, cluster, now)


def release_if_empty(name: str, cluster: StoreLister, now: str) -> Iterator[FollowUp]:
    """Let a terminating definition go once it has no objects."""
    definition = cluster.get(CRDS, Key("", name))
    if definition is None or not is_deleting(definition):
        return
    finalizers = definition["metadata"].get("finalizers", ())
    if CLEAN_UP in finalizers and cluster.is_empty(stored_resource(definition)):
        done = _Condition("Terminating", "False", "InstanceDeletionCompleted", "removed all instances")
        patch = {
            "metadata": {"finalizers": [each for each in finalizers if each != CLEAN_UP]},
            "status": {"conditions": _with_conditions(definition, now, done)},
        }
        yield FollowUp("PATCH", f"{path_of(CRDS, '', name)}/status", patch)


def _finalize(definition: Obj, cluster: StoreLister, now: str) -> Iterator[FollowUp]:
    resource = stored_resource(definition)
    for obj in cluster.all(resource):
        if not is_deleting(obj):
            yield FollowUp("DELETE", path_of(resource, *key_of(obj)))
    yield from release_if_empty(name_of(definition), cluster, now)


def _establish(definition: Obj, cluster: StoreLister, now: str) -> Iterator[FollowUp]:
    accepted, verdict = _accept_names(definition, cluster)
    conditions = [*_approval(definition), verdict]
    if not is_established(definition):
        conditions.append(
            _Condition("Established", "True", "InitialNamesAccepted", "the initial names have been accepted")
            if verdict.status == "True"
            else _Condition("Established", "False", "NotAccepted", "not all names are accepted")
        )
    status = {"acceptedNames": accepted, "conditions": _with_conditions(definition, now, *conditions)}
    if definition["status"] | status != definition["status"]:
        status["acceptedNames"] = dict.fromkeys(definition["status"]["acceptedNames"]) | accepted
        yield FollowUp("PATCH", f"{path_of(CRDS, '', name_of(definition))}/status", {"status": status})


def _accept_names(definition: Obj, cluster: StoreLister) -> tuple[Obj, _Condition]:
    """Each name that no other definition of the group holds. Of several conflicts, the last is reported."""
    wanted, accepted = definition["spec"]["names"], dict(definition["status"]["acceptedNames"])
    own = _held_names(definition)
    verdict = _Condition("NamesAccepted", "True", "NoConflicts", "no conflicts found")
    for field, reason in _CONFLICTS.items():
        spellings = {name: _spelling(definition["spec"]["group"], field, name) for name in _listed(wanted.get(field))}
        taken = [name for name, each in spellings.items() if cluster.count(_BY_HELD_NAME, each) > (each in own)]
        clashes = [f'"{name}" is already in use' for name in taken]
        if clashes:
            verdict = _Condition("NamesAccepted", "False", reason, aggregate(clashes))
        else:
            accepted[field] = wanted.get(field)
    accepted["categories"] = wanted.get("categories")
    return {field: name for field, name in accepted.items() if name is not None}, verdict


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


def _approval(definition: Obj) -> Iterator[_Condition]:
    if is_protected(definition):
        text, kind = annotations_of(definition).get(APPROVAL, ""), "KubernetesAPIApprovalPolicyConformant"
        if text.startswith("unapproved"):
            yield _Condition(kind, "False", "UnapprovedAnnotation", f'not approved: "{text}"')
        else:
            yield _Condition(kind, "True", "ApprovedAnnotation", f"approved in {text}")


def _with_conditions(definition: Obj, now: str, *conditions: _Condition) -> list[Obj]:
    return merged(definition["status"]["conditions"], now, *(each._asdict() for each in conditions))
