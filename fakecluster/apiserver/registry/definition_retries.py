"""Establishes or finalizes a CRD whose follow-up requests have failed, as when a webhook was down for a moment."""

from collections.abc import Iterable

from fakecluster.apiserver.kinds.apiextensions import lifecycle
from fakecluster.apiserver.registry.follow_ups import send
from fakecluster.apiserver.storage.lister import StoreLister
from fakecluster.runtime.controller import Context, Controller, Watch, only
from schedcore.model.objects import Key, Obj, dig, is_deleting
from schedcore.model.resources import CRDS
from schedcore.model.times import timestamp

_FIRST_DELAY, _LONGEST_DELAY = 1.0, 1000.0


def _is_unfinished(definition: Obj) -> bool:
    if is_deleting(definition):
        return lifecycle.CLEAN_UP in definition["metadata"].get("finalizers", ())
    has_its_names = dig(definition, "status", "acceptedNames") == definition["spec"]["names"]
    return not (has_its_names and lifecycle.is_established(definition))


class DefinitionRetries(Controller):
    """It keeps coming back to an unfinished definition, which may wait for a name or for the end of its objects."""

    program = "kube-apiserver"

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._delays: dict[Key, float] = {}

    def watches(self) -> Iterable[Watch]:
        return [only(CRDS, _is_unfinished)]

    async def reconcile(self, key: Key) -> float | None:
        definition = self.lister.get(CRDS, key)
        if definition is None or not _is_unfinished(definition):
            self._delays.pop(key, None)
            return None
        if key not in self._delays:  # The request that wrote it may still be waiting for its follow-ups.
            self._delays[key] = _FIRST_DELAY
            return _FIRST_DELAY
        assert isinstance(self.lister, StoreLister)
        for follow_up in lifecycle.reconcile(definition, self.lister, timestamp(self.clock.now())):
            await send(self.api, follow_up)
        self._delays[key] = min(2 * self._delays[key], _LONGEST_DELAY)
        return self._delays[key]
