"""Kinds that are stored and served, though a real cluster would act on them."""

from collections.abc import Iterable

from fakecluster.apiserver.kinds.strategy import Strategy, not_modelled
from schedcore.model.objects import Obj


class Unmodelled(Strategy):
    """Every create and update gets a Warning that names what is `missing`."""

    def __init__(self, missing: str) -> None:
        self._missing = missing

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        yield not_modelled(self._missing)
