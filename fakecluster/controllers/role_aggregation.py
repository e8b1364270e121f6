"""Fills in the rules of ClusterRoles that have an `aggregationRule`. As `pkg/controller/clusterroleaggregation`."""

from collections.abc import Iterable, Iterator

from fakecluster.runtime.controller import Controller, Watch, related
from schedcore.kube.api import path_of
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, dig, key_of, labels_of, name_of
from schedcore.model.resources import CLUSTER_ROLES
from schedcore.model.selectors import matches_labels

AGGREGATOR = "clusterrole-aggregation-controller"
"""The field manager of the rules."""
_AGGREGATING = Index(CLUSTER_ROLES, lambda role: [""] if _selectors(role) else [])
_BY_LABEL = Index(CLUSTER_ROLES, lambda role: map("=".join, labels_of(role).items()))


class ClusterRoleAggregationController(Controller):
    def watches(self) -> Iterable[Watch]:
        return [related(CLUSTER_ROLES, self._affected)]

    def _affected(self, role: Obj) -> Iterator[Key]:
        if _selectors(role):
            yield key_of(role)
        for each in self.lister.find(_AGGREGATING, ""):
            if any(matches_labels(selector, labels_of(role)) for selector in _selectors(each)):
                yield key_of(each)

    async def reconcile(self, key: Key) -> None:
        role = self.lister.get(CLUSTER_ROLES, key)
        if role is None or not _selectors(role):
            return
        sources = (each for selector in _selectors(role) for each in self._selected(selector) if key_of(each) != key)
        distinct = {repr(sorted(rule.items())): rule for each in sources for rule in each.get("rules") or ()}
        if (rules := list(distinct.values())) != (role.get("rules") or []):
            applied = CLUSTER_ROLES.typed({"metadata": {"name": key.name}, **({"rules": rules} if rules else {})})
            path = path_of(CLUSTER_ROLES, name=key.name)
            await self.api.request(
                "PATCH", path, applied, "application/apply-patch+yaml", fieldManager=AGGREGATOR, force="true"
            )

    def _selected(self, selector: Obj) -> list[Obj]:
        label = next(map("=".join, selector.get("matchLabels", {}).items()), None)
        candidates = self.lister.find(_BY_LABEL, label) if label else self.lister.all(CLUSTER_ROLES)
        return sorted((each for each in candidates if matches_labels(selector, labels_of(each))), key=name_of)


def _selectors(role: Obj) -> list[Obj]:
    return dig(role, "aggregationRule", "clusterRoleSelectors") or []
