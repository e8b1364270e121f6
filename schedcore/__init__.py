"""Scheduling rules, drain planning, a kube-scheduler extender, and a Karmada-style descheduler."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from schedcore.inspection.explain import judge
    from schedcore.predicates.verdict import FITS, Verdict, broken, unfit, unresolvable

__all__ = ["FITS", "Verdict", "broken", "judge", "unfit", "unresolvable"]


def __getattr__(name: str) -> Any:
    # Every command and every cluster imports this package, and few need these.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module("schedcore.inspection.explain" if name == "judge" else "schedcore.predicates.verdict"), name
    )
