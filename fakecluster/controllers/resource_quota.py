"""Keeps the status of each ResourceQuota at what its namespace uses. As `pkg/controller/resourcequota`.

It watches only the resources that some quota names. It counts a namespace once for each quota, and then keeps the sums
up to date from each change.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import partial

from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Controller, Watch, itself, until_next
from fakecluster.runtime.edits import with_fields
from schedcore.admission import quota_usage, totals
from schedcore.admission.quota_usage import Usage
from schedcore.model import quantity
from schedcore.model.objects import Key, Obj, dig, key_of, name_of
from schedcore.model.resources import CRDS, PODS, QUOTAS, Resource


class _Tally:
    """What the objects of a namespace use of one quota."""

    def __init__(self, quota: Obj, resources: dict[str, Resource]) -> None:
        self.quota = quota
        self.resources = resources
        """By name, those that the quota names and the cluster serves."""
        self.expiring: dict[str, float] = {}
        """When each terminating pod stops being charged."""
        names = (name for name in quota["spec"].get("hard", ()) if quota_usage.resource_of(name) in resources)
        self._sums = dict.fromkeys(names, Fraction())
        self._shares: dict[str, dict[str, str]] = {name: {} for name in self._sums}
        """For each name of `hard`, the amount of each object that uses some."""

    def note(self, resource: str, name: str, obj: Obj | None, now: float) -> bool:
        """Take in the present state of an object. Returns whether the quota needs another look."""
        is_covered = obj and quota_usage.covers(self.quota, resource, obj)
        usage = quota_usage.usage_of(resource, obj, now) if obj and is_covered else {}
        before = dict(self._sums)
        for limited, shares in self._shares.items():
            if quota_usage.resource_of(limited) == resource:
                amount = quantity.parse(usage.get(limited, 0))
                self._sums[limited] += amount - quantity.parse(shares.get(name, 0))
                if amount:
                    shares[name] = usage[limited]
                else:
                    shares.pop(name, None)
        if resource == PODS.name:
            self.expiring.pop(name, None)
            if obj and now < (end := quota_usage.charged_until(obj)) < math.inf:
                self.expiring[name] = end
                return True
        return self._sums != before

    def used(self) -> Usage:
        """Each sum is spelt as the amount of its first object is."""
        return {
            name: quantity.spell(total, like=next(iter(self._shares[name].values()), "0"))
            for name, total in self._sums.items()
        }


class ResourceQuotaController(Controller):
    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._mapper = lookups.RESTMapper(self.api, self.lister)
        self._tallies: defaultdict[str, dict[str, _Tally]] = defaultdict(dict)
        """By the namespace and the name of the quota."""
        self._watched: set[str] = set()

    def watches(self) -> Iterable[Watch]:
        yield itself(QUOTAS)
        yield Watch(CRDS, self._counting, replays=False)

    def _counting(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        """The quotas on the objects of a definition that has changed."""
        name = f"count/{name_of(new or old or {})}"
        quotas = (tally.quota for tallies in self._tallies.values() for tally in tallies.values())
        return [key_of(quota) for quota in quotas if name in quota["spec"].get("hard", ())]

    async def reconcile(self, key: Key) -> float | None:
        quota, now = self.lister.get(QUOTAS, key), self.clock.now()
        if quota is None:
            self._tallies[key.namespace].pop(key.name, None)
            return None
        tally = await self._tally(quota)
        for name in [name for name, end in tally.expiring.items() if end <= now]:
            tally.note(PODS.name, name, self.lister.get(PODS, Key(key.namespace, name)), now)
        hard, status = quota["spec"].get("hard", {}), quota["status"]
        used = {name: amount for name, amount in status.get("used", {}).items() if name in hard} | tally.used()
        wanted = {"hard": hard, "used": used}
        if any(totals.values(amounts) != totals.values(status.get(name, {})) for name, amounts in wanted.items()):
            await self.api.update(QUOTAS, with_fields(quota, "status", **wanted), "status")
        return until_next(now, tally.expiring.values())

    async def _tally(self, quota: Obj) -> _Tally:
        namespace, name = key_of(quota)
        named = sorted({quota_usage.resource_of(limited) for limited in dig(quota, "spec", "hard") or ()} - {""})
        served = [await self._mapper.named(each) for each in named]
        resources = {resource.name: resource for resource in served if resource}
        tally = self._tallies[namespace].get(name)
        if tally is None or tally.quota["spec"] != quota["spec"] or tally.resources != resources:
            tally = self._tallies[namespace][name] = _Tally(quota, resources)
            for resource in resources.values():
                if resource.name not in self._watched:
                    self._watched.add(resource.name)
                    self.lister.subscribe(resource, partial(self._on_change, resource.name), replay=False)
                for obj in lookups.in_namespace(self.lister, resource, namespace):
                    tally.note(resource.name, name_of(obj), obj, self.clock.now())
        return tally

    def _on_change(self, resource: str, old: Obj | None, new: Obj | None) -> None:
        namespace, name = key_of(new or old or {})
        for quota_name, tally in self._tallies.get(namespace, {}).items():
            if resource in tally.resources and tally.note(resource, name, new, self.clock.now()):
                self.enqueue(Key(namespace, quota_name))
