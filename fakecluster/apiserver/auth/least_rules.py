"""The rules that allow some requests, and no other verb on any resource."""

from collections import defaultdict
from collections.abc import Iterable

from fakecluster.apiserver.auth.rbac import AccessRequest, allows
from fakecluster.schema import tables
from schedcore.model.objects import Obj
from schedcore.model.resources import CLUSTER_ROLES

_OF_EVERY_USER = ("system:basic-user", "system:discovery")


def least_rules(needs: Iterable[AccessRequest]) -> list[Obj]:
    """Resources of one group that need the same verbs share a rule. All is sorted, so that the result repeats."""
    free = [rule for role in _OF_EVERY_USER for rule in tables.defaults()[f"{CLUSTER_ROLES.name}//{role}"]["rules"]]
    on_resources: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
    on_paths: defaultdict[str, set[str]] = defaultdict(set)
    for access in needs:
        if not access.verb or any(allows(rule, access) for rule in free):
            continue
        if access.path is None:
            on_resources[access.group, access.name, access.full_resource].add(access.verb)
        else:
            on_paths[access.path].add(access.verb)
    rules: dict[tuple[str, ...], Obj] = {}
    for (group, name, resource), verbs in sorted(on_resources.items()):
        if needed := sorted(verbs - on_resources.get((group, "", resource), set()) if name else verbs):
            rule = {"apiGroups": [group], "resources": [], **({"resourceNames": [name]} if name else {})}
            rules.setdefault((group, name, *needed), rule | {"verbs": needed})["resources"].append(resource)
    urls = [{"nonResourceURLs": [path], "verbs": sorted(verbs)} for path, verbs in sorted(on_paths.items())]
    return [*rules.values(), *urls]
