"""Scheduling rules, drain planning, a kube-scheduler extender, and a Karmada-style descheduler."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["FITS", "ApiError", "InputError", "Verdict", "broken", "judge", "unfit", "unresolvable"]

if TYPE_CHECKING:
    from schedcore.errors import InputError
    from schedcore.inspection.explain import judge
    from schedcore.kube.api import ApiError
    from schedcore.predicates.verdict import FITS, Verdict, broken, unfit, unresolvable
else:
    # Names load on first use, because every command and every cluster imports this package, and few need them.
    # Type checkers must not see `__getattr__`, or they would accept any name.
    _HOMES = {
        "FITS": "schedcore.predicates.verdict",
        "ApiError": "schedcore.kube.api",
        "InputError": "schedcore.errors",
        "Verdict": "schedcore.predicates.verdict",
        "broken": "schedcore.predicates.verdict",
        "judge": "schedcore.inspection.explain",
        "unfit": "schedcore.predicates.verdict",
        "unresolvable": "schedcore.predicates.verdict",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
